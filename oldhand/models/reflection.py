"""What a reflection run did."""

from dataclasses import dataclass

from oldhand.models.memory import Memory


@dataclass(frozen=True)
class Reflection:
    sessions: tuple[str, ...] = ()
    created: tuple[Memory, ...] = ()
    revised: tuple[Memory, ...] = ()
    retired: tuple[Memory, ...] = ()
    rules: tuple[str, ...] = ()
    """The names of the rules that a model was given."""
    problems: tuple[str, ...] = ()
    """Files that could not be read, and sessions that could not be reflected on."""
    proposed: tuple[str, ...] = ()
    """What was left for `oldhand review`."""
    held_back: tuple[str, ...] = ()
    """Memories that are no longer injected, each with the reason."""
    diff: str = ""
    """The changes to the files. Only a dry run has it."""
