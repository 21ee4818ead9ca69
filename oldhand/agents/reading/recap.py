"""Boil a session down to the facts that its later parts, and its summary, need."""

import re
from collections import Counter
from collections.abc import Iterable

from oldhand.agents.reading import areas
from oldhand.agents.reading.personal import without_personal
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Area, Recap
from oldhand.rules.loader import load
from oldhand.rules.reflection_schema import SummaryRule
from oldhand.text.terms import terms
from oldhand.text.trim import one_line

_MAX_ITEMS = 500
_MAX_REQUEST = 4_000
_FORM_TEXT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def recap(session: Session, *, for_team: bool = False) -> Recap:
    """What was known before this part of the session, with what the part adds."""
    earlier, rule = session.earlier, load(SummaryRule)
    asked = (_FORM_TEXT.sub("", e.text).strip() for e in session.new_events if e.kind == "task")
    cut = (text[:_MAX_REQUEST] for text in asked)
    said = list(filter(None, map(without_personal, cut) if for_team else cut))
    requests = [text for text in said if len(terms(text[:500], query=True)) >= rule.fewest_terms]
    endings = [e.kind for e in session.events if e.kind in ("task", "task_done", "task_failed")]
    runs = [act for act in session.acts if act.command.role == "run"]
    tests = [act for act in runs if "test" in act.command.purposes and not act.scratch]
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
        opening=earlier.opening or "".join(said[:1]),
        requests=(*earlier.requests, *requests)[: rule.items],
        read=_first(earlier.read, _files_read(session)),
        ran=dict(list((earlier.ran | ran).items())[:_MAX_ITEMS]),
        created=_first(earlier.created, sorted(session.created)),
        edited=_first((p for p in earlier.edited if not session.is_throwaway(p)), session.edited),
        used_scripts=earlier.used_scripts or any(act.scratch for act in session.acts),
        last_test_failed=tests[-1].step.failed if tests else earlier.last_test_failed,
        ending=endings[-1] if endings else earlier.ending,
    )


def _files_read(session: Session) -> Iterable[str]:
    looks = (a for a in session.acts if a.command.role == "look" and not a.step.failed)
    paths = (areas.relative(word, session.roots) for a in looks for word in a.command.words[1:])
    return (
        path
        for path in paths
        if areas.is_source(path) and path not in session.created and not re.search(r"[*:\s]", path)
    )


def _first(earlier: Iterable[str], later: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*earlier, *later]))[:_MAX_ITEMS]
