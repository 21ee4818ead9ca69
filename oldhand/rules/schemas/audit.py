"""The settings for checking memories against the repository."""

from pydantic import BaseModel

from oldhand.rules.schemas.base import Cue, Rule, Words


class Runner(BaseModel):
    call: Cue
    files: Cue
    definition: Cue


class StalenessRule(Rule):
    seconds: float
    commits: int
    branches: int
    renames: int
    file_bytes: int
    generated: Words
    not_code: Cue
    comment: Cue
    definition: Cue
    runners: dict[str, Runner]
    removed_before: Cue
    removed_after: Cue
    warned_before: Cue
    warned_after: Cue


class AuditRule(Rule):
    empty_words: Words
    fewest_terms: int
    undatable: Cue
    deadline: Cue
    deadline_after: Cue
    history: Cue
    lasting: Cue
    conversation: Cue
    derivable: Cue
    share: float
    renamed: float


class System(BaseModel):
    holds: str
    when: str
    address: Cue
    label: Cue | None = None


class SeedingRule(Rule):
    files: Cue
    most_files: int
    not_a_system: Cue
    systems: dict[str, System]
    commits: int
