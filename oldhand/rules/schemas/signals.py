"""The settings for reading commands, failures and what people say."""

from pydantic import BaseModel

from oldhand.rules.schemas.base import Cue, Rule, Words


class CommandRule(Rule):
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
    stacks: dict[str, Stack]


class SymptomRule(Rule):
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


class CitationRule(Rule):
    avoid: Cue
    moment: Cue
    do: Cue
    subject: Cue
    most_citers: int
    most_paths: int


class LessonRule(Rule):
    look_ahead: int
    recurrences: int
    setup_steps: int
    longest_fix: int
    symptoms_kept: int
    nothing_done: Cue
    own_mistake: Cue


class RecurrenceRule(Rule):
    window: int
    sessions: int
    lately: int
    sessions_days_apart: int
    share: float
    refused_share: float
    quiet_tries: int


class PastedRule(Rule):
    document_characters: int
    document: Cue
    lead_in: Cue
    machine_line: Cue


class DateRule(Rule):
    days: dict[int, Cue]
    weekdays: list[Words]


class StatementRule(Rule):
    lead_in_words: int
    characters: int


class PairRule(Rule):
    same_words: float


class SummaryRule(Rule):
    fewest_terms: int
    request_characters: int
    outcome_characters: int
    turn_characters: int
    items: int
    personal: Cue
