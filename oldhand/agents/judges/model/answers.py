"""The forms that a model fills in when it reflects. Flat, for servers with simple grammars."""

from typing import Literal

from pydantic import BaseModel, Field

from oldhand.models.evidence import Assessment, Relation
from oldhand.models.memory import Triggers
from oldhand.text.trim import one_line, shorten
from oldhand.tools.recall import Depth


class Proposed(BaseModel):
    action: Literal["create", "confirm", "replace", "retire"]
    number: int = Field(description="Of the stored memory; 0 to create one")
    event: int
    quote: str = Field(description="Copied exactly from that event")
    type: Literal["user", "feedback", "project", "reference", "skill", "lesson"]
    description: str = Field(description="One line that states it")
    statement: str = Field(description="The whole rule, fact or steps")
    why: str
    how_to_apply: str
    use_case: str
    keywords: list[str]
    sure: bool

    @property
    def body(self) -> str:
        notes = {"Why": self.why, "How to apply": self.how_to_apply}
        glosses = [f"**{label}:** {one_line(text, 400)}" for label, text in notes.items() if text]
        return "\n\n".join([shorten(self.statement.strip(), 2_000), *glosses])

    @property
    def triggers(self) -> Triggers:
        return Triggers(errors=(one_line(self.quote, 180),) if self.type == "lesson" else ())


class LookUp(BaseModel):
    tool: Depth
    query: str


class Judged(BaseModel):
    number: int = Field(description="Of a memory that the agent was told")
    why: str
    effect: Literal["helped", "hurt", "unused", "cannot tell"]
    fault: Literal["none", "content", "use case"]
    better_description: str = Field(description="This and the next three: empty unless at fault")
    better_statement: str
    better_use_case: str
    better_keywords: list[str]

    def as_assessment(self) -> Assessment | None:
        if self.effect == "cannot tell":
            return None
        revision = {
            "description": one_line(self.better_description, 150),
            "body": shorten(self.better_statement.strip(), 2_000) * (self.fault == "content"),
            "use_case": one_line(self.better_use_case, 400),
            "keywords": tuple(one_line(word, 60) for word in self.better_keywords[:10]),
        }
        return Assessment(
            effect=self.effect,
            fault="none" if self.effect == "helped" else self.fault,
            why=one_line(self.why, 200),
            revision={field: value for field, value in revision.items() if value},
        )


class Proposals(BaseModel):
    proposals: list[Proposed]
    look_up: list[LookUp]


class Reading(Proposals):
    verdicts: list[Judged]


class Related(BaseModel):
    number: int
    why: str
    relation: Literal["duplicate", "conflict", "distinct"]
    sure: bool

    def as_relation(self) -> Relation:
        return Relation(kind=self.relation, why=one_line(self.why, 200), sure=self.sure)


class Relations(BaseModel):
    others: list[Related]
