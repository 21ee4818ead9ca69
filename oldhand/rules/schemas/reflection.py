"""The settings for reflection: its budgets, its verdicts and its repairs."""

from oldhand.rules.schemas.base import Rule


class ReflectionRule(Rule):
    batch_tokens: int
    rounds: int
    corrections: int
    run_tokens: int
    sessions_tried: int
    cue_requests: int
    instruct_sessions: int
    instruct_share: float


class VerdictRule(Rule):
    hurt_sessions: int
    misdirected_sessions: int


class WorkflowRule(Rule):
    sessions: int
    fewest_steps: int
    most_steps: int


class AnomalyRule(Rule):
    merge_same_fix: bool
    neighbours: int
    near: float
    most_retired_at_once: int
    evidence_lead: int


class EvolutionRule(Rule):
    fewest_reactions: int
    lopsided: float
    fewest_verdicts: int
    bar_step: float
    replayed_sessions: int
