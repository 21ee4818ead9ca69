// oldhand's hooks for OpenCode. `oldhand setup` writes this file anew, and `--remove` deletes it.
// It passes each step to the command below, in the words of Claude Code's hooks.
import { spawn } from "node:child_process"

const COMMAND = "@COMMAND@"
const TIMEOUT_MILLISECONDS = 5000

// The hook's reply, or an empty one. Whatever goes wrong, the agent goes on.
function runHook(payload) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MILLISECONDS }
    const hook = spawn("/bin/sh", ["-c", COMMAND], options)
    const printed = []
    hook.stdout.on("data", (piece) => printed.push(piece))
    hook.on("close", () => resolve(Buffer.concat(printed).toString()))
    hook.on("error", () => resolve(""))
    hook.on("exit", (code) => code === 0 || resolve(""))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

export const Oldhand = async ({ client, directory }) => {
  const sessions = new Map()
  const runningCalls = new Set()
  const summaries = new Set()
  let queue = Promise.resolve()

  // OpenCode does not wait for a plugin's `event`, so a queue keeps the steps in order.
  function inTurn(id, step) {
    queue = queue.then(async () => step(await sessionOf(id))).catch(() => {})
    return queue
  }

  // A subagent has a session of its own, which we name after the topmost one.
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { parentID } = (await client.session.get({ path: { id } })).data
      const top = parentID && (await sessionOf(parentID)).names.session_id
      sessions.set(id, { id, names: top ? { session_id: top, agent_id: id } : { session_id: id } })
    }
    return sessions.get(id)
  }

  // The agent's words are kept back until it is known whether they end the turn.
  function takeWords(session) {
    const { words } = session
    session.words = ""
    return words
  }

  async function report(session, name, fields = {}) {
    if (session.words) await report(session, "Message", { text: takeWords(session) })
    session.lastHook = name
    const common = { ...session.names, hook_event_name: name, cwd: directory }
    const reply = await runHook({ ...common, timestamp: Date.now(), ...fields })
    if (reply.systemMessage) {
      const body = { message: reply.systemMessage, variant: "info" }
      client.tui.showToast({ body }).catch(() => {})
    }
    return { ...reply, ...reply.hookSpecificOutput }
  }

  async function endTurn(session) {
    const { error, prompt } = session
    session.error = session.prompt = undefined
    if (!prompt) return // OpenCode may say twice that it is idle
    if (error) return report(session, "StopFailure", { error })
    if (session.lastHook === "PostToolUseFailure" && !session.words) return // the user said no
    const name = session.names.agent_id ? "SubagentStop" : "Stop"
    const reply = await report(session, name, { last_assistant_message: takeWords(session) })
    if (reply.decision !== "block") return
    // The same agent, or a turn that could only plan would go on with leave to edit.
    const parts = [{ type: "text", text: reply.reason, synthetic: true }]
    const body = { agent: prompt.agent, model: prompt.model, parts }
    client.session.promptAsync({ path: { id: session.id }, body }).catch(() => {})
  }

  function start(session) {
    return report(session, session.names.agent_id ? "SubagentStart" : "SessionStart")
  }

  // A tool that throws or is refused skips `tool.execute.after`.
  function reportFailure({ sessionID, callID, tool, state }) {
    if (state?.status !== "error" || !runningCalls.delete(callID)) return
    const fields = { tool_use_id: callID, tool_name: tool, tool_input: state.input, state }
    inTurn(sessionID, (session) => report(session, "PostToolUseFailure", fields))
  }

  return {
    async event({ event: { type, properties } }) {
      const { sessionID, info, part, error } = properties ?? {}
      if (type === "session.created") inTurn(info.id, start)
      if (type === "session.idle") inTurn(sessionID, endTurn)
      if (type === "session.error" && sessionID) inTurn(sessionID, (it) => (it.error = error))
      if (type === "session.compacted") {
        inTurn(sessionID, (session) => report(session, "SessionStart", { source: "compact" }))
      }
      if (type === "message.updated" && info.summary === true) summaries.add(info.id)
      if (type === "message.part.updated") reportFailure(part)
    },

    // The prompt that follows is the command's template, not what the user typed.
    async "command.execute.before"({ sessionID, command, arguments: words }) {
      await inTurn(sessionID, (session) => (session.command = `/${command} ${words}`))
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      await inTurn(sessionID, async (session) => {
        const typed = session.command ? [{ type: "text", text: session.command }] : parts
        Object.assign(session, { command: "", error: undefined, prompt: message })
        const fields = { parts: typed.filter((part) => part.type === "text" && !part.synthetic) }
        const text = (await report(session, "UserPromptSubmit", fields)).additionalContext
        if (!text) return
        // Parts are sorted by id, and the user is not shown a synthetic one.
        const id = `${parts.at(-1).id}z`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      })
    },

    async "experimental.text.complete"({ sessionID, messageID }, { text }) {
      if (summaries.has(messageID) || !text.trim()) return
      inTurn(sessionID, async (session) => {
        if (session.words) await report(session, "Message", { text: takeWords(session) })
        Object.assign(session, { words: text, error: undefined })
      })
    },

    async "tool.execute.before"({ sessionID, callID, tool }, { args }) {
      runningCalls.add(callID)
      if (!["bash", "edit", "write", "apply_patch"].includes(tool)) return
      const fields = { tool_use_id: callID, tool_name: tool, tool_input: args }
      const reply = await inTurn(sessionID, (session) => report(session, "PreToolUse", fields))
      if (reply?.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },

    async "tool.execute.after"({ sessionID, callID, tool, args }, result) {
      runningCalls.delete(callID)
      await inTurn(sessionID, async (session) => {
        // An MCP tool's result is a list of parts.
        const { content, metadata, output = content?.map((part) => part.text).join("\n") } = result
        const state = { status: "completed", output, metadata }
        const fields = { tool_use_id: callID, tool_name: tool, tool_input: args, state }
        const text = (await report(session, "PostToolUse", fields)).additionalContext
        if (text && content) content.push({ type: "text", text })
        else if (text) result.output += `\n\n${text}`
      })
    },

    async dispose() {
      await queue
      const topmost = [...sessions.values()].filter((session) => !session.names.agent_id)
      await Promise.all(topmost.map((session) => report(session, "SessionEnd")))
    },
  }
}
