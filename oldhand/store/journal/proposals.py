"""Changes that wait for the user, and how the user has reacted to what was learned."""

import hashlib
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from oldhand.models.review import Proposal, State
from oldhand.store.database import Database


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, proposal: Proposal) -> bool:
        """False if the same was proposed before, whatever became of it."""
        row = (time.time(), proposal.state, _mark(proposal), proposal.model_dump_json())
        query = """INSERT INTO proposals (time, state, mark, proposal) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO NOTHING"""
        return bool(self._database.execute(query, row).rowcount)

    def was_made(self, proposal: Proposal) -> bool:
        return self.like(proposal) is not None

    def like(self, proposal: Proposal) -> Proposal | None:
        """The same one, as it was proposed before."""
        return next(iter(self._select("mark = ?", _mark(proposal))), None)

    def in_state(self, state: State, limit: int = -1) -> list[Proposal]:
        """Newest first."""
        return self._select("state = ? ORDER BY id DESC LIMIT ?", state, limit)

    def get(self, number: int) -> Proposal | None:
        return next(iter(self._select("id = ?", number)), None)

    def settle(self, proposal: Proposal, state: State) -> None:
        self._database.execute("UPDATE proposals SET state = ? WHERE id = ?", (state, proposal.id))

    def note_lifted(self, proposal: Proposal, lifted: list[tuple[str, str, str]]) -> None:
        made = self._as_made(proposal.id).model_copy(update={"lifted": lifted})
        query = "UPDATE proposals SET proposal = ? WHERE id = ?"
        self._database.execute(query, (made.model_dump_json(), proposal.id))

    def reopen(self, proposal: Proposal) -> None:
        """As it was made: open, or waiting. What the decision said of the user's taste goes."""
        self.settle(proposal, self._as_made(proposal.id).state)
        keys = [(step.memory.key,) for step in proposal.steps if step.memory]
        self._database.executemany("DELETE FROM reactions WHERE memory = ?", keys)

    def last_open(self) -> int:
        query = "SELECT max(id) FROM proposals WHERE state = 'open'"
        return int(self._database.execute(query).fetchone()[0] or 0)

    def last_on_rule(self, name: str) -> float:
        """When a change to this rule was last proposed; 0 if never."""
        query = """SELECT max(time) FROM proposals WHERE json_extract(proposal, '$.kind') = 'rule'
                   AND json_extract(proposal, '$.steps[0].target') = ?"""
        return float(self._database.execute(query, (name,)).fetchone()[0] or 0)

    def about(self, memory: str) -> list[Proposal]:
        return self._select("instr(proposal, ?) > 0", json.dumps(memory, ensure_ascii=False))

    def withdraw(self, proposal: Proposal) -> None:
        """It may then be made again."""
        self._database.execute("DELETE FROM proposals WHERE id = ?", (proposal.id,))

    def erase(self, memory: str) -> None:
        for proposal in self.about(memory):
            self.withdraw(proposal)

    def react(self, memory: str, signs: Sequence[str], liked: bool, example: str = "") -> None:
        row = (memory, "".join(signs[:1]), liked, example, time.time())
        self._database.execute(
            """INSERT INTO reactions VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (memory)
               DO UPDATE SET sign = ?2, liked = ?3, example = ?4, time = ?5""",
            row,
        )

    def reactions(self, since: float) -> list[tuple[str, bool, str]]:
        """The sign that produced each memory, whether it was liked, and an example for a model."""
        rows = self._database.execute(
            "SELECT sign, liked, example FROM reactions WHERE time > ? ORDER BY time", (since,)
        )
        return [(sign, bool(liked), example) for sign, liked, example in rows]

    def _as_made(self, number: int) -> Proposal:
        [(text,)] = self._database.execute("SELECT proposal FROM proposals WHERE id = ?", (number,))
        return Proposal.model_validate_json(text)

    def _select(self, condition: str, *values: object) -> list[Proposal]:
        query = f"SELECT id, time, state, proposal FROM proposals WHERE {condition}"
        return [
            Proposal.model_validate_json(text).model_copy(
                update={"id": number, "state": state, "time": datetime.fromtimestamp(made, UTC)}
            )
            for number, made, state, text in self._database.execute(query, values)
        ]


def _mark(proposal: Proposal) -> str:
    """The same targets in the same state, or the same new text."""
    steps = [
        (s.action, s.target, s.digest, s.into, s.text, s.memory.id if s.memory else "")
        for s in proposal.steps
    ]
    return hashlib.sha256(repr((proposal.kind, steps)).encode()).hexdigest()[:24]
