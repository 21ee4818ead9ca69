"""The settings of the rules on what people say."""

from pydantic import BaseModel

from oldhand.models.memory import MemoryType
from oldhand.rules.schema import Cue, Rule, Words


class VoiceRule(Rule):
    name = "voice"

    document_characters: int
    document: Cue
    lead_in: Cue
    machine_line: Cue
    question: Cue
    once: Cue
    reason: Cue
    exception: Cue
    filler: Cue
    days: dict[int, Cue]
    weekdays: list[Words]


class Sign(BaseModel):
    weight: float
    forms: Cue
    type: MemoryType | None = None


class StatementRule(Rule):
    name = "statements"

    keep: float
    wait: float
    long_turn: int
    long_turn_weight: float
    per_turn: int
    characters: int
    fewest_terms: int
    signs: dict[str, Sign]
    continuation: Cue
    occasion: Cue
    workflow: Cue
    step: Cue
    fewest_steps: int


class DecisionRule(Rule):
    name = "decisions"

    keep: int
    asking_share: float
    characters: int
    why_characters: int
    shared_terms: int
    same_topic: float
    amended_topic: float
    amended_terms: int
    proposal: Cue
    correction: Cue
    norm: Cue
    grounds: Cue
    undecided: Cue
    acceptance: Cue
    request: Cue
    recap: Cue
    acknowledgement: Cue
    chatter: Cue
    aside: Cue
    amendment: Cue
    history: Cue


class PairRule(Rule):
    name = "pairs"

    related: float
    duplicate: float
    shared_share: float
    conflict: float
    sure: float
    same_word: float
    reworded: float
    parallel: float
    rival: float
    number_words: list[Words]
    plain_words: Words
    light_words: Words
    kinds: list[Words]
    verbs: Words
    prepositions: Words
    negation: Cue
    change: Cue
    order: Cue
    means: Cue
    scopes: list[list[Words]]
    alternatives: list[list[Words]]
