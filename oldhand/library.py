"""A project's memories as its user meets them: the server's, if connected, and this machine's."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar

from oldhand.engine import operations
from oldhand.engine.core import Engine
from oldhand.errors import OldhandError, ServerAway
from oldhand.models.memory import Memory
from oldhand.store.index.ranking import Hit
from oldhand.team import wire
from oldhand.text.secrets import redact
from oldhand.text.trim import clean
from oldhand.tools import curate, recall, transfer
from oldhand.tools.forget import Forgotten, forget_mentions

P = ParamSpec("P")
T = TypeVar("T")


def ask(
    engine: Engine,
    operation: Callable[Concatenate[Engine, P], T],
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Of the store that holds the project's memories."""
    if relay := engine.relay:
        return relay.client.call(operation, *args, **kwargs)
    return operation(engine, *args, **kwargs)


def safe(text: str) -> str:
    """As it may leave the machine."""
    return redact(clean(text))


def memories(engine: Engine) -> list[Memory]:
    found = ask(engine, operations.memories)
    keys = {memory.key for memory in found}
    local = engine.store.memories if engine.relay else []
    return found + [m for m in local if m.key not in keys and _is_local(engine, m)]


def bundle(engine: Engine) -> transfer.Bundle:
    whole = ask(engine, operations.bundle)
    if engine.relay:
        whole.memories += transfer.pack(engine.store, lambda m: _is_local(engine, m)).memories
    return whole


def held_back(engine: Engine) -> dict[str, str]:
    """Why, by key."""
    return {key: "; ".join(whys.values()) for key, whys in _holds(engine).items()}


def search(engine: Engine, query: str, limit: int, depth: recall.Depth) -> list[Hit]:
    """Without the unproven, for a caller that does not mark them."""
    unproven = {key for key, whys in _holds(engine).items() if "unproven" in whys}
    hits = search_all(engine, query, limit + len(unproven), depth)
    return [hit for hit in hits if hit.memory.key not in unproven][:limit]


def search_all(engine: Engine, query: str, limit: int, depth: recall.Depth) -> list[Hit]:
    hits = operations.search(engine, query, limit, depth)
    if engine.relay:
        theirs = ask(engine, operations.search, safe(query), limit, depth)
        keys = {hit.memory.key for hit in theirs}
        ours = [h for h in hits if h.memory.key not in keys and _is_local(engine, h.memory)]
        hits = sorted([*theirs, *ours], key=lambda hit: -hit.fit)[:limit]
    return hits


def details(engine: Engine, name: str) -> operations.Details:
    local = _local(engine, name)
    if not engine.relay or (local and _is_local(engine, local)):
        return operations.details(engine, name)
    return ask(engine, operations.details, local.name if local else safe(name))


def remember(engine: Engine, text: str, kind: str, wishes: curate.Wishes | None = None) -> Memory:
    wishes = wishes or curate.Wishes()
    if kind == "user" or not engine.relay:
        return operations.remember(engine, text, kind, wishes)
    wishes = curate.Wishes(
        safe(wishes.name),
        safe(wishes.description),
        wishes.always,
        tuple(map(safe, wishes.guarded_commands)),
    )
    return ask(engine, operations.remember, safe(text), kind, wishes)


def forget(engine: Engine, names: Sequence[str], everywhere: bool) -> Forgotten:
    """On the server and here: a name that is found in neither place forgets nothing."""
    relay = engine.relay
    if relay is None:
        return operations.forget(engine, names, everywhere)
    ours, theirs = [], []
    for name in names:
        local = _local(engine, name)
        ours += [name] if local else []
        try:
            if not (local and local.type == "user"):
                found = ask(engine, operations.details, local.name if local else safe(name)).memory
                theirs += [found.name] if not local or local.key == found.key else []
        except OldhandError as error:
            if not local or (isinstance(error, ServerAway) and not _is_local(engine, local)):
                raise
    nothing = Forgotten([], set(), [])
    # Asked first: once they are erased here, nothing says which sessions those were.
    reaches_sessions = everywhere and relay.client.progress().can_write
    there = ask(engine, operations.forget, theirs, everywhere) if theirs else nothing
    here = operations.forget(engine, ours, everywhere)
    taught = sorted(map(wire.short, here.sessions - there.sessions)) if reaches_sessions else []
    summaries = ask(engine, operations.forget_sessions, taught) if taught else nothing
    there = replace(there, memories=there.memories + summaries.memories)
    relay.outbox.drop(memory.key for memory in there.memories)
    forget_mentions(engine.store, there, everywhere)
    forgotten = {memory.key: memory for memory in (*there.memories, *here.memories)}
    sessions, still_in = there.sessions | here.sessions, there.still_in + here.still_in
    return Forgotten(list(forgotten.values()), sessions, still_in)


def _holds(engine: Engine) -> dict[str, dict[str, str]]:
    ours = operations.holds(engine)
    if not engine.relay:
        return ours
    try:
        theirs = ask(engine, operations.holds)
    except ServerAway:
        raise
    except OldhandError:
        theirs = {}  # a server of the first release cannot say
    copies = engine.store.kept_elsewhere
    return {key: whys for key, whys in ours.items() if key not in copies} | theirs


def _local(engine: Engine, name: str) -> Memory | None:
    with suppress(OldhandError):
        return recall.named(engine.store, name)
    return None


def _is_local(engine: Engine, memory: Memory) -> bool:
    """Whether it is more than a copy of the server's."""
    return not engine.relay or memory.key not in engine.store.kept_elsewhere
