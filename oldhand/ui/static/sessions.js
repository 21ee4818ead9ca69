// The Sessions view: the latest sessions beside one timeline.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { address, button, count, empty, tag, when } from "./parts.js";
import { picker } from "./picker.js";
import { timeline } from "./timeline.js";

const PAGE = 50;

export function sessions() {
  const ask = latestOnly();
  const list = picker("Sessions", row);
  const pane = h("article");
  const more = button("Show more", () => refresh((limit += PAGE)));
  more.hidden = true;
  let limit = PAGE;
  let open;

  function refresh() {
    return ask("sessions", { limit }, (found) => {
      list.show(found.sessions);
      more.hidden = !found.has_more;
      if (open) return;
      const hint = found.sessions.length
        ? empty("Choose a session", "See what happened, what was injected, and why.")
        : empty("No sessions yet", "`oldhand setup` connects your coding client.");
      fill(pane, hint);
    });
  }

  return {
    element: h("div.split", h("aside", list.element, more), pane),
    poll: () => Promise.all([refresh(), open?.refresh()]),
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
