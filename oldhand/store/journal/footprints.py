"""The footprints of the latest sessions."""

from oldhand.models.footprint import Footprint
from oldhand.store.database import Database


class Footprints:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[str, Footprint] = {}

    def save(self, footprint: Footprint, keep: int) -> None:
        self._database.execute(
            """INSERT INTO footprints VALUES (?1, ?2)
               ON CONFLICT (session) DO UPDATE SET footprint = ?2""",
            (footprint.session, footprint.model_dump_json(exclude_defaults=True)),
        )
        self._database.execute(
            """DELETE FROM footprints WHERE rowid NOT IN
               (SELECT rowid FROM footprints ORDER BY rowid DESC LIMIT ?)""",
            (keep,),
        )

    def of(self, session: str) -> Footprint | None:
        query = "SELECT footprint FROM footprints WHERE session = ?"
        row = self._database.execute(query, (session,)).fetchone()
        return Footprint.model_validate_json(row[0]) if row else None

    def recent(self) -> list[Footprint]:
        """Oldest first. Only those that have changed since the last call are parsed."""
        rows = self._database.execute("SELECT footprint FROM footprints ORDER BY rowid").fetchall()
        known = self._parsed
        self._parsed = {
            text: known.get(text) or Footprint.model_validate_json(text) for (text,) in rows
        }
        return list(self._parsed.values())
