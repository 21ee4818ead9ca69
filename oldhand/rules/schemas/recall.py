"""The settings for what is told, and when."""

from pydantic import BaseModel

from oldhand.rules.schemas.base import Cue, Rule, Words


class RecallRule(Rule):
    window: int
    common_share: float
    patience: int
    patience_per_hit: int
    half_life: float
    rule_sessions: int
    rules_for_any_edit: int
    rule_share: float
    likely: float
    least_likely: float
    in_time_share: float
    usual_share: float
    neighbour: float
    tokens_ahead: int
    tokens_priming: int
    standing_rules: int
    standing_characters: int
    standing_half_life: float
    recurring_weight: float
    whole_characters: int
    note_characters: int
    learned_characters: int
    attention: dict[str, float]
    least_attention: float
    rounds: int
    local_seconds: float
    model_seconds: float
    model_tokens: int
    bar: float
    bar_without_embeddings: float
    near_miss: float
    sure_hit: float
    question: float
    cued: float
    cued_step: float
    effect: float
    age: float
    runner_up: float
    similar_task: float
    similar_task_asked_for: float
    looks_back: Cue
    asks_for_topic: Cue


class Act(BaseModel):
    words: Cue
    after: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    verbs: Words = frozenset()


class ActRule(Rule):
    acts: dict[str, Act]


class HandoverRule(Rule):
    sessions: int
    characters: int
    shared_branches: Words
    ticket: Cue
    asks: Cue
    left: Cue
