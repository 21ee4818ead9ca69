// One session, a page at a time. The latest page follows the session as it grows.

import { latestOnly } from "./api.js";
import { fill, h, sync } from "./dom.js";
import { entry } from "./entry.js";
import { button, count, heading, number, when } from "./parts.js";

const LATEST = 0;
const EVENTS_BEFORE_CITED = 3;

export function timeline(name, cited) {
  const ask = latestOnly();
  const asked = { name, start: cited ? Math.max(cited - EVENTS_BEFORE_CITED, 1) : LATEST };
  const title = heading(name);
  const about = h("p.quiet.small");
  const notices = h("div");
  const entries = h("ol.timeline", { "aria-label": "Timeline" });
  let page = {};
  let isEntering = false;

  const turn = (change) => {
    Object.assign(asked, change);
    return refresh();
  };
  const back = [
    button("First", () => turn({ start: 1 })),
    button("Earlier", () => page.earlier && turn({ start: page.earlier })),
  ];
  const on = [
    button("Later", () => page.later && turn({ start: page.later })),
    button("Latest", () => turn({ start: LATEST })),
  ];
  const pager = h("div.line", { hidden: true }, back, on);
  const only = h("input", { type: "checkbox", onchange: () => turn({ injections: only.checked }) });

  function draw(found) {
    page = found;
    if (!page.later) asked.start = LATEST;
    const [first, last] = [0, -1].map((at) => page.entries.at(at)?.number);
    pager.hidden = !(page.earlier || page.later);
    const range = pager.hidden ? "" : ` · showing ${number(first)} to ${number(last)}`;
    fill(about, `${when(page.began)} · ${count(page.events, "event")}${range}`);
    // Not `disabled`, which would drop the keyboard's focus at either end.
    back.forEach((each) => each.setAttribute("aria-disabled", !page.earlier));
    on.forEach((each) => each.setAttribute("aria-disabled", !page.later));
    sync(notices, remarks(page, only.checked), (text) => h("p.notice", text));
    sync(entries, page.entries, (item) => entry(name, item));
    if (isEntering) focusCited();
  }

  async function refresh() {
    const pane = element.parentElement;
    const isAtEnd = pane?.scrollTop && pane.scrollHeight - pane.scrollTop - pane.clientHeight < 8;
    const before = page.events;
    await ask("timeline", asked, draw);
    if (isAtEnd && page.events > before) pane.scrollTop = pane.scrollHeight;
  }

  // A poll may overtake this request, so whichever answer is drawn first moves the focus.
  function enter() {
    isEntering = true;
    return refresh();
  }

  function focusCited() {
    isEntering = false;
    const target = entries.querySelector(`li[value="${cited}"]`);
    target?.classList.add("cited");
    (target ?? title).focus();
  }

  const controls = h("div.actions", h("label.small", only, " Only injections"), pager);
  const element = h("div", h("header.line.pinned", h("div", title, about), controls), notices, entries);
  return { element, refresh, enter };
}

function remarks({ arm, erased, entries }, onlyInjections) {
  return [
    arm === "withheld" && "This session is in the holdout: memory is withheld from it.",
    erased && `The journal no longer keeps the text of ${count(erased, "event")}.`,
    onlyInjections && !entries.length && "Nothing was injected into this session.",
  ].filter(Boolean);
}
