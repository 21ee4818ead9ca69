"""Find which of a transcript's events the hooks have brought already. They share no ids."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

from oldhand.models.event import Event


def pair(told: Sequence[Event], heard: Sequence[Event], first: int) -> dict[int, int]:
    """From places in `told` to places in `heard`, where those before `first` are left over."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for place, mark in enumerate(marks(heard)):
        waiting[mark].append(place)
    pairs = {n: waiting[mark].popleft() for n, mark in enumerate(marks(told)) if waiting[mark]}

    # The two may word one event differently. Then it is the same sort of thing in the same gap.
    taken, ends, end = set(pairs.values()), {}, len(heard)
    for n in reversed(range(len(told))):
        ends[n] = end = pairs[n] if pairs.get(n, -1) >= first else end
    for n in range(len(told)):
        if n not in pairs:
            free = (place for place in range(first, ends[n]) if place not in taken)
            twin = next((place for place in free if _may_be(told, n, heard, place)), None)
            if twin is not None:
                pairs[n] = twin
                taken.add(twin)
        first = max(first, pairs.get(n, -1) + 1)
    return pairs


def marks(events: Sequence[Event]) -> list[Hashable]:
    """Equal for an event as a hook brings it and as the transcript holds it."""
    return [(_sort(events, n), _subject(event)) for n, event in enumerate(events)]


def _may_be(told: Sequence[Event], n: int, heard: Sequence[Event], place: int) -> bool:
    return told[n].kind != "message" and _sort(told, n) == _sort(heard, place)


def _sort(events: Sequence[Event], n: int) -> Hashable:
    event = events[n]
    if event.kind in ("message", "task_done"):
        return "words"
    if event.tool == "shell":  # Codex's hook is not always told that a command failed
        return "shell", event.kind.replace("tool_failure", "tool_result")
    # No hook fires for an edit that does not apply, so it must not pass for the next try.
    ending = events[n + 1].kind if event.kind == "tool_call" and n + 1 < len(events) else ""
    return event.tool, event.kind, ending in ("tool_failure", "task_failed")


def _subject(event: Event) -> Hashable:
    if event.tool == "edit":
        return frozenset(map(posixpath.basename, event.files))
    return event.command, event.files, " ".join(event.text.split())
