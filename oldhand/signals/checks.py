"""Whether an event breaks a rule that has a check. Nothing is run, and no file is opened."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from oldhand.models.cues import Check
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import areas
from oldhand.signals.commands import Command, join
from oldhand.signals.session import commands_of, directory_of
from oldhand.text.patterns import Globs, Patterns, compiled, fits, lines_matching
from oldhand.text.trim import code, one_line

_SHOWN = 70
_MAX_FILES = 50
_SECTION = re.compile(r"^\*\*\* \w+ File: (.+)$", re.M)


class Breach(NamedTuple):
    key: str
    what: str
    """As the subject of "… breaks this rule"."""
    number: int = 0


@dataclass
class CheckState:
    """What the checks have seen of one session."""

    due: set[str] = field(default_factory=set)
    """Those whose files were edited, and whose command has not run since."""
    near: set[str] = field(default_factory=set)
    """Those that the session has had occasion to break."""


class CheckTable:
    def __init__(self, checks: Iterable[tuple[str, Check]], rules: RuleBook) -> None:
        self._rules = rules
        self.checks = dict(checks)
        every = self.checks.items()
        self._commands = Patterns([(c.command, k) for k, c in every if c.command], at_start=True)
        self._needs = Patterns([(c.needs, k) for k, c in every if c.needs], at_start=True)
        self._added = Patterns([(c.added, k) for k, c in every if c.added])
        on_edits = [(k, c) for k, c in every if c.needs or not c.command]
        self._paths = Globs((glob, k) for k, c in on_edits for glob in c.globs or ["*"])

    @classmethod
    def of(cls, memories: Iterable[Memory], rules: RuleBook) -> Self:
        return cls(((m.key, check) for m in memories if (check := m.checked_by)), rules)

    def see(self, event: Event, roots: Sequence[str], state: CheckState) -> list[Breach]:
        """A call and its result are both read, since a stream may hold only one of the two."""
        if not self.checks:
            return []
        if event.kind == "task_done":
            if event.text.rstrip(" \n*_").endswith(("?", "？")):
                return []  # it has stopped to ask, and may be far from done
            owed = (key for key in sorted(state.due) if key in self.checks)
            what = "Stopping after these edits"
            return [Breach(key, what) for key in owed if not self.checks[key].command]
        if not event.kind.startswith("tool_"):
            return []
        if event.tool.lower() in self._rules.commands.delegating_tools:
            state.due = set()  # the subagent may have run them
        found, due = list[Breach](), set(state.due)
        start = areas.relative(event.cwd, roots)
        for command in commands_of(event, self._rules):
            if command.words and (command.head or command.role != "look"):
                found += self._on_command(command, event.command, due, state)
            if command.writes and event.kind != "tool_failure":
                folder = directory_of(command, start, roots)
                for written, added in _edits(command, event):
                    path = areas.relative(join(folder, written), roots)
                    found += self._on_edit(path, added, due, state)
        # An edit that has only been asked for may yet be refused.
        state.due = due & state.due if event.kind == "tool_call" else due
        return found

    def replay(
        self, events: Sequence[Event], root: str, first: int = 1
    ) -> tuple[dict[str, Breach], set[str]]:
        """A session's first breach of each rule, and the rules that it came near."""
        roots, state = (root, next((event.cwd for event in events if event.cwd), "")), CheckState()
        is_subagent = any(event.parent for event in events)
        found: dict[str, Breach] = {}
        for number, event in enumerate(events, first):
            if not (is_subagent and event.kind == "task_done"):
                for breach in self.see(event, roots, state):
                    found.setdefault(breach.key, breach._replace(number=number))
        return found, state.near

    def _on_command(
        self, command: Command, line: str, due: set[str], state: CheckState
    ) -> Iterator[Breach]:
        # A pattern's `.` is to reach all through a commit's message.
        text = " ".join([*command.words, command.input]).replace("\n", " ").strip()
        due.difference_update(self._needs.matching(text))
        for key in self._commands.matching(text):
            check = self.checks[key]
            if check.needs and key not in due:
                continue
            state.near.add(key)
            if not _is_excepted(check, line):
                yield Breach(key, code(one_line(text, _SHOWN)))

    def _on_edit(self, path: str, added: str, due: set[str], state: CheckState) -> Iterator[Breach]:
        if path.startswith(("/", "~", "../", "$")):
            return  # not the project's
        matched = set(self._added.matching(added))
        for key in dict.fromkeys(self._paths.matching(path)):
            check = self.checks[key]
            if any(fits(path, glob[1:]) for glob in check.paths if glob.startswith("!")):
                continue
            lines = lines_matching(check.added, added) if key in matched else ()
            line = next((line for line in lines if not _is_excepted(check, line)), None)
            if check.added and line is None:
                state.near.update([key] * (not check.needs))
                continue
            state.near.add(key)
            if check.needs:
                due.add(key)
            elif line:
                yield Breach(key, f"{code(one_line(line, _SHOWN))} in {path}")
            else:
                yield Breach(key, f"Editing {path}")


def _is_excepted(check: Check, text: str) -> bool:
    return bool(check.unless and compiled(check.unless).search(text))


def _edits(command: Command, event: Event) -> list[tuple[str, str]]:
    """Each file, with the text that went into it as far as that is known."""
    paths = command.writes[:_MAX_FILES]
    if len(paths) == 1 and event.added:
        return [(paths[0], event.added)]
    _, *parts = _SECTION.split(command.input or command.content * (not command.words))
    patched = {
        path.strip(): "\n".join(line[1:] for line in body.split("\n") if line.startswith("+"))
        for path, body in zip(parts[::2], parts[1::2], strict=True)
    }
    # The words of `sed -i` hold what it takes out as well.
    whole = event.added or (command.content if command.program in ("echo", "printf") else "")
    return [(path, patched.get(path, "") if patched else whole or command.input) for path in paths]
