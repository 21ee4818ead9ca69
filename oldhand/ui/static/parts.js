// Small pieces that several views use.

import { fill, h } from "./dom.js";

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const address = (view, query) => `#${view}?${new URLSearchParams(query)}`;
export const button = (label, onclick, look = "plain") =>
  h(`button.${look}`, { type: "button", onclick }, label);

/** Acts once for a double click, whose second half would land on whatever has moved up. */
export function decision(label, act, look) {
  const once = async (event) => {
    if (isDeciding || event.detail > 1) return;
    isDeciding = true;
    await act().finally(() => (isDeciding = false));
  };
  const element = button(label, once, look);
  element.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return element;
}
let isDeciding = false;

export const facts = (pairs) =>
  h("dl.small", Object.entries(pairs).map(([term, value]) => value && [h("dt", term), h("dd", value)]));
export const searchBox = (label, value, oninput) =>
  h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput });
export const tag = (label, look = "plain") => h(`span.tag.${look}`, label);
export const heading = (text) => h("h1", { tabindex: -1 }, text);
export const section = (title, ...content) => h("section", h("h2", title), content);
export const empty = (title, hint) => h("div.empty", h("strong", title), h("p", prose(hint)));
export const tile = (value, label) => h("div.tile", h("strong", number(value)), h("span", label));

/** The only Markdown that is shown as such: code spans and bold. Links and images stay text. */
export function prose(text) {
  return text.split(/((?<!`)`[^`\n]+`(?!`)|\*\*[^*\n]+\*\*)/).map((part, at) => {
    if (at % 2 === 0) return part;
    return part[0] === "`" ? h("code", part.slice(1, -1)) : h("strong", part.slice(2, -2));
  });
}

export function memoryLink(memory) {
  if (!memory) return h("span.quiet", "a memory that is gone");
  return h("a", { href: address("memories", { ref: memory.ref }) }, memory.name);
}

export function sessionLink(name, at) {
  const href = address("sessions", at ? { name, at } : { name });
  return h("a", { href }, at ? `${name}, event ${at}` : name);
}

export function table(columns, rows) {
  const head = h("tr", columns.map((column) => h("th", { scope: "col" }, column)));
  const body = rows.map(([label, ...cells]) =>
    h("tr", h("th", { scope: "row" }, label), cells.map((cell) => h("td", cell))),
  );
  return h("table", h("thead", head), h("tbody", body));
}

export function diff(text) {
  if (!text) return h("p.quiet", "No text differs.");
  const lines = text.split("\n");
  const opensFile = (at) =>
    lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && lines[at + 2]?.[0] === "@";
  const drawn = lines.map((line, at) => {
    if (opensFile(at - 1) || (line[0] === "@" && opensFile(at - 2))) return null;
    if (!opensFile(at)) return h({ "+": "ins", "-": "del" }[line[0]] ?? "span", line);
    const path = (line === "--- /dev/null" ? lines[at + 1] : line).slice(4);
    return h("b", { title: path }, path.split("/").pop());
  });
  return h("div.diff", drawn);
}

let fading;

/** Says what an action did. With an `offer` (a button) it stays until dismissed. */
export function announce(text, offer) {
  const status = document.getElementById("status");
  clearTimeout(fading);
  fill(status, h("span", prose(text)), offer, button("Dismiss", () => fill(status)));
  if (!offer) fading = setTimeout(() => fill(status), 10_000);
}
