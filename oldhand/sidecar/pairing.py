"""Find which of a transcript's events the hooks have brought already. They share no ids."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

from oldhand.models.event import Event

_FAILED_EDIT, _OPEN_EDIT = ("edit", "tool_call", "tool_failure"), ("edit", "tool_call", "")


def pair(
    told: Sequence[Event], heard: Sequence[Event], first: int, *, is_complete: bool
) -> dict[int, int]:
    """From places in `told` to places in `heard`, where those before `first` are left over.

    Unless `told` is complete, the hooks may be ahead, and nothing is guessed past its last match.
    """
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for place, mark in enumerate(marks(heard)):
        waiting[mark].append(place)
    sorts_told, sorts_heard = _sorts(told), _sorts(heard)
    pairs = {
        n: waiting[mark].popleft()
        for n, mark in enumerate(marks(told))
        # To the hooks, a held, a refused and a failed edit look the same. Only its place tells.
        if waiting[mark] and sorts_told[n] != _OPEN_EDIT
    }

    # The two may word one event differently. Then it is the same sort of thing in the same gap.
    taken, ends, end = set(pairs.values()), {}, len(heard)
    for n in reversed(range(len(told))):
        ends[n] = end = pairs[n] if pairs.get(n, -1) >= first else end
    for n in range(len(told) if is_complete else max(pairs, default=0)):
        if n not in pairs and told[n].kind != "message":
            free = [place for place in range(first, ends[n]) if place not in taken]
            twin = next((place for place in free if sorts_heard[place] == sorts_told[n]), None)
            # No hook follows an edit that does not apply, and only some clients fire one before.
            if sorts_told[n] == _FAILED_EDIT and free and sorts_heard[free[0]] == _OPEN_EDIT:
                twin = free[0]
            if twin is not None:
                pairs[n] = twin
                taken.add(twin)
        first = max(first, pairs.get(n, -1) + 1)
    return pairs


def marks(events: Sequence[Event]) -> list[Hashable]:
    """Equal for an event as a hook brings it and as the transcript holds it."""
    return list(zip(_sorts(events), map(_subject, events), strict=True))


def _sorts(events: Sequence[Event]) -> list[Hashable]:
    endings = _endings(events)
    return [_sort(event, endings.get(n, "")) for n, event in enumerate(events)]


def _sort(event: Event, ending: str) -> Hashable:
    if event.kind in ("message", "task_done"):
        return "words"
    if event.kind == "task":  # one of the two may not show that it came by `/oldhand`
        return "task"
    if event.tool == "shell":  # Codex's hook is not always told that a command failed
        return "shell", event.kind.replace("tool_failure", "tool_result")
    # An edit that was held, was refused or did not apply must not pass for the next try.
    return event.tool, event.kind, ending


def _endings(events: Sequence[Event]) -> dict[int, str]:
    """How each call ended, if it did. Calls run side by side, so the result may come later."""
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    endings = {}
    for n, event in enumerate(events):
        calls = waiting[event.tool, _subject(event)]
        if event.kind == "tool_call":
            calls.append(n)
        elif event.kind in ("tool_result", "tool_failure") and calls:
            endings[calls.pop()] = str(event.kind)
    return endings


def _subject(event: Event) -> Hashable:
    if event.tool == "edit":
        return frozenset(map(posixpath.basename, event.files))
    return event.command, event.files, " ".join(event.text.split())
