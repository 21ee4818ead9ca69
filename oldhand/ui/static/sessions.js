// The Sessions view: the latest sessions beside one timeline.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { address, button, count, empty, searchBox, tag, when } from "./parts.js";
import { picker } from "./picker.js";
import { timeline } from "./timeline.js";

const PAGE = 50;
let words = "";

export function sessions() {
  const ask = latestOnly();
  const list = picker("Sessions", row);
  const pane = h("article");
  const more = button("Show more", () => refresh((limit += PAGE)));
  more.hidden = true;
  let limit = PAGE;
  let open;
  const search = searchBox("Search sessions", words, () => refresh((words = search.value)));

  function refresh() {
    return ask("sessions", { limit, query: words }, (found) => {
      list.show(found.sessions);
      more.hidden = !found.has_more;
      if (open) return;
      const hint = found.sessions.length
        ? empty("Choose a session", "See what happened, what was injected, and why.")
        : words
          ? empty("No session has these words", "Try fewer.")
          : empty("No sessions yet", "`oldhand setup` connects your coding client.");
      fill(pane, hint);
    });
  }

  return {
    element: h("div.split", h("aside", search, list.element, more), pane),
    // A search reads the whole journal, so it is not repeated.
    poll: () => Promise.all([words || refresh(), open?.refresh()]),
    show(query) {
      const name = query.get("name");
      list.choose(address("sessions", { name }));
      open = name ? timeline(name, Number(query.get("at")) || 0) : null;
      if (open) fill(pane, open.element);
      return Promise.all([refresh(), open?.enter()]);
    },
  };
}

function row({ name, opening, events, began, told, arm }) {
  const marks = [arm === "withheld" && tag(arm, "warn"), told && tag(`${told} told`, "accent")];
  return h(
    "a",
    { href: address("sessions", { name }) },
    h("span.line", h("strong", name), marks),
    h("span.clamped", opening),
    h("span.quiet.small", `${when(began)} · ${count(events, "event")}`),
  );
}
