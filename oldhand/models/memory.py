"""A memory, as read from its file."""

import hashlib
import re
from datetime import date, datetime
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, SerializationInfo, field_serializer

from oldhand.models.cues import Check, Cues
from oldhand.models.cues import Triggers as Triggers

MemoryType = Literal["user", "feedback", "project", "reference", "lesson", "skill", "task"]
MEMORY_TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
IMPORTED = "import-"
"""Begins the id of a memory that another tool wrote."""
IMPORTED_FROM = "imported from "

NoteType = Literal["user", "feedback", "project", "reference", "lesson", "skill"]
"""Those that a model may write: all but task summaries."""
FOR_ANOTHER_MACHINE = "for another machine"
"""As the context of a dump, it leaves out this machine's paths."""

_FIRST_PERSON = re.compile(r"(?<![\w./`-])(?:i|my)(?=[ '’])", re.I)
_MACHINE_PATH = re.compile(r"(?<![\w.:/>-])(?:~|/(?:home|Users|root|opt|usr|nix|mnt|var))/[\w./-]+")


class Memory(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    type: MemoryType
    description: str
    body: str
    keywords: tuple[str, ...] = ()
    use_case: str = ""
    """When it applies, in words."""
    topic: str = ""
    """Its place in the topic tree, such as `deploy/signing`."""
    triggers: Triggers = Triggers()
    always: bool | None = None
    """Whether every context opens with it. By default, those about the user do."""
    guard: bool = False
    """Hold a command that it is about, once."""
    check: Check | None = None
    """One that a person wrote or approved."""
    verbatim: bool = False
    """No model's brief, cues or check are used for it."""
    stacks: tuple[str, ...] = ()
    """The languages it is about; empty for all."""
    scope: str = ""
    """The folder it is about; empty for the whole project."""
    source: str = ""
    """Where it came from, in words."""
    updated: date | None = None
    """The day on which it was last known to hold."""
    until: date | None = None
    """The last day on which it holds."""
    id: str = ""
    """On learned and imported memories: ties the file to its evidence, wherever it moves."""
    file: Path | None = None
    """None if a team's server holds it."""
    cues: Cues | None = Field(default=None, exclude=True)
    """No part of its file, so in no dump."""

    def __hash__(self) -> int:
        """pydantic's own goes through every field and every cue, which a hook would feel."""
        return hash((self.name, self.body))

    @field_serializer("file", when_used="json")
    def _file(self, file: Path | None, info: SerializationInfo) -> Path | None:
        return None if info.context == FOR_ANOTHER_MACHINE else file

    @property
    def is_triggered(self) -> bool:
        """A learned lesson's triggers and record say when it applies; likeness does not."""
        return self.type == "lesson" and self.is_learned

    @property
    def called_by(self) -> Triggers:
        return self.triggers | self.cues.triggers if self.cues else self.triggers

    @property
    def is_foreseen(self) -> bool:
        """A model has said at which moments it matters."""
        return bool(self.cues and self.cues.moments)

    @property
    def checked_by(self) -> Check | None:
        return self.check or (self.cues.check if self.cues else None)

    @property
    def always_applies(self) -> bool:
        return self.type == "user" and not self.triggers if self.always is None else self.always

    @property
    def is_rule(self) -> bool:
        """It says how to work here."""
        is_said = self.type == "project" and self.source.startswith(("the user, ", "remembered "))
        return is_said or self.type in ("feedback", "user")

    @property
    def comes_unsought(self) -> bool:
        is_cued = self.is_triggered or self.triggers or self.cues or self.check
        return bool(is_cued or self.always_applies or self.is_rule)

    @property
    def is_personal(self) -> bool:
        """It is about the user, or is something that they said of themselves in one project."""
        is_said = self.is_learned and self.type in ("feedback", "project")
        return self.type == "user" or (is_said and bool(_FIRST_PERSON.search(self.description)))

    def body_with(self, old_description: str) -> str | None:
        """If the body opens with that, the body with today's description in its place."""
        rest = self.body.removeprefix(old_description.rstrip("."))
        if rest == self.body or rest[:1] not in ("", ".", "\n"):
            return None
        return self.description.rstrip(".") + rest if rest else self.description

    def has_ended(self, now: datetime | None = None) -> bool:
        return self.until is not None and self.until < (now.date() if now else date.today())

    @property
    def digest(self) -> str:
        """Changes with anything that the file says."""
        said = self.model_dump_json(exclude={"file"}, exclude_defaults=True)
        return hashlib.sha256(said.encode()).hexdigest()[:16]

    @property
    def wording(self) -> str:
        """Changes with the words that its cues were written for."""
        said = repr((self.description, self.body, self.use_case))
        return hashlib.sha256(said.encode()).hexdigest()[:16]

    @property
    def handles(self) -> set[str]:
        """What a person may call it."""
        file = self.file
        names = (self.name, str(file), file.name, file.stem) if file else (self.name,)
        return {name.casefold() for name in names}

    @property
    def is_learned(self) -> bool:
        return bool(self.id) and not self.is_imported

    @property
    def is_imported(self) -> bool:
        return self.id.startswith(IMPORTED)

    @property
    def origins(self) -> list[str]:
        """The files that it is a copy of: each a path in the project, or else a bare name."""
        is_copy = self.source.startswith(IMPORTED_FROM)
        return self.source.removeprefix(IMPORTED_FROM).split(", ") if is_copy else []

    @property
    def why_private(self) -> str:
        """Empty if it is fit for the team."""
        if self.type in ("user", "task"):
            return f"is a {self.type} memory, and those stay private"
        if self.is_personal:
            return "seems to be personal"
        path = _MACHINE_PATH.search(self.body) if self.type == "lesson" else None
        return f"seems to be about this machine ({path[0]})" if path else ""

    @property
    def key(self) -> str:
        """What the journal knows this memory by."""
        return self.id or f"{self.type}:{self.name}"
