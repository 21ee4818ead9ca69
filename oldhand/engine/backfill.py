"""Learn from what other tools kept: transcripts, rules, notes and exports."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oldhand.engine.bringing import bring
from oldhand.engine.core import Engine
from oldhand.engine.screening import choices, screened
from oldhand.errors import OldhandError
from oldhand.harnesses import registry
from oldhand.harnesses.base import Environment, Harness, Transcript
from oldhand.harnesses.memories import sources
from oldhand.harnesses.transcripts import unread
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.store.journal.events import Journal
from oldhand.store.project import find_checkout

_HOOK_LAG_SECONDS = 30
"""A client may record a prompt this long before its first hook reaches us."""

_log = logging.getLogger(__name__)


@dataclass
class History:
    transcripts: dict[Path, Harness] = field(default_factory=dict)
    memory_files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def oldest_first(self) -> list[Path]:
        """So that a session is read before the resumed one that repeats it."""
        found = self.transcripts
        return sorted(found, key=lambda path: (found[path].last_written(path), path))


@dataclass
class Backfill:
    sessions: int = 0
    events: int = 0
    already_read: int = 0
    """Transcripts that held nothing new."""
    learned: list[Memory] = field(default_factory=list)
    imported: list[Memory] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """What was understood and not kept, or is kept no longer, and why."""
    problems: list[str] = field(default_factory=list)


def find_history(directory: Path, environment: Environment) -> History:
    """What was recorded in this project, its subfolders and its worktrees."""
    root, anchor = find_checkout(directory)
    history, belongs = History(), {"": False}
    listed = set()
    for harness in registry.HARNESSES.values():
        for path, folder in harness.find_transcripts(environment):
            listed.add(path)
            if folder not in belongs:
                # A folder that is gone, such as a finished worktree, counts if it lay inside.
                there = Path(folder).resolve()
                is_ours = find_checkout(there)[1] == anchor if there.is_dir() else None
                belongs[folder] = there.is_relative_to(root) if is_ours is None else is_ours
            if belongs[folder]:
                history.transcripts[path] = harness
        for memories in harness.own_memory(root, environment):
            history.memory_files += sources.markdown_in(memories)
    history.memory_files += sources.in_project(root)
    folders = {path.parent for path in history.transcripts}  # or a database, for its sessions
    beside = {file for folder in folders if folder.is_dir() for file in folder.iterdir()}
    others = sorted(beside - listed)
    history.problems += _unread(file for file in others if not registry.for_transcript(file))
    return history


def named_history(paths: Sequence[Path]) -> History:
    """These files and folders, wherever they were recorded. Markdown is taken as memories."""
    history = History()
    for given in paths:
        if not given.exists():
            raise OldhandError(f"{given}: no such file")
        path = given.resolve()
        files = sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
        found = {
            file: harness
            for file in files
            if (file == path or file.suffix.lower() in (".jsonl", ".json", ".db"))
            and (harness := registry.for_transcript(file))
        }
        others = [file for file in files if file not in found]
        memories = _memory_files(path, others, has_transcripts=bool(found))
        unknown = _unread(sorted(set(others) - set(memories))) if path.is_dir() else []
        if not (found or memories or unknown):
            history.problems.append(f"{given}: no transcript of a known client, and no memories")
        history.transcripts |= {file.resolve(): harness for file, harness in found.items()}
        history.memory_files += dict.fromkeys(memories)
        history.problems += unknown
    return history


def _memory_files(path: Path, files: list[Path], *, has_transcripts: bool) -> list[Path]:
    """Deeper in a project lie its manual and packages, and beside transcripts plans and plugins."""
    if not path.is_dir():
        return files if path.suffix.lower() == ".md" else sources.among(files)
    at_top = sources.among(file for file in files if file.parent == path)
    if sources.holds_a_tools_folder(path):
        return at_top + sources.in_project(path)
    if has_transcripts:
        return at_top + [file for up in path.rglob("memory") for file in sources.markdown_in(up)]
    return sources.among(files) + sources.markdown_in(path)


def backfill(
    engine: Engine,
    history: History,
    in_order: Iterable[Path],
    reflect: Callable[[Iterable[str]], Reflection],
) -> Backfill:
    """Each session is committed by itself, so a run that was cut short goes on where it was."""
    result, journal = Backfill(problems=_warned(history.problems)), engine.store.journal
    result.imported, result.left_out, problems = bring(engine, history.memory_files)
    for line in result.left_out:
        _log.info("%s", line)
    result.problems += _warned(problems)

    def recorded() -> Iterator[str]:
        for path in in_order:
            stamp = history.transcripts[path].stamp(path)
            before, faults = result.events, len(result.problems)
            if not journal.has_read(path, stamp):
                transcripts = read(path, history.transcripts[path], result.problems)
                for transcript in transcripts:
                    for name in _names(transcript):
                        engine.store.note_origin(name, is_local=engine.settings.local)
                    if new := journal.append_past(_allowed(transcript, engine)):
                        result.sessions, result.events = result.sessions + 1, result.events + new
                    yield from sorted(set(engine.due()) & _names(transcript))
                if not transcripts and len(result.problems) > faults:
                    continue  # to be named again, until it can be read
                journal.mark_read(path, stamp)
            result.already_read += result.events == before

    # As one stream, so that a model can read several sessions at a time.
    report = reflect(recorded())
    result.learned += report.created
    result.problems += report.problems
    return result


def unread_sessions(engine: Engine, history: History) -> Iterator[Sequence[Event]]:
    """For an estimate of the work."""
    journal = engine.store.journal
    for path, harness in history.transcripts.items():
        if not journal.has_read(path, harness.stamp(path)):
            with contextlib.suppress(OSError, OldhandError):
                yield from (_not_seen_live(t, journal) for t in harness.read_transcript(path))


def read(path: Path, harness: Harness, problems: list[str]) -> list[Transcript]:
    try:
        transcripts = harness.read_transcript(path)
        found = [problem for transcript in transcripts for problem in transcript.problems]
        if not transcripts and unread.holds_talk(path):
            found = [f"{path}: not read: it only looks like a transcript of {harness.title}"]
    except (OSError, OldhandError) as error:
        transcripts, found = [], [f"{path}: {getattr(error, 'strerror', None) or error}"]
    problems += _warned(found)
    return transcripts


def unseen_events(
    path: Path, harness: Harness, seen: set[tuple[str, str]], problems: list[str]
) -> Iterator[Event]:
    """For a replay: what no earlier transcript held, with an end to each session."""
    for transcript in read(path, harness, problems):
        new = [event for event in transcript.events if (event.kind, event.id) not in seen]
        seen.update((event.kind, event.id) for event in new)
        if new:
            yield from (*new, Event(session=transcript.session, kind="session_end"))


def _unread(files: Iterable[Path]) -> list[str]:
    unknown = filter(unread.may_be_a_transcript, files)
    return [f"{file}: not read: no transcript of a known client" for file in unknown]


def _allowed(transcript: Transcript, engine: Engine) -> Iterator[Event]:
    home, root = engine.settings.home, engine.store.project.root
    if not choices(home).ignores_folder(transcript.directory):
        unseen = _not_seen_live(transcript, engine.store.journal)
        new = _after_the_known(unseen, engine.store.journal)
        yield from filter(None, (screened(event, home, root) for event in new))


def _after_the_known(events: Sequence[Event], journal: Journal) -> Sequence[Event]:
    """What an earlier release passed over would now land out of order, so it is left out."""
    known = (n for n in reversed(range(len(events))) if journal.holds(events[n]))
    return events[next(known, -1) + 1 :]


def _not_seen_live(transcript: Transcript, journal: Journal) -> Sequence[Event]:
    """Of a session that hooks have seen, only what came before them, as a session of its own."""
    since = journal.live_since(transcript.session)
    if since is None:
        return transcript.events
    return [
        event.model_copy(update={"session": _earlier(transcript)})
        for event in transcript.events
        if event.time and event.time.timestamp() < since - _HOOK_LAG_SECONDS
    ]


def _warned(problems: Sequence[str]) -> list[str]:
    for problem in problems:
        _log.warning("%s", problem)
    return list(problems)


def _earlier(transcript: Transcript) -> str:
    return f"{transcript.session}/earlier"


def _names(transcript: Transcript) -> set[str]:
    return {transcript.session, _earlier(transcript)}
