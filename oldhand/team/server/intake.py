"""Take a batch of events into a project, and say what to inject."""

from collections.abc import Callable

from oldhand.engine.core import Engine
from oldhand.team.server.store import READERS, FleetStore
from oldhand.team.wire import Answer, Batch, Note


def as_readers(batch: Batch, token: str) -> Batch:
    """Under names of their own, so that they can add to no one else's session."""
    return _renamed(batch, lambda name: f"{READERS}{token} {name}")


def kept_apart(batch: Batch, store: FleetStore) -> Batch:
    """From another machine's session of the same name."""
    if not batch.origin:
        return batch
    return _renamed(batch, lambda name: store.name_for(name, batch.origin))


def _renamed(batch: Batch, new: Callable[[str], str]) -> Batch:
    names = (
        {"session": new(e.session), "parent": e.parent and new(e.parent)} for e in batch.events
    )
    events = [e.model_copy(update=fields) for e, fields in zip(batch.events, names, strict=True)]
    return batch.model_copy(update={"events": events})


def take(batch: Batch, engine: Engine, store: FleetStore, *, teaches: bool) -> Answer:
    """A batch that is sent again, because its answer was lost, gets that answer again."""
    session, journal, is_patient = batch.session, store.journal, batch.manner == "patient"
    is_live, numbers, passes = is_patient or batch.manner == "live", list[int](), []
    with store.turn_of(session):
        store.note_root(session, batch.root)
        store.injections.strike(session, batch.unheard)
        if batch.manner == "past" and teaches:
            journal.append_past(batch.events)
            return Answer()
        for event in batch.events:
            number = engine.record(event, batch.withheld)
            numbers.append(number or journal.number_of(event) or 0)
            if number and is_live:
                can_hold = batch.can_hold and event is batch.events[-1]
                hurried = not is_patient
                passes.append(
                    engine.recall(event, number, tuple, can_hold=can_hold, hurried=hurried)
                )
        if not teaches:
            store.pass_over(session, min(numbers))
    for later in passes:
        engine.go_on(session, later, waits=is_patient)
    if not is_live:
        return Answer()
    is_repeat = len(passes) < len(batch.events)
    if not (store.injections.deliver(session) or is_repeat):
        return Answer()
    store.glance()
    by_key = store.index.catalog.by_key
    return Answer(
        notes=[
            Note(memory=by_key[key], why=why, text=text, holds=holds and batch.can_hold)
            for key, why, text, holds in store.injections.since(session, min(numbers))
            if key in by_key
        ]
    )
