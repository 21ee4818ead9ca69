"""The settings that each rule file must carry. The files explain what they mean."""

import re
from typing import Annotated, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Words = Annotated[frozenset[str], BeforeValidator(lambda text: frozenset(text.split()))]
"""Written as one string, separated by white space."""

Cue = Annotated[
    re.Pattern[str],
    BeforeValidator(lambda forms: re.compile("|".join(f"(?:{f})" for f in forms), re.I | re.M)),
]
"""Written as a list of regular expressions, any of which may match, in any letter case."""


class Rule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    name: ClassVar[str]


class CommandRule(Rule):
    name = "commands"

    look: Words
    edit: Words
    files: Words
    environment: Words
    transparent: Words
    shells: Words
    interpreters: Words
    launchers: Words
    with_subcommands: Words
    purposes: dict[str, Words]
    setup_verbs: Words
    rewriting: Words
    asking_verbs: Words
    asking_flags: Words
    cosmetic_flags: Words
    cosmetic_in_tests: Words
    selecting_flags: Words
    bypassing_flags: Cue
    switches: Words
    test_file: Cue
    settings_file: Cue
    read_tools: Words
    edit_tools: Words


class Stack(BaseModel):
    programs: Words
    files: Words
    names: Cue
    hints: Cue | None = None


class StackRule(Rule):
    name = "stacks"

    stacks: dict[str, Stack]


class SymptomRule(Rule):
    name = "symptoms"

    prefix: Cue
    scaffolding: Cue
    verdict: Cue
    deeper: Cue
    aside: Cue
    obstacle: Cue
    alarm: Cue
    unavailable: Cue
    assertion: Cue
    comparing: Words
    progress: Cue
    ran_nothing: Cue


class RecallRule(Rule):
    name = "recall"

    window: int
    common_share: float
    usual_share: float
    notes_per_event: int
    tokens_ahead: int
    note_characters: int
    attention: dict[str, float]
    similar_note: float
    similar_with_words: float
    shared_words: int
    similar_task: float
    neighbour: float


class LessonRule(Rule):
    name = "lessons"

    look_ahead: int
    recurrences: int
    setup_steps: int
    symptoms_kept: int
    common_words: Words
    no_such_file: Cue
    nothing_done: Cue
    own_mistake: Cue
    explanation: Cue
    intention: Cue
    hedge: Cue


class SummaryRule(Rule):
    name = "summaries"

    fewest_terms: int
    request_characters: int
    outcome_characters: int
    items: int


class AnomalyRule(Rule):
    name = "anomalies"

    merge_same_fix: bool
