"""What checking the memories has found: which are held back, and which clash or repeat."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from oldhand.models.evidence import Binding, Relation
from oldhand.models.memory import Memory
from oldhand.store.database import Database
from oldhand.store.journal.user_holds import UserHold, UserHolds
from oldhand.text.stems import stems

HoldKind = Literal["stale", "wrong", "superseded", "misdirected", "overtaken", "unproven"]
"""An unproven memory stays held in each wording that oldhand gives it. If it is about the user, it
is held in all their projects."""

_BY_MODEL = "seen by a model:"


class Ledger:
    def __init__(self, database: Database, user_holds: UserHolds) -> None:
        self._database, self.user_holds = database, user_holds

    def hold(self, memory: Memory, kind: HoldKind, why: str, terms: Collection[str] = ()) -> bool:
        """Keep it from being injected until its file changes. False if it was held already.

        A misdirected memory is held only where these `terms` are all that brings it up.
        """
        is_new = kind not in self.holds(memory)
        if kind == "unproven" and memory.type == "user":
            with self.user_holds.changing() as holds:
                holds[memory.key] = UserHold(digests=[memory.digest], why=why)
            return is_new
        # A task summary is rewritten as its session goes on, and holds the old rule all the same.
        digest = None if memory.type == "task" else memory.digest
        row = (memory.key, kind, digest, why, json.dumps(sorted(terms)))
        self._database.execute(
            """INSERT INTO holds VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT (memory, kind) DO UPDATE SET digest = ?3, why = ?4, terms = ?5""",
            row,
        )
        return is_new

    def follow_revision(self, old: Memory, new: Memory) -> None:
        """Rewording proves nothing. The old wording stays held too, for `undo`."""
        if "unproven" not in self.holds(old):
            return
        if old.type == "user":
            with self.user_holds.changing() as holds:
                if old.key in holds:
                    holds[old.key].digests.append(new.digest)
        else:
            query = "UPDATE holds SET digest = digest || ? WHERE memory = ? AND kind = 'unproven'"
            self._database.execute(query, (f" {new.digest}", old.key))

    def release(self, memory: str, kind: HoldKind) -> None:
        if kind == "unproven" and memory in self.user_holds.read():
            with self.user_holds.changing() as holds:
                holds.pop(memory, None)
        self._database.execute("DELETE FROM holds WHERE memory = ? AND kind = ?", (memory, kind))

    def held(self, kind: HoldKind) -> list[str]:
        query = "SELECT memory FROM holds WHERE kind = ?"
        here = [memory for (memory,) in self._database.execute(query, (kind,))]
        return [*here, *self.user_holds.read()] if kind == "unproven" else here

    def why_held(self, memory: Memory, occasion: str | None = None) -> str:
        """Empty if it may be injected on this occasion; with None, on any."""
        for kind, (why, terms) in self.holds(memory).items():
            if kind != "misdirected" or occasion is None:
                return why
            if shared_terms(memory, occasion) <= set(terms):
                return why
        return ""

    def why_doubted(self, memory: Memory) -> str:
        """Empty if it stands, even though it may have come up at the wrong moments."""
        held = self.holds(memory).items()
        return next((why for kind, (why, _) in held if kind != "misdirected"), "")

    def unchecked(self, memories: Iterable[Memory]) -> list[Memory]:
        """Those that have changed since they were last compared with their neighbours."""
        query = "SELECT 1 FROM checks WHERE memory = ? AND digest = ?"
        return [
            m for m in memories if not self._database.execute(query, (m.key, m.digest)).fetchone()
        ]

    def mark_checked(self, memory: Memory, found: Iterable[tuple[Memory, Relation]]) -> None:
        """By plain code. What a model found stands for as long as neither memory changes."""
        query = "DELETE FROM relations WHERE one = ? AND instr(relation, ?) = 0"
        self._database.execute(query, (memory.key, '"by_model":true'))
        for other, relation in found:
            if relation.kind != "distinct" and not self.was_compared(memory, other):
                self.relate(memory, other, relation)
        self._mark(memory.key, memory.digest)

    def relate(self, memory: Memory, other: Memory, relation: Relation) -> None:
        self._database.execute(
            "DELETE FROM relations WHERE one = ? AND other = ?", (other.key, memory.key)
        )
        self._database.execute(
            """INSERT INTO relations VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (one, other) DO UPDATE SET digests = ?3, relation = ?4""",
            (memory.key, other.key, memory.digest + other.digest, relation.model_dump_json()),
        )

    def mark_seen_by_model(self, memory: Memory, instructions: Mapping[str, str]) -> None:
        self._mark(_BY_MODEL + memory.key, memory.digest + _digest_of(instructions))

    def unseen_by_model(
        self, memories: Iterable[Memory], instructions: Mapping[str, str]
    ) -> list[Memory]:
        """As they are now, beside the instruction files as they are."""
        beside = _digest_of(instructions)
        return [memory for memory in memories if self._seen(memory) != memory.digest + beside]

    def was_compared(self, one: Memory, other: Memory) -> bool:
        """Whether a model has seen both as they are now."""
        return all(self._seen(memory).startswith(memory.digest) for memory in (one, other))

    def _seen(self, memory: Memory) -> str:
        query = "SELECT digest FROM checks WHERE memory = ?"
        [digest] = self._database.execute(query, (_BY_MODEL + memory.key,)).fetchone() or [""]
        return str(digest)

    def _mark(self, key: str, digest: str) -> None:
        self._database.execute(
            """INSERT INTO checks VALUES (?1, ?2, '[]')
               ON CONFLICT (memory) DO UPDATE SET digest = ?2""",
            (key, digest),
        )

    def check_again(self) -> None:
        self._database.execute("UPDATE checks SET digest = ''")

    def relations(self) -> list[tuple[str, str, str, Relation]]:
        """Two keys, their digests as they were judged, and the verdict."""
        query = "SELECT one, other, digests, relation FROM relations ORDER BY rowid"
        rows = self._database.execute(query)
        return [(a, b, digests, Relation.model_validate_json(r)) for a, b, digests, r in rows]

    def found_in_conflict(self, one: Memory, other: Memory) -> bool:
        query = "SELECT digests, relation FROM relations WHERE one = ? AND other = ?"
        return any(
            digests == a.digest + b.digest and Relation.model_validate_json(said).kind == "conflict"
            for a, b in ((one, other), (other, one))
            for digests, said in self._database.execute(query, (a.key, b.key))
        )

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

    def bindings(self, memory: str) -> list[Binding]:
        query = "SELECT citation, file, word FROM bindings WHERE memory = ?"
        return [Binding(*row) for row in self._database.execute(query, (memory,))]

    def bind(self, memory: str, bindings: Sequence[Binding]) -> None:
        """It is told only in a checkout that has all of these."""
        if set(bindings) != set(self.bindings(memory)):
            self._database.execute("DELETE FROM bindings WHERE memory = ?", (memory,))
            rows = [(memory, *binding) for binding in bindings]
            self._database.executemany("INSERT INTO bindings VALUES (?, ?, ?, ?)", rows)

    def erase(self, memory: str) -> None:
        self.release(memory, "unproven")
        self._database.execute("DELETE FROM relations WHERE ? IN (one, other)", (memory,))
        for table in ("holds", "checks", "bindings"):
            self._database.execute(f"DELETE FROM {table} WHERE memory = ?", (memory,))
        self._database.execute("DELETE FROM checks WHERE memory = ?", (_BY_MODEL + memory,))

    def holds(self, memory: Memory) -> dict[HoldKind, tuple[str, list[str]]]:
        """Each with its reason and its terms."""
        query = "SELECT kind, digest, why, terms FROM holds WHERE memory = ? ORDER BY kind DESC"
        rows = self._database.execute(query, (memory.key,))
        found: dict[HoldKind, tuple[str, list[str]]] = {
            kind: (why, json.loads(terms))
            for kind, digest, why, terms in rows
            if digest is None or memory.digest in digest.split()
        }
        shared = self.user_holds.read().get(memory.key) if memory.type == "user" else None
        if shared and memory.digest in shared.digests:
            found["unproven"] = (shared.why, [])
        return found


def _digest_of(instructions: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(instructions.items())).encode()).hexdigest()[:12]


def shared_terms(memory: Memory, occasion: str) -> set[str]:
    own = " ".join([memory.name, memory.description, memory.use_case, *memory.keywords])
    return set(stems(occasion[:1_000])) & set(stems(f"{own} {memory.body[:2_000]}"))
