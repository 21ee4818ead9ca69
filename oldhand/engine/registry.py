"""Operations by name, with typed arguments, so that another process can ask for one."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, TypeAdapter, create_model

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    """A function of a project's `Store` or `Engine` that a connected machine may ask for."""

    function: Callable[..., Any]
    writes: bool

    @functools.cached_property
    def subject(self) -> type:
        subject: type = next(iter(self._hints.values()))
        return subject

    @functools.cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self._hints[name], ... if given.default is given.empty else given.default)
            for name, given in list(inspect.signature(self.function).parameters.items())[1:]
        }
        return create_model(self.function.__name__, **fields)

    @functools.cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._hints["return"])

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)


OPERATIONS: dict[str, Operation] = {}


def operation(*, writes: bool = False) -> Callable[[F], F]:
    """Its name and its signature are then part of the team's protocol: only add to them."""

    def register(function: F) -> F:
        assert function.__name__ not in OPERATIONS
        OPERATIONS[function.__name__] = Operation(function, writes)
        return function

    return register
