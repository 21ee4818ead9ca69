"""Check the server's memories against this checkout, which the server cannot see.

A memory that is stale here may be right on another branch, so it is held back here only. A rename
goes to the server as a proposal.
"""

import functools
from collections.abc import Sequence

from oldhand.agents.recall.judges.likely_area import census_of
from oldhand.agents.recall.judges.questions import Candidate
from oldhand.agents.recall.notes.loaded import is_loaded
from oldhand.agents.recall.state import Focus, Loaded
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.audit.branches import is_elsewhere
from oldhand.audit.staleness import describe, follow_renames
from oldhand.models.event import Event
from oldhand.models.injection import BROKEN
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.team import served, wire
from oldhand.team.client.relay import Relay
from oldhand.tools.update import editing


def admit(
    notes: Sequence[wire.Note],
    event: Event,
    loaded: Loaded,
    store: Store,
    relay: Relay,
    rules: RuleBook,
) -> None:
    """Queue the server's notes for the agent, except those that are of no use here."""
    focus, files = Focus.of(event.session, store.journal), functools.cache(loaded)
    for note in notes:
        memory = note.memory
        relay.outbox.keep(memory)
        holds = note.holds and memory.key not in focus.held
        is_breach = note.why == BROKEN
        if not holds and memory.key in (focus.broken if is_breach else focus.known):
            continue
        candidate = Candidate(memory=memory, cue="error" if event.output else "search")
        is_stale = "stale" in store.ledger.holds(memory)
        is_stale |= is_elsewhere(store.ledger.bindings(memory.key), store.project.root, rules)
        if not holds and (is_stale or (not is_breach and is_loaded(candidate, files()))):
            relay.outbox.mark_unheard(event.session, memory)
            continue
        store.injections.queue(event.session, memory.key, note.why, note.text, holds)
        focus.known.add(memory.key)
        focus.broken.update([memory.key] * is_breach)
        focus.held.update([memory.key] * holds)
    store.journal.save_attention(event.session, focus.model_dump_json())


def check(
    store: Store, relay: Relay, rules: RuleBook, keys: Sequence[str] | None = None
) -> list[tuple[Memory, str]]:
    """These memories, or all. Returns the stale ones, each with what is gone."""
    if keys is not None and not (keys := [*keys, *store.ledger.held("stale")]):
        return []
    memories = relay.client.call(served.notes, keys)
    present = {memory.key for memory in memories}
    relay.outbox.drop(set(relay.outbox.keys_told() if keys is None else keys) - present)
    with editing(store, "check against the code"):
        found = anomalies.stale(memories, store, rules)
        for memory, gone in found:
            store.ledger.hold(memory, "stale", describe(gone))
    renames = [
        served.Rename(old=memory, new=new, why=describe([g for g in gone if g.renamed_to]))
        for memory, gone in found
        if (new := follow_renames(memory, gone)) != memory
    ]
    if (renames or keys is None) and relay.client.progress().can_write:
        stacks = dict(census_of(store.project.root, rules)) if keys is None else {}
        relay.client.call(served.report_checkout, renames[: served.PAGE], stacks)
    return [(memory, describe(gone)) for memory, gone in found]
