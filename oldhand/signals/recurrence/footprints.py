"""Take a session's footprint."""

from collections.abc import Callable, Iterator

from oldhand.models import footprint
from oldhand.models.footprint import Footprint
from oldhand.signals import areas, shell
from oldhand.signals.recurrence.sightings import sightings
from oldhand.signals.session import Act, Session
from oldhand.signals.timing import jobs_of
from oldhand.signals.traps.harm import refused_in

_MAX_STEPS = 300
_MAX_SIGHTINGS = 40


def footprint_of(
    session: Session, earlier: Footprint | None, was_noise: Callable[[str], bool]
) -> Footprint:
    """What the earlier parts of the session left, with what this part adds."""
    parent = next((event.parent for event in session.events if event.parent), "")
    earlier = earlier or Footprint(session=session.name, parent=parent, day=session.day)
    steps, passed = dict(earlier.steps), set(earlier.passed)
    for act in session.acts:
        for step in _steps_of(act, session):
            if len(steps) < _MAX_STEPS or not footprint.is_about_file(step):
                steps.setdefault(step[:200], act.step.number)
            if not act.step.failed:
                passed.add(step)
    seen = {sighting.shape: sighting for sighting in earlier.sightings}
    for sighting in sightings(session, was_noise):
        seen.setdefault(sighting.shape, sighting)
        steps.setdefault(sighting.step, sighting.number)
    return earlier.model_copy(
        update={
            "steps": dict(list(steps.items())[: 2 * _MAX_STEPS]),
            "passed": sorted(passed & steps.keys()),
            "refused": sorted({*earlier.refused, *refused_in(session)}),
            "sightings": list(seen.values())[:_MAX_SIGHTINGS],
        }
    )


def _steps_of(act: Act, session: Session) -> Iterator[str]:
    command, event = act.command, act.step.event
    written = [path for path in command.writes if not session.is_throwaway(path)]
    looked_at = command.words[1:] if command.role == "look" and event.tool != "search" else ()
    stacks_edited = (areas.stack_of_file(path, session.rules) or "" for path in written)
    yield from map(footprint.editing, stacks_edited)
    stacks_read = (areas.stack_of_file(path, session.rules) for path in looked_at)
    yield from map(footprint.reading, filter(None, stacks_read))
    yield from (footprint.about_file(areas.relative(path, session.roots)) for path in event.files)
    if act.scratch:
        yield footprint.OWN_SCRIPT
    elif command.head:
        yield command.opening
        yield from jobs_of(command)
    if command.head:
        yield from map(footprint.about_symbol, shell.symbols_in(command.words))
