"""The notes with which any new session opens, worked out before there is a session."""

import math
from collections.abc import Callable

from oldhand.agents.recall.judges.local_judge import LocalRecallJudge
from oldhand.agents.recall.judges.questions import Verdict
from oldhand.agents.recall.notes.selection import select
from oldhand.agents.recall.sources.cues import CueFinder
from oldhand.agents.recall.state import Focus, Loaded, Note, RecallContext, Weighed
from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings
from oldhand.store.store import Store


def opening_notes(
    store: Store, rules: RuleBook, settings: Settings
) -> Callable[[Loaded], list[Note]]:
    """They depend on what the client loads by itself, so the result is a function of that."""
    event, judge = Event(session="(opening)", kind="session_start"), LocalRecallJudge(store, rules)
    cues = CueFinder(store, rules).find(event, Focus(), priming=True, can_hold=False)
    weighed = [Weighed(c, Verdict(applies=True, why=c.cue)) for c in cues.candidates]

    def beside(loaded: Loaded) -> list[Note]:
        context = RecallContext(store, rules, settings, {}, judge, loaded, deadline=math.inf)
        return select(weighed, event, Focus(), context, cues.reserved)[1]

    return beside
