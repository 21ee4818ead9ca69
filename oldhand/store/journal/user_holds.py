"""The holds on `user` memories that count in all of a user's projects, kept in one small file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from oldhand.errors import OldhandError
from oldhand.store.disk import write_atomically


class UserHold(BaseModel):
    digests: list[str]
    why: str


class _Stored(BaseModel):
    format: Literal[1]
    holds: dict[str, UserHold]


class UserHolds:
    def __init__(self, file: Path) -> None:
        self.file = file

    def read(self) -> dict[str, UserHold]:
        """By key."""
        try:
            return _Stored.model_validate_json(self.file.read_bytes()).holds
        except FileNotFoundError:
            return {}
        except ValidationError:
            raise OldhandError(
                f"{self.file} is damaged or needs a newer oldhand; if removed, it is made anew"
            ) from None

    @contextmanager
    def changing(self) -> Iterator[dict[str, UserHold]]:
        with FileLock(self.file.with_suffix(".lock")):
            yield (holds := self.read())
            write_atomically(self.file, _Stored(format=1, holds=holds).model_dump_json().encode())
