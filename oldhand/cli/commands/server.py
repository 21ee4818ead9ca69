"""`serve --fleet`, `worker`, `stack` and `token`."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from oldhand.cli.output import print_json
from oldhand.errors import OldhandError
from oldhand.settings import Settings, require_posix
from oldhand.team.server.addresses import DATABASE_URL, Addresses

if TYPE_CHECKING:
    from oldhand.team.server.node import Node
    from oldhand.team.server.tokens import Access, Tokens

_log = logging.getLogger(__name__)


def serve(host: str, port: int) -> None:
    with _node() as node:
        from oldhand.team.server import replica

        replica.serve(node, host, port)


def work(concurrency: int) -> None:
    with _node() as node:
        from oldhand.team.server.worker import Worker

        Worker(node).run(concurrency)
    os._exit(0)  # a job that waits for the model goes on elsewhere


def run_stack(project: str, folder: Path | None, port: int, replicas: int, workers: int) -> None:
    _require_extra()
    from oldhand.team.server.schema import check_name
    from oldhand.team.server.stack import Stack

    if project:
        check_name(project)
    home = Settings.from_environment().home
    # Postgres then runs as another user, who cannot reach root's folders.
    default = home / "stack" if os.geteuid() else Path("/var/lib/oldhand")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    stack, leave = Stack(folder or default, port), threading.Event()
    try:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.default_int_handler)
        _log.info("starting; the data and the logs are in %s", stack.folder)
        stack.start(replicas, workers)
        os.environ.update(stack.variables)
        print(f"The server is at {stack.url}. Ctrl-C stops it. For `oldhand token`:\n")
        print(f"  export {DATABASE_URL}={stack.database_url}", flush=True)
        if project:
            with _tokens() as tokens:
                _, token = tokens.create(project, "write", "from oldhand stack")
            print("\nIn a checkout:\n")
            print(f"  OLDHAND_TOKEN={token} oldhand connect {stack.url}", flush=True)
        while not leave.wait(1):
            if dead := next((n for n, p in stack.processes.items() if p.poll() is not None), None):
                raise OldhandError(f"{dead} has ended; see {stack.folder / dead}.log")
    except KeyboardInterrupt:
        _log.info("stopping")
    finally:
        stack.stop()


def create_token(project: str, read_only: bool, label: str, rate: int, as_json: bool) -> None:
    access: Access = "monitor" if not project else "read" if read_only else "write"
    with _tokens() as tokens:
        identity, token = tokens.create(project or None, access, label, rate)
    if as_json:
        print_json({"id": identity, "token": token, "project": project or None, "access": access})
    else:
        print(token)
        _log.info("its id is %s; the token itself cannot be shown again", identity)


def list_tokens(as_json: bool) -> None:
    with _tokens() as tokens:
        found = tokens.all()
    if as_json:
        times = ({"created": t.created, "revoked": t.revoked} for t in found)
        texts = ({name: time and time.isoformat() for name, time in each.items()} for each in times)
        print_json([asdict(token) | text for token, text in zip(found, texts, strict=True)])
        return
    for token in found:
        state = f"revoked {token.revoked:%Y-%m-%d}" if token.revoked else f"{token.rate:,}/min"
        print(f"{token.id}  {token.project or '-'}  {token.access}  {state}  {token.label}".strip())
    if not found:
        print("No tokens yet.")


def revoke_token(identity: str) -> None:
    with _tokens() as tokens:
        tokens.revoke(identity)
    print(f"Revoked {identity}.")


@contextmanager
def _tokens() -> Iterator["Tokens"]:
    _require_extra()
    from oldhand.team.server import schema
    from oldhand.team.server.postgres import Postgres
    from oldhand.team.server.tokens import Tokens

    with closing(Postgres(Addresses.from_environment(needs_chroma=False).database)) as postgres:
        schema.prepare(postgres)
        yield Tokens(postgres)


def _node() -> closing["Node"]:
    _require_extra()
    from oldhand.team.server.node import Node

    for handler in logging.getLogger("oldhand").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    return closing(Node(Settings.from_environment()))


def _require_extra() -> None:
    require_posix()
    if not all(map(find_spec, ("dbos", "psycopg", "psycopg_pool", "prometheus_client"))):
        raise OldhandError("the server needs the `fleet` extra: pip install '.[fleet]' in a clone")
