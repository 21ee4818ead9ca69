"""Memory for coding agents that needs no asking.

The names below are the whole public interface; every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oldhand.errors import BadEvent, OldhandError
    from oldhand.integrations.langchain import OldhandMiddleware as OldhandMiddleware
    from oldhand.integrations.python import Oldhand
    from oldhand.models.event import Event
    from oldhand.models.injection import Injection
    from oldhand.models.memory import Memory
    from oldhand.models.reflection import Reflection

__all__ = ["BadEvent", "Event", "Injection", "Memory", "Oldhand", "OldhandError", "Reflection"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `oldhand --help` does not wait for pydantic.
    if name == "OldhandMiddleware":  # not in `__all__`, since it needs the `langchain` extra
        return importlib.import_module("oldhand.integrations.langchain").OldhandMiddleware
    if name not in __all__:
        raise AttributeError(f"module 'oldhand' has no attribute {name!r}")
    return getattr(importlib.import_module("oldhand.integrations.python"), name)
