"""The sessions, and one page of a session's timeline."""

import bisect
from collections import defaultdict
from typing import Any

from oldhand.errors import OldhandError
from oldhand.models.trace import Trace
from oldhand.store.journal.figures import Delivery, SessionRow
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, head_and_tail, one_line
from oldhand.ui import refs

PAGE = 100
_PREVIEW_CHARACTERS = 1_500
_PREVIEW_FILES = _WORDS_SEARCHED = 10


def listing(store: Store, limit: int, query: str) -> dict[str, object]:
    rows = store.figures.latest_sessions(limit + 1, query.split()[:_WORDS_SEARCHED])
    return {
        "sessions": [
            {**_summary(store, row), "told": len(store.injections.told(row.name))}
            for row in rows[:limit]
        ],
        "has_more": len(rows) > limit,
    }


def timeline(store: Store, name: str, start: int, *, only_injections: bool) -> dict[str, object]:
    """The page from event number `start` on; with 0, the latest."""
    figures = store.figures
    if (row := figures.session(name)) is None:
        raise OldhandError(f"no session is called {name!r}")
    deliveries = {delivery.number: delivery for delivery in figures.deliveries(name)}
    kept = figures.kept_events(name)
    numbers = sorted({*deliveries, *([] if only_injections else kept)})
    latest = max(len(numbers) - PAGE, 0)
    at = min(bisect.bisect_left(numbers, start), latest) if start else latest
    page = numbers[at : at + PAGE]
    passes = defaultdict(list)
    for trace in figures.traces(name, page):
        passes[trace.number].append(_pass(store, trace))
    return {
        **_summary(store, row),
        "erased": max(row.erased, row.events - len(kept)),
        "earlier": numbers[max(at - PAGE, 0)] if at else None,
        "later": numbers[at + PAGE] if at < latest else None,
        "entries": [
            {
                "number": number,
                "event": _preview(figures.event(name, number)),
                "passes": passes[number],
                "injection": _injection(store, deliveries.get(number)),
            }
            for number in page
        ],
    }


def _summary(store: Store, row: SessionRow) -> dict[str, object]:
    opening = one_line(store.figures.opening(row.name), 160)
    fields = {"name": row.name, "events": row.events, "began": row.began, "arm": row.arm}
    return {**fields, "opening": opening}


def _preview(event: dict[str, Any] | None) -> dict[str, object] | None:
    if event is None:
        return None
    long = (field for field in ("text", "command", "output") if field in event)
    short = event | {field: head_and_tail(event[field], _PREVIEW_CHARACTERS) for field in long}
    if "files" in event:
        short["files"] = event["files"][:_PREVIEW_FILES]
    return {**short, "is_cut": short != event}


def _pass(store: Store, trace: Trace) -> dict[str, object]:
    weighed = [{**m.model_dump(), "memory": refs.mention(store, m.key)} for m in trace.memories]
    return {**trace.model_dump(), "memories": weighed}


def _injection(store: Store, delivery: Delivery | None) -> dict[str, object] | None:
    if delivery is None:
        return None
    return {
        "text": delivery.text,
        "tokens": round(count_tokens(delivery.text)),
        "holds": delivery.holds,
        "notes": [{"memory": refs.mention(store, n.memory), "why": n.why} for n in delivery.notes],
    }
