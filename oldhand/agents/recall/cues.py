"""Check an event against exact triggers, and see which part of the project it touches."""

import functools
from collections.abc import Iterator, Sequence

from oldhand.agents.judges.questions import Candidate, Cue
from oldhand.agents.reading import areas, triggers
from oldhand.agents.reading.commands import Command, join
from oldhand.agents.reading.session import commands_of, directory_of, has_failed
from oldhand.agents.recall.state import Cues, Focus
from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.models.memory import Memory

_MAX_COMMON = 24

_Placed = list[tuple[Command, str]]


def notice(
    event: Event, focus: Focus, table: triggers.TriggerTable, common: Sequence[Memory], root: str
) -> Cues:
    """`common` is the lessons that many sessions meet, the most met first."""
    roots = (root, focus.root)
    failed = event.kind in ("tool_result", "tool_failure") and has_failed(event)
    if event.kind.startswith("tool_"):
        start = areas.relative(event.cwd, roots)
        commands = [(c, directory_of(c, start, roots)) for c in commands_of(event)]
        touched = (areas.of_command(command, directory) for command, directory in commands)
        area = functools.reduce(Area.__or__, touched, Area())
        folders = (areas.relative(f"/{folder}", roots).strip("/") for folder in area.folders)
        area = Area(stacks=area.stacks, folders=frozenset(folders) - {""})
        found = _on_tool(event, commands, failed, table)
        near = (
            lesson
            for lesson in _covering(common, area, (True,) if not failed else ())
            if lesson.key not in focus.known and f"common {lesson.key}" not in focus.weighed
            if not any(triggers.follows(lesson, *placed) for placed in commands)
        )
    else:
        area = areas.of_text(event.text) if event.kind in ("task", "plan", "todo") else Area()
        found = _on_words(event, table)
        # What a request says of its area is only a hint, which the judge weighs.
        wanted = {"task": (True, None, False), "plan": (True,), "todo": (True,)}
        near = (lesson for lesson in _covering(common, area, wanted.get(event.kind, ())))

    candidates: dict[str, Candidate] = {}
    common_cues: list[tuple[Cue, Memory]] = [("common", lesson) for lesson in near]
    for cue, memory in [*found, *common_cues]:
        if memory.key not in focus.known and f"{cue} {memory.key}" not in focus.weighed:
            candidates.setdefault(f"{cue} {memory.key}", Candidate(memory=memory, cue=cue))
    return Cues(area, failed, list(candidates.values()))


def _covering(common: Sequence[Memory], area: Area, wanted: Sequence[bool | None]) -> list[Memory]:
    if not wanted:
        return []
    covered = [(areas.covers(lesson, area), lesson) for lesson in common]
    return [m for answer in wanted for found, m in covered if found is answer][:_MAX_COMMON]


def _on_words(event: Event, table: triggers.TriggerTable) -> Iterator[tuple[Cue, Memory]]:
    if event.kind == "task":
        yield from (("error", memory) for memory in table.by_output(event.text))
    if event.kind in ("task", "plan", "todo", "message"):
        yield from (("plan", memory) for memory in table.by_plan(event.text))
        yield from (("path", memory) for memory in table.by_paths(areas.paths_in(event.text)))


def _on_tool(
    event: Event, commands: _Placed, failed: bool, table: triggers.TriggerTable
) -> Iterator[tuple[Cue, Memory]]:
    # An error's words in a file that the agent is reading are not the error.
    if event.output and (failed or any(command.role == "run" for command, _ in commands)):
        for memory in table.by_output(event.output):
            # If the command follows the advice and still fails, the advice is no help.
            if not any(triggers.follows(memory, *placed) for placed in commands):
                yield "error", memory
    if failed:
        return
    for command, directory in commands:
        if event.kind == "tool_call":
            for memory in table.by_command(command):
                if not any(triggers.follows(memory, *placed) for placed in commands):
                    yield "command", memory
        paths = (join(directory, word) for word in (*command.writes, *command.words[1:]))
        yield from (("path", memory) for memory in table.by_paths(paths))
