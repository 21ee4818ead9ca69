"""Who may use the server. Only a token's hash is stored; it is random, so a fast hash is enough."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from oldhand.errors import OldhandError
from oldhand.team.server import schema
from oldhand.team.server.postgres import Postgres
from oldhand.team.wire import TOKEN

Access = Literal["read", "write", "monitor"]
DEFAULT_RATE = 12_000


@dataclass(frozen=True)
class Token:
    id: str
    project: str | None
    access: Access
    label: str
    rate: int
    created: datetime
    revoked: datetime | None


@dataclass(frozen=True)
class Grant:
    token: str
    project: str | None
    access: Access
    wait: int
    """Seconds until its rate allows another request; usually 0."""


class Tokens:
    def __init__(self, postgres: Postgres) -> None:
        self._postgres, self._database = postgres, postgres.shared

    def create(
        self, project: str | None, access: Access, label: str = "", rate: int = DEFAULT_RATE
    ) -> tuple[str, str]:
        """Returns its id and the token itself. A project begins with its first token."""
        if project is not None:
            schema.create_project(self._postgres, project)
        identity, token = secrets.token_hex(4), f"oldhand_{project or ''}_{secrets.token_hex(24)}"
        row = (identity, _hash(token), project, access, label, rate)
        self._database.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", row)
        return identity, token

    def all(self) -> list[Token]:
        rows = self._database.execute(
            """SELECT id, project, access, label, rate, created, revoked FROM tokens
               ORDER BY project, created"""
        )
        return [Token(*row) for row in rows]

    def revoke(self, identity: str) -> None:
        query = "UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE id = ?"
        if not self._database.execute(query, (identity,)).rowcount:
            raise OldhandError("no token has that id; `oldhand token list` shows them")

    def admit(self, token: str) -> Grant | None:
        """Counts the request, on all replicas together. None for an unknown or revoked token."""
        if not TOKEN.fullmatch(token):
            return None
        row = self._database.execute(
            """WITH token AS (SELECT * FROM tokens WHERE hash = ? AND revoked IS NULL),
               counted AS (
                   INSERT INTO requests AS r SELECT id, date_trunc('minute', now()), 1 FROM token
                   ON CONFLICT (token) DO UPDATE SET minute = greatest(r.minute, excluded.minute),
                       count = CASE WHEN r.minute < excluded.minute THEN 1 ELSE r.count + 1 END
                   RETURNING count)
               SELECT id, project, access,
                      CASE WHEN count > rate THEN 60 - floor(extract(second FROM now()))::int
                      ELSE 0 END
               FROM token, counted""",
            (_hash(token),),
        ).fetchone()
        return Grant(*row) if row else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
