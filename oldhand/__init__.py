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


_HOMES = {
    "BadEvent": "errors",
    "Event": "models.event",
    "Injection": "models.injection",
    "Memory": "models.memory",
    "Oldhand": "integrations.python",
    "OldhandError": "errors",
    "OldhandMiddleware": "integrations.langchain",  # not in `__all__`: it needs an extra
    "Reflection": "models.reflection",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `oldhand --help` does not wait for pydantic.
    if name not in _HOMES:
        raise AttributeError(f"module 'oldhand' has no attribute {name!r}")
    return getattr(importlib.import_module(f"oldhand.{_HOMES[name]}"), name)
