"""The settings of the rules on summaries, verdicts, workflows and self-correction."""

from oldhand.rules.schemas.base import Cue, Rule


class ReflectionRule(Rule):
    name = "reflecting"

    batch_tokens: int
    rounds: int
    corrections: int
    run_tokens: int
    sessions_tried: int
    cue_requests: int
    instruct_sessions: int
    instruct_share: float


class SummaryRule(Rule):
    name = "summaries"

    fewest_terms: int
    request_characters: int
    outcome_characters: int
    turn_characters: int
    items: int
    personal: Cue


class VerdictRule(Rule):
    name = "verdicts"

    hurt_sessions: int
    misdirected_sessions: int


class WorkflowRule(Rule):
    name = "workflows"

    sessions: int
    fewest_steps: int
    most_steps: int


class EvolutionRule(Rule):
    name = "evolution"

    fewest_reactions: int
    lopsided: float
    fewest_verdicts: int
    bar_step: float
    replayed_sessions: int
