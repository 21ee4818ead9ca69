"""Where the fleet's back ends are."""

import os
import re
from dataclasses import dataclass, field
from typing import Self

from oldhand.errors import OldhandError

DATABASE_URL, CHROMA_URL = "OLDHAND_DATABASE_URL", "OLDHAND_CHROMA_URL"


@dataclass(frozen=True)
class Addresses:
    database: str = field(repr=False)
    chroma: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls, *, needs_chroma: bool) -> Self:
        database, chroma = (os.environ.get(n, "").strip() for n in (DATABASE_URL, CHROMA_URL))
        if not re.match(r"postgres(ql)?://", database):
            raise OldhandError(f"set {DATABASE_URL}, as in postgresql://USER:PASSWORD@HOST/NAME")
        if (chroma or needs_chroma) and not re.fullmatch(r"https?://[^\s/?#@]+/?", chroma):
            raise OldhandError(f"set {CHROMA_URL}, as in http://HOST:8000")
        return cls(re.sub("^postgres:", "postgresql:", database), chroma.rstrip("/"))
