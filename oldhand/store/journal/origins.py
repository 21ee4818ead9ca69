"""Where on this machine each session ran, and so which team's server it may go to."""

from cachetools import LRUCache

from oldhand.store.database import Database
from oldhand.store.project import Project

_LOCAL = "local"
"""In place of a checkout's label. No connection has it."""


class Origins:
    """A session of the first release has no row, and counts as the first checkout's."""

    def __init__(self, journal: Database, project: Project) -> None:
        self._database, self._project = journal, project
        self._noted: LRUCache[str, bool] = LRUCache(500)

    def note(self, session: str, *, is_local: bool) -> None:
        """Before its event is recorded, or another process might send that."""
        if self._noted.get(session) not in (True, is_local):
            # A subagent's session is named after its parent's.
            stays = is_local or self._field(session.partition("/")[0], "checkout") == _LOCAL
            root = str(self._project.root).encode(errors="replace").decode()
            self._database.execute(
                """INSERT INTO origins VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET checkout = ?3 WHERE ?4""",
                (session, root, _LOCAL if stays else self._project.label, stays),
            )
            self._noted[session] = is_local

    def root_of(self, session: str) -> str:
        return self._field(session, "root") or str(self._project.root)

    def is_ours(self, session: str) -> bool:
        """Whether it is this checkout's to send."""
        return self._field(session, "checkout") == self._project.label

    def goes_to_a_server(self, session: str) -> bool:
        return self._project.connection_file_of(self._field(session, "checkout")).exists()

    def lengths(self) -> dict[str, int]:
        """How many events each of this checkout's sessions has, oldest first."""
        query = """SELECT name, events FROM sessions LEFT JOIN origins ON session = name
                   WHERE ifnull(checkout, '') = ? ORDER BY sessions.rowid"""
        return dict(self._database.execute(query, (self._project.label,)))

    def _field(self, session: str, column: str) -> str:
        query = f"SELECT {column} FROM origins WHERE session = ?"
        return str((self._database.execute(query, (session,)).fetchone() or [""])[0])
