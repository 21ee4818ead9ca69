"""The settings of the rules on what people say."""

from oldhand.rules.schemas.base import Cue, Rule, Words


class PastedRule(Rule):
    name = "pasted"

    document_characters: int
    document: Cue
    lead_in: Cue
    machine_line: Cue


class DateRule(Rule):
    name = "dates"

    days: dict[int, Cue]
    weekdays: list[Words]


class StatementRule(Rule):
    name = "statements"

    lead_in_words: int
    characters: int


class PairRule(Rule):
    name = "pairs"

    same_words: float
