"""What the model is given. What changes least comes first, so that providers' caches work."""

from collections.abc import Mapping, Sequence

from oldhand.llm.fence import fenced
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.files import Condition
from oldhand.signals.digest import Digest
from oldhand.signals.recurrence.counting import seen_again
from oldhand.store.store import Store
from oldhand.text.stems import stems
from oldhand.text.trim import count_tokens, one_line, shorten, without_emphasis
from oldhand.tools.recall import overview
from oldhand.tools.update import stable_id

_BODY_CHARACTERS = 600
_NEAREST = 2
_SHOWN_WHOLE = 10
_WAITING_SHOWN = 12
_SHAPES_SHOWN = 6


def conditions_of(digests: Sequence[Digest]) -> list[Condition]:
    lines = [text for digest in digests for _, text in digest.lines]
    holding: dict[Condition, str] = {
        "always": "",
        "task": "USER",
        "failure": "FAILED",
        "injection": "TOLD",
    }
    return [
        when for when, label in holding.items() if any(text.startswith(label) for text in lines)
    ]


def rules_text(names: Sequence[str], rules: RuleBook, *, may_load: bool) -> str:
    asked = rules.for_model(["asked"])
    further = "; ".join(f"`{name}` ({rules.on_request()[name]})" for name in asked)
    offer = f"Further rules, for `load_rule`: {further}." * bool(further)
    first, *others = [*map(rules.prose, names)] or [""]
    return "\n\n".join(filter(None, [first, offer * may_load, *others]))


def instructions_text(instructions: Mapping[str, str], tokens: float) -> str:
    if not instructions:
        return "The repository has no instruction files."
    each = int(4 * tokens / len(instructions))
    return "\n".join(
        fenced(f"instruction file {name}" + ", cut short" * (len(text) > each), text[:each])
        for name, text in instructions.items()
    )


def store_text(
    store: Store, memories: Sequence[Memory], digests: Sequence[Digest], tokens: float
) -> tuple[str, set[str]]:
    """The notes, those nearest to the sessions first and whole. Also the keys of those listed."""
    notes = {memory.key: memory for memory in memories if memory.type != "task"}
    names = {digest.session.name for digest in digests}
    drafts = [key for key, memory in notes.items() if any(name in memory.source for name in names)]
    told = [key for digest in digests for key in digest.told]
    turns = [text for digest in digests for _, text in digest.lines if text.startswith("USER")]
    hits = (
        [hit for turn in turns[:60] for hit in store.index.search(turn[6:600], _NEAREST, False)]
        if notes
        else []
    )
    near = [hit.memory.key for hit in sorted(hits, key=lambda hit: -hit.fit)]
    order = [key for key in dict.fromkeys([*drafts, *told, *near, *notes]) if key in notes]
    whole = set(order[: min(_SHOWN_WHOLE, len({*drafts, *told, *near}))])
    lines: dict[str, str] = {}
    for key in order:
        line = _listed(notes[key], store, is_whole=key in whole)
        if count_tokens(line) > tokens:
            break
        lines[key], tokens = line, tokens - count_tokens(line)
    # What goes out of date is mostly a detail in a body, so any room that is left goes to those.
    for key, short in list(lines.items()):
        line = _listed(notes[key], store, is_whole=True)
        if (more := count_tokens(line) - count_tokens(short)) <= tokens:
            lines[key], tokens = line, tokens - more
    text = "\n".join(sorted(lines.values())) or "None yet."
    if len(lines) < len(notes):
        text += f"\n{len(notes) - len(lines)} more are not listed.\n{overview(store)}"
    return fenced("memories", text), set(lines)


def waiting_text(waiting: Sequence[Memory], digests: Sequence[Digest]) -> str:
    """The newest, and those whose words come up again."""
    said = set(stems(" ".join(text for digest in digests for _, text in digest.lines)))

    def strangeness(memory: Memory) -> float:
        words = set(stems(memory.description))
        return len(words - said) / (len(words) + 1)

    newest, older = waiting[: _WAITING_SHOWN // 2], waiting[_WAITING_SHOWN // 2 :]
    shown = [*newest, *sorted(older, key=strangeness)][:_WAITING_SHOWN]
    lines = [f"- {m.name} ({m.type}): {one_line(m.body, 200)}" for m in shown]
    return fenced("waiting: doubtful, and not told", "\n".join(lines)) if lines else ""


def recurred_text(store: Store, digests: Sequence[Digest]) -> str:
    found = seen_again([digest.session.name for digest in digests], store.footprints.recent())
    lines = [f"- in {times} sessions: {one_line(example, 140)}" for times, example in found]
    return (
        fenced("failures of these sessions that others hit too", "\n".join(lines[:_SHAPES_SHOWN]))
        if lines
        else ""
    )


def sessions_text(digests: Sequence[Digest], memories: Sequence[Memory]) -> str:
    summaries = {memory.key: memory.name for memory in memories if memory.type == "task"}
    parts = []
    for place, digest in enumerate(digests, 1):
        session = digest.session
        began = next((event.time for event in session.new_events if event.time), None)
        branch = next((event.branch for event in reversed(session.events) if event.branch), "")
        summary = summaries.get(stable_id("task", session.name), "")
        facts = [
            f"Session {place}",
            f"{began:%Y-%m-%d %H:%M}" if began else str(session.day),
            f"branch {one_line(branch, 60)}" * bool(branch),
            f"continued from: {one_line(session.request, 160)}" * bool(digest.start),
            f"summary {summary}" * bool(summary and session.edited),
        ]
        lines = (f"{place}.{number} {text}" for number, text in digest.lines)
        parts.append("\n".join([f"## {', '.join(filter(None, facts))}", *lines]))
    return fenced("sessions", "\n".join(parts))


def in_short(memory: Memory) -> str:
    return shorten(flat(memory), _BODY_CHARACTERS)


def flat(memory: Memory) -> str:
    return " ".join(without_emphasis(memory.body).split())


def _listed(memory: Memory, store: Store, *, is_whole: bool) -> str:
    marks = [memory.type, *["a person's"] * (not memory.is_learned)]
    marks += ["no longer told"] * bool(store.ledger.holds(memory).keys() - {"misdirected"})
    marks += ["description only"] * (not is_whole)
    text = in_short(memory) if is_whole else memory.description
    return f"- {memory.name} ({', '.join(marks)}): {text or memory.description}"
