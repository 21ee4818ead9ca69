from typing import Literal

from pydantic import BaseModel, Field

from oldhand.llm.model import connect
from oldhand.settings import Settings


class Lesson(BaseModel):
    title: str = Field(description="A few words")
    kind: Literal["trap", "rule"] = "trap"


class Lessons(BaseModel):
    """Every field has a default, so a careless parser would read junk as "no lessons"."""

    lessons: list[Lesson] = []


GOOD = {"lessons": [{"title": "Use tox", "kind": "rule"}]}


def ask(material="a session", purpose="extract", **options):
    model = connect(Settings.from_environment())
    return model.ask("Find lessons.", material, Lessons, purpose=purpose, **options).model_dump()
