"""Find the memories that may repeat or contradict something, for a model to look at.

Only a memory that has changed since a model last saw it is compared, so cost follows change.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from oldhand.agents.reflection.model.briefing import in_short
from oldhand.llm.fence import fenced
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import likeness
from oldhand.signals.instructions import passages
from oldhand.store.store import Store
from oldhand.text.stems import stems
from oldhand.text.trim import count_tokens, one_line

_SHARED_WORDS = 2


@dataclass
class Suspects:
    checked: list[Memory] = field(default_factory=list)
    """Those that count as checked once the model has answered."""
    pairs: list[tuple[Memory, Memory]] = field(default_factory=list)
    overruled: list[tuple[Memory, str, str]] = field(default_factory=list)
    """Each with an instruction file's name, and its nearest passage."""

    def __bool__(self) -> bool:
        return bool(self.pairs or self.overruled)

    @property
    def memories(self) -> dict[str, Memory]:
        paired = (memory for pair in self.pairs for memory in pair)
        return {memory.name: memory for memory in (*paired, *(m for m, _, _ in self.overruled))}

    @property
    def text(self) -> str:
        lines = [
            f"- {name} ({memory.type}{f', {memory.updated}' if memory.updated else ''}): "
            + (
                in_short(memory)
                if memory.description.rstrip("…") in memory.body
                else f"{memory.description} — {in_short(memory)}"
            )
            for name, memory in self.memories.items()
        ]
        others: dict[str, list[str]] = {}
        for one, other in self.pairs:
            others.setdefault(one.name, []).append(other.name)
        compared = [f"- {name} with {', '.join(names)}" for name, names in others.items()]
        compared += [
            f"- {m.name} with {file}, which says: {text}" for m, file, text in self.overruled
        ]
        return "\n".join(
            [fenced("memories", "\n".join(lines)), fenced("compare", "\n".join(compared))]
        )


def suspects(
    store: Store,
    unchecked: Iterable[Memory],
    by_name: Mapping[str, Memory],
    rules: RuleBook,
    *,
    seen_together: Collection[str] = (),
    instructions: Mapping[str, str] | None = None,
    room: float = float("inf"),
) -> Suspects:
    """As many as fit. Two that the model has `seen_together` need all but the same words."""
    found, compared = Suspects(), set[frozenset[str]]()
    for memory in unchecked:
        if found and count_tokens(found.text) > room:
            break
        found.checked.append(memory)
        for other in _neighbours(store, memory, by_name, rules):
            keys = frozenset((memory.key, other.key))
            was_seen = keys.issubset(seen_together) or store.ledger.was_compared(memory, other)
            if keys not in compared and not (
                was_seen and likeness.compare(memory, other, rules).kind == "distinct"
            ):
                compared.add(keys)
                found.pairs.append((memory, other))
        # What is said of the user still holds in their other projects.
        if memory.type != "user" and (nearest := _nearest_passage(memory, instructions or {})):
            found.overruled.append((memory, *nearest))
    return found


def _neighbours(
    store: Store, memory: Memory, by_name: Mapping[str, Memory], rules: RuleBook
) -> Sequence[Memory]:
    rule, text = rules.anomalies, f"{memory.description}\n{memory.body}"[:1_000]
    words = set(stems(text))
    near = []
    for hit in store.index.search(text, rule.neighbours + 1, tasks=False):
        other = by_name.get(hit.memory.name)
        if other and other.key != memory.key:
            shared = words & set(stems(f"{other.description}\n{other.body}"[:1_000]))
            is_near = (
                hit.fit >= rule.near if hit.similarity is not None else len(shared) >= _SHARED_WORDS
            )
            near += [other] * is_near
    return near


def _nearest_passage(memory: Memory, instructions: Mapping[str, str]) -> tuple[str, str] | None:
    words = set(stems(memory.description))
    scored = [
        (len(words & set(stems(passage))), name, passage)
        for name, text in instructions.items()
        for passage in passages(text)
    ]
    shared, name, passage = max(scored, default=(0, "", ""))
    return (name, one_line(passage, 400)) if shared >= max(_SHARED_WORDS, len(words) / 4) else None
