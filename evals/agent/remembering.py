"""mini-swe-agent's default agent, with its work reported to oldhand as a client's hooks would."""

from collections.abc import Callable

from minisweagent import Environment, Model
from minisweagent.agents.default import DefaultAgent

from evals.quality.data import Record

Memory = Callable[[Record], str]
"""From an event to the text to inject."""


class RememberingAgent(DefaultAgent):
    def __init__(self, model: Model, env: Environment, memory: Memory, **settings: object) -> None:
        super().__init__(model, env, **settings)
        self.injected: list[str] = []
        self._memory = memory
        self._waiting: list[str] = []

    def run(self, task: str = "", **variables: object) -> Record:
        self._report("session_start")
        self._report("task", text=task)
        try:
            ending = super().run(task, **variables)
        except Exception as error:
            # Only this is the agent's own doing. An outage must not count as an unresolved task.
            if type(error).__name__ != "ContextWindowExceededError":
                raise
            ending = self.messages[-1]["extra"]
        self._report("task_done" if ending["exit_status"] == "Submitted" else "task_failed")
        self._report("session_end")
        return ending

    def query(self) -> Record:
        if self._waiting:
            # Part of the last message, so that notes add no turn to the conversation.
            last = self.messages[-1]
            last["content"] = "\n\n".join([last["content"], *self._waiting])
            self.injected += self._waiting
            self._waiting = []
        message = super().query()
        if words := message.get("content"):
            self._report("message", text=words)
        return message

    def execute_actions(self, message: Record) -> list[Record]:
        outputs = [self._execute(action) for action in message["extra"]["actions"]]
        variables = self.get_template_vars()
        return self.add_messages(
            *self.model.format_observation_messages(message, outputs, variables)
        )

    def tokens(self) -> int:
        responses = (message.get("extra", {}).get("response") for message in self.messages)
        usages = (r.get("usage") or {} for r in responses if isinstance(r, dict))
        return sum(u.get("prompt_tokens", 0) + u.get("completion_tokens", 0) for u in usages)

    def _execute(self, action: Record) -> Record:
        call = {"tool": "shell", "command": action["command"], "cwd": self.env.config.cwd}
        self._report("tool_call", **call)
        result = self.env.execute(action)
        kind = "tool_failure" if result["returncode"] else "tool_result"
        self._report(kind, **call, output=result["output"], exit_code=result["returncode"])
        return result

    def _report(self, kind: str, **fields: object) -> None:
        if context := self._memory({"kind": kind, **fields}):
            self._waiting.append(context)
