"""When the local judge is unsure enough for a model to be worth its tokens."""

import time
from collections.abc import Sequence

from oldhand.agents.recall.judges.applicability import bar_for
from oldhand.agents.recall.judges.questions import Candidate, Situation, Verdict
from oldhand.agents.recall.notes.selection import select
from oldhand.agents.recall.state import Doubt, Focus, RecallContext, Weighed
from oldhand.rules.schemas.recall import RecallRule

_NEARER = 0.05
"""By how much a memory that the model passed over must gain to be put to it again."""
_USUAL_REQUEST_TOKENS = 1_400
_SHORTLIST = 5


def find_doubt(
    weighed: Sequence[Weighed], situation: Situation, focus: Focus, context: RecallContext
) -> Doubt | None:
    """The best fit is a near miss, or barely over the bar, and nothing surer has come."""
    rule, left = context.rules.recall, tokens_left(focus, context)
    if left < _USUAL_REQUEST_TOKENS or time.time() < focus.asking_until:
        return None
    margin_of = context.judge.applicability.margin
    margins: dict[str, tuple[float, Candidate]] = {}
    for candidate, verdict in weighed:
        margin = margin_of(candidate, situation) if candidate.search else None
        if verdict.applies and _is_sure(candidate, margin, rule):
            return None
        if margin is not None and not candidate.is_known:
            earlier = margins.get(candidate.memory.key)
            if not earlier or margin > earlier[0]:
                margins[candidate.memory.key] = margin, candidate
    best = sorted(margins.values(), key=lambda pair: -pair[0])[:_SHORTLIST]
    passed = {c.memory.key for c, verdict in weighed if verdict.applies and c.search}
    # As the tokens run low, they are kept for the closest calls.
    reach = rule.near_miss * left / _allowed(context)

    def is_close(margin: float, candidate: Candidate) -> bool:
        before = focus.passed_over.get(candidate.memory.key, -1)
        is_near = max(-reach * bar_for(candidate, rule), before + _NEARER) <= margin < 0
        wanted = [Weighed(candidate, Verdict(applies=True, why=""))]
        return (is_near or candidate.memory.key in passed) and bool(
            select(wanted, situation.event, focus, context)[1]
        )

    if not any(is_close(*pair) for pair in best):
        return None
    return Doubt(
        shortlist=[candidate for _, candidate in best],
        margins={candidate.memory.key: margin for margin, candidate in best},
        local=[one for one in weighed if one.candidate.search],
    )


def tokens_left(focus: Focus, context: RecallContext) -> int:
    """A subagent spends its parent's."""
    payer = Focus.of(focus.parent, context.store.journal) if focus.parent else focus
    return _allowed(context) - payer.model_spent


def _allowed(context: RecallContext) -> int:
    return context.settings.model.recall_tokens if context.settings.model else 0


def _is_sure(candidate: Candidate, margin: float | None, rule: RecallRule) -> bool:
    if not candidate.search:
        return candidate.cue == "error"
    is_asked_for = candidate.search.tool in ("direct", "topics") or margin is None
    return (
        is_asked_for
        or candidate.is_known
        or (margin or 0) >= rule.sure_hit * bar_for(candidate, rule)
    )
