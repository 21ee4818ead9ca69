"""What checking the memories has found: which are held back, and which clash or repeat."""

import json
from collections.abc import Collection, Iterable
from typing import Literal

from oldhand.models.evidence import Relation
from oldhand.models.memory import Memory
from oldhand.store.database import Database
from oldhand.text.stems import stems

HoldKind = Literal["stale", "wrong", "superseded", "misdirected", "overtaken"]


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hold(self, memory: Memory, kind: HoldKind, why: str, terms: Collection[str] = ()) -> bool:
        """Keep it from being injected until its file changes. False if it was held already.

        A misdirected memory is held only where these `terms` are all that brings it up.
        """
        is_new = kind not in self.holds(memory)
        # A task summary is rewritten as its session goes on, and holds the old rule all the same.
        digest = None if memory.type == "task" else memory.digest
        row = (memory.key, kind, digest, why, json.dumps(sorted(terms)))
        self._database.execute(
            """INSERT INTO holds VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT (memory, kind) DO UPDATE SET digest = ?3, why = ?4, terms = ?5""",
            row,
        )
        return is_new

    def release(self, memory: str, kind: HoldKind) -> None:
        self._database.execute("DELETE FROM holds WHERE memory = ? AND kind = ?", (memory, kind))

    def held(self, kind: HoldKind) -> list[str]:
        query = "SELECT memory FROM holds WHERE kind = ?"
        return [memory for (memory,) in self._database.execute(query, (kind,))]

    def why_held(self, memory: Memory, occasion: str | None = None) -> str:
        """Empty if it may be injected on this occasion; with None, on any."""
        for kind, (why, terms) in self.holds(memory).items():
            if kind != "misdirected" or occasion is None:
                return why
            if shared_terms(memory, occasion) <= set(terms):
                return why
        return ""

    def unchecked(self, memories: Iterable[Memory]) -> list[Memory]:
        """Those that have changed since they were last compared with their neighbours."""
        query = "SELECT 1 FROM checks WHERE memory = ? AND digest = ?"
        return [
            m for m in memories if not self._database.execute(query, (m.key, m.digest)).fetchone()
        ]

    def mark_checked(self, memory: Memory, found: Iterable[tuple[Memory, Relation]]) -> None:
        self._database.execute("DELETE FROM relations WHERE one = ?", (memory.key,))
        self._database.executemany(
            """INSERT INTO relations VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (one, other) DO UPDATE SET digests = ?3, relation = ?4""",
            [
                (memory.key, other.key, memory.digest + other.digest, relation.model_dump_json())
                for other, relation in found
                if relation.kind != "distinct"
            ],
        )
        self._database.execute(
            """INSERT INTO checks VALUES (?1, ?2, '[]')
               ON CONFLICT (memory) DO UPDATE SET digest = ?2""",
            (memory.key, memory.digest),
        )

    def check_again(self) -> None:
        self._database.execute("UPDATE checks SET digest = ''")

    def relations(self) -> list[tuple[str, str, str, Relation]]:
        """Two keys, their digests as they were judged, and the verdict."""
        query = "SELECT one, other, digests, relation FROM relations ORDER BY rowid"
        rows = self._database.execute(query)
        return [(a, b, digests, Relation.model_validate_json(r)) for a, b, digests, r in rows]

    def found_in_conflict(self, one: Memory, other: Memory) -> bool:
        query = "SELECT relation FROM relations WHERE one = ? AND other = ? AND digests = ?"
        rows = (
            row
            for a, b in ((one, other), (other, one))
            for row in self._database.execute(query, (a.key, b.key, a.digest + b.digest))
        )
        return any(Relation.model_validate_json(found).kind == "conflict" for (found,) in rows)

    def citations_seen(self, memory: str) -> list[str]:
        query = "SELECT citations FROM checks WHERE memory = ?"
        [seen] = self._database.execute(query, (memory,)).fetchone() or ["[]"]
        return list(json.loads(seen))

    def note_citations(self, memory: str, present: Collection[str]) -> None:
        if new := set(present) - set(seen := self.citations_seen(memory)):
            self._database.execute(
                """INSERT INTO checks VALUES (?1, '', ?2)
                   ON CONFLICT (memory) DO UPDATE SET citations = ?2""",
                (memory, json.dumps([*seen, *sorted(new)])),
            )

    def erase(self, memory: str) -> None:
        self._database.execute("DELETE FROM relations WHERE ? IN (one, other)", (memory,))
        for table in ("holds", "checks"):
            self._database.execute(f"DELETE FROM {table} WHERE memory = ?", (memory,))

    def holds(self, memory: Memory) -> dict[HoldKind, tuple[str, list[str]]]:
        """Each with its reason and its terms."""
        query = "SELECT kind, digest, why, terms FROM holds WHERE memory = ? ORDER BY kind DESC"
        rows = self._database.execute(query, (memory.key,))
        return {
            kind: (why, json.loads(terms))
            for kind, digest, why, terms in rows
            if digest in (None, memory.digest)
        }


def shared_terms(memory: Memory, occasion: str) -> set[str]:
    own = " ".join([memory.name, memory.description, memory.use_case, *memory.keywords])
    return set(stems(occasion[:1_000])) & set(stems(f"{own} {memory.body[:2_000]}"))
