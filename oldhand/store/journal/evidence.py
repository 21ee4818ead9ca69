"""The evidence for each memory. It lives in a database so that use never rewrites a file."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Literal, get_args

from oldhand.models.evidence import BY_A_MODEL, Assessment, Effect, Finding, Outcome, Record, Saying
from oldhand.store.database import Database

Column = Literal["memory", "session"]

_AT_ONCE = 500


class Evidence:
    def __init__(self, database: Database, version: Callable[[], object]) -> None:
        """`version` changes whenever any process has changed the evidence."""
        self._database, self._version = database, version
        self._shares: tuple[object, dict[str, float]] = (None, {})

    def add(self, finding: Finding, memory: str | None) -> None:
        """With no memory, the finding waits out of sight until it recurs."""
        self._database.execute(
            """INSERT INTO findings VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (session, number) DO UPDATE SET memory = ?3, finding = ?4""",
            (finding.session, finding.events[0], memory, finding.model_dump_json()),
        )

    def findings(self, memory: str | None, limit: int = 200) -> list[Finding]:
        """The latest findings behind a memory, or the latest that are waiting; oldest first."""
        whose = "IS NULL" if memory is None else "= ?2"
        rows = self._database.execute(
            f"SELECT finding FROM findings WHERE memory {whose} ORDER BY rowid DESC LIMIT ?1",
            (limit,) if memory is None else (limit, memory),
        ).fetchall()
        return [Finding.model_validate_json(finding) for (finding,) in reversed(rows)]

    def lessons_with_fix(self, signature: str) -> list[str]:
        rows = self._database.execute(
            """SELECT DISTINCT memory FROM findings
               WHERE memory IS NOT NULL AND json_extract(finding, '$.fix.signature') = ?
               ORDER BY memory""",
            (signature,),
        )
        return [memory for (memory,) in rows]

    def move(self, source: str, target: str) -> None:
        """What the target has of its own from the same place stands."""
        self._database.execute("UPDATE findings SET memory = ? WHERE memory = ?", (target, source))
        places = {"outcomes": "session", "verdicts": "session", "sayings": "session, number"}
        for table, place in places.items():
            self._database.execute(
                f"""UPDATE {table} SET memory = ?1 WHERE memory = ?2
                    AND ({place}) NOT IN (SELECT {place} FROM {table} WHERE memory = ?1)""",
                (target, source),
            )

    def set_outcome(self, memory: str, session: str, outcome: Outcome, window: int) -> None:
        """Of the outcomes in a session's several parts, the most telling one stands."""
        query = "SELECT outcome FROM outcomes WHERE memory = ? AND session = ?"
        earlier = self._database.execute(query, (memory, session)).fetchone() or ()
        self._database.execute(
            """INSERT INTO outcomes VALUES (?1, ?2, ?3)
               ON CONFLICT (memory, session) DO UPDATE SET outcome = ?3""",
            (memory, session, min([outcome, *earlier], key=get_args(Outcome).index)),
        )
        record = self.record(memory, window)
        share = (record.hit + record.heeded) / record.sessions
        self._database.execute(
            "INSERT INTO shares VALUES (?1, ?2) ON CONFLICT (memory) DO UPDATE SET share = ?2",
            (memory, share),
        )

    def outcomes(self, memory: str, last: int) -> dict[str, Outcome]:
        """By session, oldest first."""
        query = "SELECT session, outcome FROM outcomes WHERE memory = ? ORDER BY rowid DESC LIMIT ?"
        return dict(self._database.execute(query, (memory, last)).fetchall()[::-1])

    def shares(self) -> dict[str, float]:
        """For each lesson, the share of recent sessions that met its trap.

        It is a new dictionary only after the evidence has changed.
        """
        if (version := self._version()) != self._shares[0]:
            self._shares = (version, dict(self._database.execute("SELECT * FROM shares")))
        return self._shares[1]

    def record(self, memory: str, last: int = -1) -> Record:
        counts = Counter(self.outcomes(memory, last).values())
        return Record(
            sessions=counts.total(),
            hit=counts["hit"],
            heeded=counts["heeded"],
            harmless=counts["harmless"],
        )

    def add_saying(self, memory: str, saying: Saying) -> None:
        """Plain code and a model may cite the same event. The signs of both are kept."""
        query = "SELECT saying FROM sayings WHERE memory = ? AND session = ? AND number = ?"
        for (stored,) in self._database.execute(query, (memory, saying.session, saying.events[0])):
            old = Saying.model_validate_json(stored)
            signs = tuple(dict.fromkeys((*old.signs, *saying.signs)))
            saying = saying.model_copy(update={"signs": signs, "quote": saying.quote or old.quote})
        row = (memory, saying.session, saying.events[0], saying.model_dump_json())
        self._database.execute(
            """INSERT INTO sayings VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (memory, session, number) DO UPDATE SET saying = ?4""",
            row,
        )

    def sayings(self, memory: str) -> list[Saying]:
        """Oldest first."""
        query = "SELECT saying FROM sayings WHERE memory = ? ORDER BY rowid"
        return [Saying.model_validate_json(s) for (s,) in self._database.execute(query, (memory,))]

    def is_a_models(self, memory: str) -> bool:
        """Whether a model has written or confirmed it. Plain code then leaves its words alone."""
        return any(BY_A_MODEL in saying.signs for saying in self.sayings(memory))

    def said_in(self, session: str) -> list[str]:
        query = "SELECT memory FROM sayings WHERE session = ? ORDER BY number"
        return list(
            dict.fromkeys(memory for (memory,) in self._database.execute(query, (session,)))
        )

    def said_only_at(self, turns: Saying) -> list[str]:
        """The memories that nothing but these events backs."""
        query = "SELECT DISTINCT memory FROM sayings WHERE session = ?"
        return [
            memory
            for (memory,) in self._database.execute(query, (turns.session,)).fetchall()
            if all(
                s.session == turns.session and set(s.events) <= set(turns.events)
                for s in self.sayings(memory)
            )
        ]

    def said_without_reaction(self) -> list[str]:
        query = "SELECT memory FROM sayings EXCEPT SELECT memory FROM reactions"
        return [memory for (memory,) in self._database.execute(query)]

    def backing(self, memory: str) -> int:
        """In how many sessions it was taught, or helped."""
        [(sessions,)] = self._database.execute(
            """SELECT count(*) FROM (
                   SELECT session FROM findings WHERE memory = ?1
                   UNION SELECT session FROM sayings WHERE memory = ?1
                   UNION SELECT session FROM verdicts WHERE memory = ?1 AND effect = 'helped'
               ) AS backers""",
            (memory,),
        )
        return int(sessions)

    def misses(self, by: Column, among: Collection[str]) -> set[tuple[str, str]]:
        """Each memory with each session that had to say it, or that hit or broke it.

        A model also cites a session for a mere detail, which is no miss.
        """
        conditions = {
            "sayings": f"""instr(saying, '"signs":["{BY_A_MODEL}"]') = 0""",
            "outcomes": "outcome = 'hit'",
            "conduct": "broken = 1",
        }
        return self._pairs(conditions, by, among)

    def needs(self, by: Column, among: Collection[str]) -> set[tuple[str, str]]:
        """The misses, with all the sessions that a memory cites or has helped."""
        conditions = {
            "sayings": "TRUE",
            "outcomes": "outcome IN ('hit', 'heeded')",
            "conduct": "broken = 1",
            "verdicts": "effect = 'helped'",
        }
        return self._pairs(conditions, by, among)

    def _pairs(
        self, conditions: dict[str, str], by: Column, among: Collection[str]
    ) -> set[tuple[str, str]]:
        """Only of these memories or sessions, so that the cost does not grow with the rest."""
        found, names = set[tuple[str, str]](), list(among)
        for some in (names[at : at + _AT_ONCE] for at in range(0, len(names), _AT_ONCE)):
            marks = ", ".join(f"?{place + 1}" for place in range(len(some)))
            query = " UNION ".join(
                f"SELECT memory, session FROM {table} WHERE {condition} AND {by} IN ({marks})"
                for table, condition in conditions.items()
            )
            found.update(map(tuple, self._database.execute(query, some)))
        return found

    def add_assessment(self, memory: str, found: Assessment) -> None:
        """That a later part of the session did not use it undoes no verdict on an earlier part."""
        self._database.execute(
            """INSERT INTO verdicts VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT (memory, session) DO UPDATE SET effect = ?3, verdict = ?4
               WHERE ?3 != 'unused'""",
            (memory, found.session, found.effect, found.model_dump_json(), time.time()),
        )

    def assessments(self, memory: str, limit: int = 20) -> list[Assessment]:
        """Newest first."""
        query = "SELECT verdict FROM verdicts WHERE memory = ? ORDER BY rowid DESC LIMIT ?"
        rows = self._database.execute(query, (memory, limit))
        return [Assessment.model_validate_json(verdict) for (verdict,) in rows]

    def effects(self, since: float, limit: int = 100) -> list[tuple[str, str]]:
        query = "SELECT memory, effect FROM verdicts WHERE time > ? ORDER BY rowid DESC LIMIT ?"
        return self._database.execute(query, (since, limit)).fetchall()

    def effect(self, memory: str, last: int = 20) -> Effect:
        rows = self._database.execute(
            "SELECT effect FROM verdicts WHERE memory = ? ORDER BY rowid DESC LIMIT ?",
            (memory, last),
        )
        return Effect(**Counter(effect for (effect,) in rows))

    def add_noise(self, lines: Iterable[str]) -> None:
        """Alarming lines that a good run printed."""
        rows = [(_digest(line),) for line in lines]
        self._database.executemany("INSERT INTO noise VALUES (?) ON CONFLICT DO NOTHING", rows)

    def is_noise(self, line: str) -> bool:
        query = "SELECT 1 FROM noise WHERE line = ?"
        return bool(self._database.execute(query, (_digest(line),)).fetchone())

    def erase(self, memory: str, marks: Iterable[str]) -> None:
        """Only digests of the marks stay, so that the same thing is not learned again."""
        for table in ("findings", "outcomes", "verdicts", "sayings", "shares"):
            self._database.execute(f"DELETE FROM {table} WHERE memory = ?", (memory,))
        self.rule_out(marks)

    def rule_out(self, marks: Iterable[str]) -> None:
        rows = [(_digest(mark),) for mark in marks]
        self._database.executemany("INSERT INTO forgotten VALUES (?) ON CONFLICT DO NOTHING", rows)

    def was_forgotten(self, mark: str) -> bool:
        query = "SELECT 1 FROM forgotten WHERE mark = ?"
        return bool(self._database.execute(query, (_digest(mark),)).fetchone())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
