// One event in a timeline, with what recall thought of it and what rode on it.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { button, count, memoryLink, prose, tag } from "./parts.js";

const KINDS = {
  session_start: ["start"],
  session_end: ["end"],
  task: ["user", "accent"],
  message: ["agent"],
  tool_call: ["call"],
  tool_result: ["result"],
  tool_failure: ["failure", "bad"],
  task_done: ["done", "good"],
  task_failed: ["gave up", "bad"],
};

export function entry(session, { number, event, passes, injection }) {
  const body = h("div", event ? happened(event) : h("span.quiet", "This event is no longer kept."));
  if (event?.is_cut) (body.querySelector("details") ?? body).append(button("Show all", showAll, "link"));

  async function showAll() {
    const whole = await get("event", { name: session, number });
    if (whole) fill(body, happened(whole, true));
    element.focus({ preventScroll: true });
  }

  const element = h(
    "li",
    { value: number, tabindex: -1 },
    h("span.quiet.small", { title: event?.time }, String(number)),
    h("span", event && tag(...kindOf(event))),
    h("div", body, passes.map(thinking), injection && injected(injection)),
  );
  return element;
}

function kindOf({ kind, tool }) {
  if (kind === "task_failed" && tool) return ["refused", "bad"];
  return KINDS[kind] ?? [kind];
}

function happened({ text, tool, command, files = [], output, exit_code, cwd }, isOpen = false) {
  const isInside = (file) => `${file}/`.startsWith(`${cwd}/`);
  const paths = files.map((file) => (isInside(file) ? file.slice(cwd.length + 1) || "." : file));
  const call = [tool !== "shell" && tool, ...paths, command].filter(Boolean).join(" ");
  const status = exit_code ? `exit ${exit_code}` : "";
  const gist = [call && h("code.bare", call), status && [" ", h("span.quiet.small", status)]];
  return [
    text && h("div.text", text),
    output
      ? h("details", { open: isOpen }, h("summary", call ? gist : "Output"), h("pre.card", output))
      : gist,
  ];
}

function thinking({ judge, attention, short_circuited, tools, memories }) {
  const rows = [
    ...attention.map((item) => ["Attention", item]),
    ...short_circuited.map((item) => ["No search", item]),
    ...tools.map((search) => ["Search", search]),
    ...memories.map(({ memory, cue, injected, why }) => [
      injected ? "Chosen" : "Left out",
      [memoryLink(memory), ` (${cue}): `, prose(why)],
    ]),
  ];
  const gist = [
    attention.length ? "Attention raised" : short_circuited.length ? "No search" : "Triggers checked",
    memories.length && `${count(memories.length, "memory", "memories")} weighed`,
    judge,
  ];
  return h(
    "details.thinking.small",
    h("summary", gist.filter(Boolean).join(" · ")),
    h("dl", rows.map(([term, value]) => [h("dt", term), h("dd", value)])),
  );
}

function injected({ text, tokens, holds, notes }) {
  const label = h("strong", holds ? "Held the command" : "Injected");
  return h(
    "div.injection",
    h("p.small", label, h("span.quiet", ` · about ${count(tokens, "token")}`)),
    h("pre", text),
    notes.map(({ memory, why }) => h("p.small", "Why ", memoryLink(memory), ": ", prose(why))),
  );
}
