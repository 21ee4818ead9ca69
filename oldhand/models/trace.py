"""What the recall agent thought about one event, kept for `oldhand why`."""

from pydantic import BaseModel


class TracedMemory(BaseModel):
    key: str
    cue: str
    """The trigger or the tool that brought it up."""
    injected: bool
    why: str


class Trace(BaseModel):
    number: int
    kind: str
    about: str
    judge: str
    attention: list[str]
    short_circuited: list[str]
    """Attention that earned no search, each with the reason."""
    tools: list[str]
    memories: list[TracedMemory]
