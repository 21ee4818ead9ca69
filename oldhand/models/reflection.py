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
    """The names of the rule files that were loaded."""
    problems: tuple[str, ...] = ()
    """Files that could not be read, and sessions that could not be reflected on."""
