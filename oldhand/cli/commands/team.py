"""`connect`, `push` and `pull`."""

import logging
import os
import sys
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import typer

from oldhand.cli.output import print_json
from oldhand.cli.projects import opened, take_in_spool
from oldhand.engine import operations
from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.team.client import connecting, rule_files
from oldhand.team.client import sync as files
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.client.link import Link
from oldhand.text.counting import count

_log = logging.getLogger(__name__)


def connect(directory: Path | None, url: str, allow_http: bool) -> int:
    new = Connection.checked(url, _token(), allow_http=allow_http)
    with closing(Client(new)) as client:
        can_write = client.progress().can_write
    take_in_spool()
    with opened(directory) as service:
        connecting.connect(service.engine, new)
        service.settings = replace(service.settings, local=False)
        try:
            stale = _link(service).stale()
        except OldhandError as error:
            stale = []
            _log.warning("its memories are not yet checked against this checkout: %s", error)
        is_sent, store = service.hand_in(), service.store
        own = [m for m in store.memories if m.type != "user" and m.key not in store.kept_elsewhere]
        print(f"Connected {store.project.root} to {new.project} at {new.url}.")
    if can_write:
        print("Its sessions now go there, redacted. What is learned about you stays here.")
    else:
        print("The token may only read: sessions are told what applies, and teach nothing.")
    if stale:
        print(f"Held back in this checkout: {count(len(stale), 'stale memory', 'stale memories')}.")
    if own and can_write:
        print(f"To give it the {count(len(own), 'memory', 'memories')} here: oldhand push")
    return 0 if is_sent else 1


def status(directory: Path | None) -> int:
    with opened(directory) as service:
        link = _link(service)
        connection, waiting = link.client.connection, link.unsent_events()
    print(
        f"Connected to {connection.project} at {connection.url}; {count(waiting, 'event')} unsent."
    )
    return 0


def disconnect(directory: Path | None) -> int:
    take_in_spool()
    with opened(directory) as service:
        if not service.project.is_connected:
            print("This project is not connected.")
            return 0
        if unsent := connecting.disconnect(service.engine):
            print(f"Learned here instead, for a later push: {count(len(unsent), 'session')}.")
    print("Disconnected. Only the memory files on this machine are used now.")
    return 0


def push(
    directory: Path | None, everything: bool, prunes: bool, forces: bool, as_json: bool
) -> int:
    with opened(directory) as service:
        client, rules = _link(service).client, service.engine.rules
        done = files.push(service.store, client, rules, everything=everything, prunes=prunes)
        rule_files.push(service.project, client, done, prunes=prunes, forces=forces)
        # Teammates' stores have often learned the same.
        for name in client.call(operations.check_store) if done.changed else ():
            _log.info("merged into, or replaced by, another memory on the server: %s", name)
    return _report(done, "sent", "pull", as_json)


def pull(directory: Path | None, everything: bool, as_json: bool) -> int:
    with opened(directory) as service:
        done = files.pull(service.store, _link(service).client, everything=everything)
    return _report(done, "wrote", "push", as_json)


def _report(done: files.Synced, verb: str, other_way: str, as_json: bool) -> int:
    for problem in done.problems:
        _log.warning("%s", problem)
    if as_json:
        print_json(asdict(done))
    else:
        _print(done, verb, other_way)
    return 1 if done.problems or done.in_review else 0


def _print(done: files.Synced, verb: str, other_way: str) -> None:
    kinds = {
        verb: done.changed,
        "removed": done.removed,
        "missing here": done.missing,
        "changed on both sides": done.in_review,
    }
    for label, names in kinds.items():
        for name in names:
            print(f"{label}: {name}")
    print(
        f"{verb.capitalize()} {count(len(done.changed), 'file')}; {len(done.removed):,} removed, "
        f"{done.unchanged:,} unchanged."
    )
    if done.missing:
        print("`oldhand push --prune` retires the missing ones; `oldhand pull` writes them again.")
    if done.in_review:
        print("Nothing was overwritten. Decide with `oldhand review`, then `oldhand pull`.")
    if done.other_way:
        print(
            f"Newer on the other side: {len(done.other_way):,}. `oldhand {other_way}` takes those."
        )
    if done.kept_back:
        print(f"Left out, as about a person, a machine or a past task: {len(done.kept_back):,}.")


def _token() -> str:
    """Not an argument, which other users of the machine could read."""
    if token := os.environ.get("OLDHAND_TOKEN"):
        return token
    if sys.stdin.isatty():
        return str(typer.prompt("Token", hide_input=True))
    raise OldhandError("set OLDHAND_TOKEN to a token from `oldhand token create`")


def _link(service: Service) -> Link:
    if service.link is None:
        raise OldhandError("this project is not connected; run `oldhand connect URL`")
    return service.link
