// One memory: what it says, what it did, where it came from, and how it changed.

import { latestOnly, post } from "./api.js";
import { fill, h } from "./dom.js";
import { editor } from "./editor.js";
import {
  address, announce, button, count, diff, empty, heading, prose, section, sessionLink, tag, tile, when,
} from "./parts.js";

const EFFECT_LOOKS = { helped: "good", hurt: "bad" };

export function memoryPane(onChange) {
  const element = h("article");
  const ask = latestOnly();
  let editing;

  async function show(ref) {
    editing = null;
    if (!ref) {
      return fill(element, empty("Choose a memory", "See its evidence, its history and its effect."));
    }
    await ask("memory", { ref }, draw).catch((error) =>
      fill(element, empty("Nothing to show", error.message)),
    );
  }

  async function goTo(ref) {
    history.replaceState(null, "", ref ? address("memories", { ref }) : "#memories");
    await Promise.all([show(ref), onChange()]);
  }

  async function retire({ ref, version, name }) {
    const { run } = await post("memory/retire", {}, { ref, version });
    await goTo(null);
    const undo = button("Undo", async () => {
      await post("undo", { number: run });
      announce(`Restored ${name}.`);
      if (element.isConnected && !editing) await goTo(ref);
    });
    announce(`Retired ${name}.`, undo);
    undo.focus();
  }

  function draw(memory) {
    const title = heading(memory.name);
    const text = h("div", wording(memory));
    const edit = () => {
      editing = editor(memory, goTo);
      actions.hidden = true;
      fill(text, editing.element);
      editing.focus();
    };
    const actions = h("div.actions", button("Edit", edit), button("Retire", () => retire(memory)));
    fill(
      element,
      h("header.line", title, tag(memory.type), tag(memory.is_shared ? "shared" : "private"), actions),
      memory.held && h("p.notice.warn", h("strong", "Held back: "), prose(memory.held)),
      text,
      section("Effect", effect(memory)),
      section("Evidence", evidence(memory)),
      section("History", changes(memory)),
    );
    title.focus();
  }

  return { element, show, mayLeave: () => !editing?.isChanged() };
}

function wording({ description, body, use_case, scope, source, file }) {
  const facts = Object.entries({ "Applies when": use_case, Scope: scope, Source: source, File: file });
  return [
    h("p.lead", prose(description)),
    body && body !== description && h("div.card.text", prose(body)),
    h("dl.small", facts.map(([term, value]) => value && [h("dt", term), h("dd", value)])),
  ];
}

function effect({ told, effect, record, verdicts }) {
  const tiles = [tile(told, "sessions told"), Object.entries(effect).map(([k, n]) => tile(n, k))];
  const trap = `${count(record.hit, "session")} hit the trap; ${record.heeded} took the advice instead.`;
  const rows = verdicts.map(({ effect, session, why }) =>
    h("li", tag(effect, EFFECT_LOOKS[effect]), " ", sessionLink(session), ": ", prose(why)),
  );
  return [h("div.tiles", tiles), record.sessions && h("p.quiet", trap), h("ul.rows", rows)];
}

function evidence({ findings, sayings }) {
  const rows = [
    ...sayings.map(({ session, events, quote }) =>
      h("li", sessionLink(session, events[0]), quote && h("blockquote", quote)),
    ),
    ...findings.map(({ session, events, day, failed, symptom, fix }) => {
      const steps = Object.entries({ Failed: failed, With: symptom, Worked: fix.command });
      const told = steps.map(([term, value]) => value && [h("dt", term), h("dd", h("code", value))]);
      return h("li", sessionLink(session, events[0]), h("span.quiet", ` · ${day}`), h("dl.small", told));
    }),
  ];
  return rows.length ? h("ul.rows", rows) : h("p.quiet", "No events are cited for this memory.");
}

function changes({ history }) {
  if (!history.length) return h("p.quiet", "oldhand has never changed this file.");
  return history.map((run) => {
    const summary = h("summary", tag(run.action), ` ${run.cause} `, h("span.quiet", when(run.time)));
    return h("details.change", summary, diff(run.diff));
  });
}
