// The topic tree. A level is fetched when its topic is chosen.

import { get } from "./api.js";
import { h, sync } from "./dom.js";
import { number } from "./parts.js";

export function topicTree(chosen, onChoose) {
  const top = h("ul");
  const element = h("details.topics", { open: true }, h("summary", "Topics"), top);

  async function load(list, topic) {
    const found = await get("topics", { topic });
    sync(list, found, branch);
    if (list === top) element.hidden = !found.length && !chosen;
    if (list === top && chosen && !found.some(({ name }) => leadsTo(name))) await choose("");
  }

  const leadsTo = (name) => `${chosen}/`.startsWith(`${name}/`);

  function choose(name) {
    chosen = name;
    for (const each of top.querySelectorAll("button")) {
      each.setAttribute("aria-pressed", each.value === chosen);
    }
    return onChoose(chosen);
  }

  function branch({ name, label, size, divides }) {
    const below = h("ul", { hidden: !leadsTo(name) });
    if (divides && !below.hidden) load(below, name);
    const attributes = { type: "button", value: name, "aria-pressed": String(name === chosen) };
    const toggle = h("button", attributes, label, h("span.quiet", number(size)));
    if (divides) toggle.setAttribute("aria-expanded", !below.hidden);
    toggle.addEventListener("click", async () => {
      below.hidden = chosen === name;
      if (divides) toggle.setAttribute("aria-expanded", !below.hidden);
      await choose(below.hidden ? "" : name);
      if (divides && !below.hidden) await load(below, name);
    });
    return h("li", toggle, below);
  }

  return { element, refresh: () => load(top, "") };
}
