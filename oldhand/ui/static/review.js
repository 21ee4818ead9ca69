// The Review view: proposals to decide on, and runs to undo.

import { get, latestOnly, post } from "./api.js";
import { fill, h, sync } from "./dom.js";
import {
  announce, button, count, decision, diff, empty, heading, prose, section, sessionLink, tag, when,
} from "./parts.js";

const PAGE = 20;
const FILES_NAMED = 3;
const NO_PROPOSALS = ["Nothing to decide", "Doubtful changes, and those to your files, come here."];
const NO_CANDIDATES = ["No candidates", "What may be worth keeping waits here until it recurs."];
const NO_RUNS = ["Nothing has changed yet", "Every change to a memory is listed here."];

export function review() {
  const ask = latestOnly();
  const title = heading("Review");
  const [open, waiting, runs, forModel] = [h("div"), h("div"), h("div"), h("div")];
  const more = button("Show more", () => refresh((limit += PAGE)));
  more.hidden = true;
  let limit = PAGE;
  let stamp;

  async function act(route, number, done) {
    try {
      await post(route, { number });
      announce(done);
    } finally {
      await refresh();
      if (document.activeElement === document.body) title.focus({ preventScroll: true });
    }
  }

  function proposal({ id, kind, summary, saying, diff: text }) {
    const actions = h(
      "div.actions",
      decision("Accept", () => act("accept", id, `Accepted: ${summary}`), "primary"),
      decision("Reject", () => act("reject", id, `Rejected: ${summary}`)),
    );
    return h(
      "div.card.proposal",
      { role: "group", "aria-label": summary },
      h("div.line", tag(kind), h("span.grows", prose(summary)), actions),
      saying && h("blockquote", saying.quote, " ", sessionLink(saying.session, saying.events[0])),
      diff(text),
    );
  }

  function run({ id, time, cause, files, is_undone, is_final, is_empty_undo }) {
    const changes = h("div");
    const ontoggle = async () => fill(changes, diff(await get("run", { number: id })));
    const names = files.length > FILES_NAMED ? count(files.length, "file") : files.join(", ");
    const summary = h("summary", `${id}. ${cause} `, h("span.quiet.small", [when(time), names].filter(Boolean).join(" · ")));
    const undo = decision("Undo", () => act("undo", id, `Undid run ${id}.`));
    undo.setAttribute("aria-label", `Undo run ${id}`);
    const action = is_undone ? tag("undone") : is_final ? tag("for good") : !is_empty_undo && undo;
    return h("div.run", h("details", { ontoggle }, summary, changes), action);
  }

  function refresh() {
    return ask("review", { limit }, (found) => {
      const list = (element, items, draw, hint) =>
        items.length ? sync(element, items, draw) : fill(element, empty(...hint));
      list(open, found.open, proposal, NO_PROPOSALS);
      list(waiting, found.waiting, proposal, NO_CANDIDATES);
      list(runs, found.runs, run, NO_RUNS);
      more.hidden = !found.has_more;
      sync(forModel, waitsForModel(found.for_a_model), (text) => h("p.notice", prose(text)));
    });
  }

  const parts = [section("Proposals", open), section("Waiting candidates", forModel, waiting)];
  return {
    element: h("article.page", title, parts, section("Recent runs", runs, more)),
    show: refresh,
    // Diffs take the store's write lock, so they are fetched again only after a change.
    async poll() {
      const now = String(await get("review/stamp"));
      if (now !== stamp) await refresh();
      stamp = now;
    },
  };
}

function waitsForModel({ model, model_fails, sessions, passed_over } = {}) {
  if (!sessions) return [];
  const unread = `Waiting for a model: ${count(sessions, "unread session")}.`;
  if (!model) return [`${unread} None is set; \`oldhand setup --model NAME\` adds one.`];
  if (model_fails) return [`${unread} ${model} fails; \`oldhand doctor\` says why.`];
  return [`${unread} \`oldhand reflect${passed_over ? " --again" : ""}\` has ${model} read them.`];
}
