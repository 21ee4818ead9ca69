"""Boil a session down to the facts that its later parts, and its summary, need."""

import re
from collections import Counter
from collections.abc import Iterable

from oldhand.models.evidence import Area, Recap
from oldhand.rules.schemas.signals import SummaryRule
from oldhand.signals import areas
from oldhand.signals.exchanges import exchanges
from oldhand.signals.session import Session
from oldhand.text.terms import terms
from oldhand.text.trim import one_line

_MAX_ITEMS = 500


def recap(session: Session, *, for_team: bool = False) -> Recap:
    """What was known before this part of the session, with what the part adds."""
    earlier, rule = session.earlier, session.rules.summaries
    talk, taken_back = exchanges(session, for_team=for_team)
    said = [exchange.user for exchange in talk[len(earlier.exchanges) :] if exchange.user]
    requests = [text for text in earlier.requests if text not in taken_back]
    requests += [text for text in said if len(terms(text[:500], query=True)) >= rule.fewest_terms]
    opening = "" if earlier.opening in taken_back else earlier.opening
    endings = [e.kind for e in session.events if e.kind in ("task", "task_done", "task_failed")]
    runs = [act for act in session.acts if act.command.role == "run"]
    runs_in = Counter(act.step for act in runs)
    ran = {
        one_line(act.command.text, 90): act.step.failed and runs_in[act.step] == 1
        for act in runs
        if not act.scratch
    }
    steps = sum(e.kind in ("tool_result", "tool_failure") for e in session.new_events)
    area = earlier.area | session.area
    return Recap(
        events=session.last,
        steps=earlier.steps + steps,
        day=earlier.day or session.day,
        root=session.roots[1],
        area=Area(stacks=area.stacks, folders=frozenset(sorted(area.folders)[:_MAX_ITEMS])),
        opening=opening or "".join(said[:1]),
        requests=tuple(requests[: rule.items]),
        read=_first(earlier.read, _files_read(session)),
        ran=dict(list((earlier.ran | ran).items())[:_MAX_ITEMS]),
        created=_first(earlier.created, sorted(session.created)),
        edited=_first((p for p in earlier.edited if not session.is_throwaway(p)), session.edited),
        used_scripts=earlier.used_scripts or any(act.scratch for act in session.acts),
        last_test_failed=_last_test_failed(session),
        ending=endings[-1] if endings else earlier.ending,
        exchanges=tuple(talk[-rule.items :]),
        branch=next((e.branch for e in reversed(session.events) if e.branch), earlier.branch),
        ended=max([earlier.ended, *(e.time.timestamp() for e in session.events if e.time)]),
        is_committed=_is_committed(session),
        to_do=_to_do(session, rule),
        is_subagent=is_subagent(session),
    )


def is_subagent(session: Session) -> bool:
    return session.earlier.is_subagent or any(event.parent for event in session.events)


def _last_test_failed(session: Session) -> bool | None:
    """None if none ran, or a pass was followed by edits that it says nothing about."""
    failed = session.earlier.last_test_failed
    for act in session.acts:
        if act.command.role == "run" and "test" in act.command.purposes and not act.scratch:
            failed = act.step.failed
        elif not failed and not all(map(session.is_throwaway, act.command.writes)):
            failed = None
    return failed


def _is_committed(session: Session) -> bool:
    is_committed = session.earlier.is_committed
    for act in session.acts:
        if act.command.head[1:2] == ("commit",) and not act.step.failed:
            is_committed = True
        elif not all(map(session.is_throwaway, act.command.writes)):
            is_committed = False
    return is_committed


def _to_do(session: Session, rule: SummaryRule) -> tuple[str, ...]:
    """No event tells of a list that is all ticked off, so an answer ends it."""
    items = session.earlier.to_do
    for event in (e for e in session.new_events if e.kind in ("todo", "task_done")):
        lines = event.text.splitlines()[: rule.items] if event.kind == "todo" else ()
        items = tuple(one_line(line, 80) for line in lines if line and "[x]" not in line.lower())
    return items


def _files_read(session: Session) -> Iterable[str]:
    looks = (a for a in session.acts if a.command.role == "look" and not a.step.failed)
    paths = (areas.relative(word, session.roots) for a in looks for word in a.command.words[1:])
    return (
        path
        for path in paths
        if areas.is_source(path, session.rules)
        and path not in session.created
        and not re.search(r"[*:\s]", path)
    )


def _first(earlier: Iterable[str], later: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*earlier, *later]))[:_MAX_ITEMS]
