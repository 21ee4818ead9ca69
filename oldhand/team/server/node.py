"""What every replica and worker is made of."""

import importlib
import logging
import os
from concurrent.futures import wait

from oldhand.settings import Settings
from oldhand.store.index import chroma, telemetry
from oldhand.store.index.background import loading
from oldhand.store.index.embeddings import load_embedder
from oldhand.team.server import schema
from oldhand.team.server.addresses import Addresses
from oldhand.team.server.postgres import Postgres
from oldhand.team.server.projects import Projects
from oldhand.team.server.queue import Queue


class Node:
    def __init__(self, settings: Settings) -> None:
        telemetry.switch_off()
        for name in [name for name in os.environ if name.startswith("DBOS")]:
            del os.environ[name]  # meant for the user's own application
        logging.getLogger("dbos").setLevel(logging.ERROR)
        self.settings = settings
        self.addresses = Addresses.from_environment(
            needs_chroma=settings.embeddings.lower() != "off"
        )
        self.postgres = Postgres(self.addresses.database)
        schema.prepare(self.postgres)
        self.queue = Queue(self.postgres, self.addresses.database)
        self.has_embeddings = load_embedder(settings.embeddings) is not None
        self.projects = Projects(self.postgres, self.addresses, settings)
        os.chdir(self.projects.scratch)  # importing Chroma reads `.env`
        # Each takes seconds, which the first event or job should not wait for.
        slow = ["oldhand.agents.recall.agent", "oldhand.agents.reflection.agent"]
        for module in slow + ["openai.resources.chat"] * bool(settings.model):
            importlib.import_module(module)
        if self.has_embeddings:
            wait([loading(chroma.load)])

    def close(self) -> None:
        self.projects.close()
        self.postgres.close()
