"""The settings that each rule file must carry. The files explain what they mean."""

import re
from typing import Annotated, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from oldhand.rules.files import Joined, Phrase

Words = Annotated[
    frozenset[str],
    BeforeValidator(
        lambda text: frozenset(
            text.split()
            if isinstance(text, str)
            else map(str, text if isinstance(text, list) else [text])
        )
    ),
]
"""Written as one string, separated by white space."""


def _as_pattern(forms: object) -> re.Pattern[str]:
    forms = forms.parts if isinstance(forms, Joined) else forms
    listed = forms if isinstance(forms, list) else [forms]
    if not all(isinstance(form, str | int | float) for form in listed):
        raise ValueError("each cue must be text; quote it")
    patterns = (_literally(f) if isinstance(f, Phrase) else str(f) for f in listed)
    try:
        return re.compile("|".join(f"(?:{p})" for p in patterns) or "(?!)", re.I | re.M)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None


def _literally(phrase: str) -> str:
    """As whole words, in languages that have spaces."""
    start, end = (r"\b" * (edge.isalnum() and edge.isascii()) for edge in (phrase[:1], phrase[-1:]))
    return f"{start}{re.escape(phrase)}{end}" if phrase else "(?!)"


Cue = Annotated[re.Pattern[str], BeforeValidator(_as_pattern)]
"""Written as a list of regular expressions, any of which may match, in any letter case."""


class Rule(BaseModel):
    """Equal only to itself, so that it can be a cache's key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    name: ClassVar[str]

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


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
    installing_verbs: Words
    starting_verbs: Words
    destructive: Words
    everyday_programs: Words
    task_runners: Words
    delegating_tools: Words
    rewriting: Words
    asking_verbs: Words
    asking_flags: Words
    cosmetic_flags: Words
    cosmetic_in_tests: Words
    selecting_flags: Words
    bypassing_flags: Cue
    switches: Words
    test_file: Cue
    read_tools: Words
    showing: Words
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
    sign_off: Cue
    verdict: Cue
    deeper: Cue
    aside: Cue
    obstacle: Cue
    alarm: Cue
    unavailable: Cue
    absent: Cue
    assertion: Cue
    comparing: Words
    progress: Cue
    ran_nothing: Cue


class RecallRule(Rule):
    name = "recall"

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
    name = "acts"

    acts: dict[str, Act]


class HandoverRule(Rule):
    name = "handover"

    sessions: int
    characters: int
    shared_branches: Words
    ticket: Cue
    asks: Cue
    left: Cue


class CitationRule(Rule):
    name = "citations"

    avoid: Cue
    moment: Cue
    do: Cue
    subject: Cue
    most_citers: int
    most_paths: int


class LessonRule(Rule):
    name = "lessons"

    look_ahead: int
    recurrences: int
    setup_steps: int
    longest_fix: int
    symptoms_kept: int
    nothing_done: Cue
    own_mistake: Cue


class RecurrenceRule(Rule):
    name = "recurrence"

    window: int
    sessions: int
    lately: int
    sessions_days_apart: int
    share: float
    refused_share: float
    quiet_tries: int


class AnomalyRule(Rule):
    name = "anomalies"

    merge_same_fix: bool
    neighbours: int
    near: float
    most_retired_at_once: int
    evidence_lead: int
