// Editing a memory file's text. A refusal never costs the person what they typed.

import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { announce, button, decision, prose } from "./parts.js";

export function editor({ ref, text, version, type, is_apart }, onDone) {
  const box = h("textarea", { "aria-label": "The file's text", spellcheck: "false", rows: 18 });
  box.value = text;
  const opened = box.value;
  const problem = h("div", { role: "alert" });

  async function save() {
    let saved;
    try {
      saved = await post("memory/save", {}, { ref, version, text: box.value });
    } catch (error) {
      return explain(error);
    }
    const caveat = saved.redacted ? ", with what looked like a secret redacted" : "";
    announce(`Saved${caveat}. ${is_apart ? "`oldhand undo --local`" : "Review"} can undo it.`);
    await onDone(saved.ref);
  }

  async function explain(error) {
    const now = await get("memory", { ref }).catch(() => null);
    const isConflict = now && now.version !== version;
    if (isConflict) version = now.version;
    fill(
      problem,
      h("p.notice.bad", prose(error.message), isConflict && " Saving again replaces this text:"),
      isConflict && h("pre.card", now.text),
    );
  }

  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
  });
  const isChanged = () => box.value !== opened;
  const cancel = () => (!isChanged() || confirm("Discard your changes?")) && onDone(ref);
  const actions = h("div.line", decision("Save", save, "primary"), button("Cancel", cancel));
  const warning = type === "user" && h("p.notice.warn", "This memory applies in every project of yours.");
  return { element: h("div.editor", warning, box, actions, problem), focus: () => box.focus(), isChanged };
}
