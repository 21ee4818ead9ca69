// The Memories view: search and topics beside one memory.

import { latestOnly } from "./api.js";
import { fill, h, sync } from "./dom.js";
import { memoryPane } from "./memory.js";
import { address, button, count, empty, prose, searchBox, tag } from "./parts.js";
import { picker } from "./picker.js";
import { topicTree } from "./topics.js";

const PAGE = 100;
// It outlives the view, for the way back from a memory's evidence.
const asked = { query: "", topic: "", limit: PAGE };

export function memories() {
  const ask = latestOnly();
  const narrow = (change) => {
    Object.assign(asked, { limit: PAGE }, change);
    return refresh();
  };
  const search = searchBox("Search memories", asked.query, () => narrow({ query: search.value }));
  const topics = topicTree(asked.topic, (topic) => narrow({ topic }));
  const list = picker("Memories", row);
  const total = h("p.quiet.small", { "aria-live": "polite" });
  const nothing = h("div");
  const unreadable = h("div");
  const more = button("Show more", () => narrow({ limit: asked.limit + PAGE }));
  more.hidden = true;
  const pane = memoryPane(() => Promise.all([refresh(), topics.refresh()]));

  function refresh() {
    return ask("memories", asked, (found) => {
      list.show(found.memories);
      const text = count(found.total, "memory", "memories") + (asked.topic && ` in ${asked.topic}`);
      if (total.textContent !== text) fill(total, text);
      more.hidden = found.total <= found.memories.length;
      sync(unreadable, found.unreadable, (cause) => h("p.notice.bad.small", `Unreadable: ${cause}`));
      fill(nothing, !found.total && whyEmpty(asked));
    });
  }

  const side = h("aside", search, topics.element, unreadable, total, list.element, nothing, more);
  return {
    element: h("div.split", side, pane.element),
    mayLeave: pane.mayLeave,
    poll: () => Promise.all([refresh(), topics.refresh(), pane.refresh()]),
    show(query) {
      const ref = query.get("ref");
      list.choose(address("memories", { ref }));
      return Promise.all([refresh(), topics.refresh(), pane.show(ref)]);
    },
  };
}

function row({ ref, name, type, description, held }) {
  const href = address("memories", { ref });
  const top = h("span.line", h("strong", name), held && tag("held back", "warn"), tag(type));
  return h("a", { href }, top, h("span.clamped", prose(description)));
}

function whyEmpty({ query, topic }) {
  if (query || topic) return empty("No memory matches", "Try fewer words, or another topic.");
  return empty(
    "No memories yet",
    "They come as your agent works. `oldhand backfill` learns from old transcripts.",
  );
}
