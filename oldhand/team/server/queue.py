"""The DBOS queue of sessions to reflect on, as a replica sees it.

The journal says what is due, and a job for a session that is not does nothing. So a job may be
queued twice, and one that is never queued is made up for by the workers' sweep.
"""

import hashlib
from collections.abc import Collection

from dbos import DBOSClient, EnqueueOptions, run_dbos_database_migrations

from oldhand.team.server.postgres import Postgres

APPLICATION = "oldhand-fleet"
QUEUE, JOB = "reflection", "reflect_on_session"
VERSION = "1"
"""DBOS runs only the jobs of its own version. Raise it when their steps change."""
UNFINISHED = ["ENQUEUED", "PENDING"]
DEAD_SECONDS = 15
"""After so long without a heartbeat, a worker's jobs go to the others."""


class Queue:
    def __init__(self, postgres: Postgres, url: str) -> None:
        self._postgres = postgres
        run_dbos_database_migrations(url)  # or a replica would need a worker to have run first
        self._client = DBOSClient(
            system_database_url=url,
            application_name=APPLICATION,
            system_database_pool_size=3,
            retry_connection_errors=False,
        )

    def add(self, project: str, session: str, occasion: object) -> None:
        """Once for each occasion. A session's jobs run one at a time."""
        lane = lane_of(project, session)
        options: EnqueueOptions = {
            "queue_name": QUEUE,
            "workflow_name": JOB,
            "workflow_id": f"{lane}/{occasion}",
            "queue_partition_key": lane,
            "app_version": VERSION,
        }
        self._client.enqueue(options, project, session)

    def busy_lanes(self, among: Collection[str] | None = None) -> set[str]:
        jobs = self._client.list_workflows(
            status=UNFINISHED,
            name=JOB,
            app_version=VERSION,
            workflow_id_prefix=None if among is None else [f"{lane}/" for lane in among],
            load_input=False,
            load_output=False,
        )
        return {job.workflow_id.rpartition("/")[0] for job in jobs}

    def live_workers(self) -> list[str]:
        query = "SELECT id FROM workers WHERE seen > now() - make_interval(secs => ?)"
        return [name for (name,) in self._postgres.shared.execute(query, (DEAD_SECONDS,))]


def lane_of(project: str, session: str) -> str:
    return f"{project}/{hashlib.sha256(session.encode()).hexdigest()[:20]}"
