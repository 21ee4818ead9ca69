// One memory: what it says, what it did, where it came from, and how it changed.

import { latestOnly, post } from "./api.js";
import { fill, h } from "./dom.js";
import { editor } from "./editor.js";
import {
  address, announce, button, count, decision, diff, empty, facts, heading, prose, section,
  sessionLink, tag, tile, when,
} from "./parts.js";

const EFFECT_LOOKS = { helped: "good", hurt: "bad" };

export function memoryPane(onChange) {
  const element = h("article");
  const ask = latestOnly();
  let editing;
  let shown;

  async function show(ref) {
    editing = null;
    shown = { ref };
    if (!ref) {
      return fill(element, empty("Choose a memory", "See its evidence, its history and its effect."));
    }
    await refresh();
  }

  async function refresh() {
    if (!shown?.ref || editing) return;
    const own = shown;
    const use = (memory) => {
      const now = JSON.stringify(memory);
      if (own === shown && !editing && now !== own.drawn) draw(memory, !own.drawn);
      own.drawn = now;
    };
    await ask("memory", { ref: own.ref }, use).catch((error) => {
      if (own === shown && !editing) fill(element, empty("Nothing to show", error.message));
      own.drawn = error.message;
    });
  }

  async function goTo(ref) {
    history.replaceState(null, "", ref ? address("memories", { ref }) : "#memories");
    await Promise.all([show(ref), onChange()]);
  }

  async function retire({ ref, version, name, is_apart }) {
    const { run } = await post("memory/retire", {}, { ref, version });
    await goTo(null);
    const undo = decision("Undo", async () => {
      await post("undo", { number: run, apart: is_apart });
      announce(`Restored ${name}.`);
      if (element.isConnected && !editing) await goTo(ref);
    });
    announce(`Retired ${name}.`, undo);
    undo.focus();
  }

  function draw(memory, takesFocus) {
    const title = heading(memory.name);
    const text = h("div", wording(memory));
    const edit = () => {
      editing = editor(memory, goTo);
      actions.hidden = true;
      fill(text, editing.element);
      editing.focus();
    };
    const actions = h("div.actions", button("Edit", edit), decision("Retire", () => retire(memory)));
    fill(
      element,
      h("header.line", title, tag(memory.type), tag(memory.is_shared ? "shared" : "private"), actions),
      memory.held && h("p.notice.warn", h("strong", "Held back: "), prose(memory.held)),
      text,
      memory.told_as && section("Told as", h("pre.card", memory.told_as), occasions(memory)),
      memory.check && section("Check", check(memory)),
      section("Effect", effect(memory)),
      section("Evidence", evidence(memory)),
      section("History", changes(memory)),
    );
    if (takesFocus) title.focus();
  }

  return { element, show, refresh, mayLeave: () => !editing?.isChanged() };
}

function wording({ description, body, use_case, scope, source, file }) {
  return [
    h("p.lead", prose(description)),
    body && body !== description && h("div.card.text", prose(body)),
    facts({ "Applies when": use_case, Scope: scope, Source: source, File: file }),
  ];
}

const listed = (texts, draw) => texts?.length && h("ul", texts.map((text) => h("li", draw(text))));
const asCode = (text) => h("code", text);

function occasions({ triggers, cues }) {
  const always = { start: "At every start", cued: "" }[cues?.when ?? "cued"] ?? `Before each ${cues.when}`;
  return facts({
    When: always,
    Moments: listed(cues?.moments, prose),
    Commands: listed(triggers.commands, asCode),
    Paths: listed(triggers.paths, asCode),
    Errors: listed(triggers.errors, asCode),
  });
}

function check({ check: { command, paths, added, needs, unless, enforced }, conduct }) {
  const effect = enforced ? "A breach is refused." : "A breach gets a reminder.";
  return [
    facts({
      Command: command && asCode(command),
      Paths: listed(paths, asCode),
      "Added text": added && asCode(added),
      "Must follow": needs && asCode(needs),
      Unless: unless && asCode(unless),
    }),
    h("p.quiet", `${effect} Kept in ${count(conduct.kept, "session")}, broken in ${conduct.broken}.`),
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

function evidence({ findings, sayings, session }) {
  const rows = [
    ...(session ? [h("li", "It sums up the session ", sessionLink(session))] : []),
    ...sayings.map(({ session, events, quote }) =>
      h("li", sessionLink(session, events[0]), quote && h("blockquote", quote)),
    ),
    ...findings.map(({ session, events, day, failed, symptom, fix }) => {
      const [Failed, With, Worked] = [failed, symptom, fix.command].map((text) => text && asCode(text));
      const steps = facts({ Failed, With, Worked });
      return h("li", sessionLink(session, events[0]), h("span.quiet", ` · ${day}`), steps);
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
