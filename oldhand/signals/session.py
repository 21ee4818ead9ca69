"""A session's events, read as the steps that the agent took."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from fnmatch import fnmatch

from oldhand.models.event import Event
from oldhand.models.evidence import Area, Recap
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, symptoms
from oldhand.signals.commands import Command, join, parse

_LONGEST_BARE_ERROR = 1_500
_FILTERS = {"cd", "head", "tail", "export", "true"}
_COMPILER_ERROR = re.compile(r"\d\)?: (?:fatal )?error\b[^:\n]{0,12}:")


@dataclass(eq=False)
class Step:
    """One finished tool call."""

    number: int
    event: Event
    failed: bool
    said: list[str] = field(default_factory=list)
    """What the agent or the user said before the next step."""

    @functools.cached_property
    def lines(self) -> set[str]:
        return symptoms.fingerprints(self.event.output)


@dataclass(frozen=True, eq=False)
class Act:
    """One command of a step, or one file tool's work."""

    step: Step
    command: Command
    """The files that it writes are given from the project's top."""
    directory: str
    scratch: bool = False
    """It executes code that the agent wrote in this session."""

    @property
    def rules(self) -> RuleBook:
        return self.command.rules

    @functools.cached_property
    def area(self) -> Area:
        if self.command.writes:
            return areas.of_files(self.command.writes, self.rules)
        return areas.of_command(self.command, self.directory)

    @property
    def paths(self) -> list[str]:
        return [join(self.directory, operand) for operand in self.command.operands]


class Session:
    """A whole session, or the part from event number `first` on, after the `earlier` ones."""

    def __init__(
        self,
        name: str,
        events: Sequence[Event],
        root: str,
        rules: RuleBook,
        first: int = 1,
        earlier: Recap | None = None,
    ) -> None:
        self.name = name
        self.events = events
        self.rules = rules
        self.first, self.last = first, first + len(events) - 1
        self.earlier = earlier or Recap()
        self.new_events = events[self.earlier.events + 1 - first :]
        self.roots = (root, self.earlier.root or next((e.cwd for e in events if e.cwd), ""))
        self.created = set(self.earlier.created)
        self.acts = list(self._read())

    @property
    def day(self) -> date:
        return next((e.time for e in self.events if e.time), datetime.now(UTC)).date()

    @functools.cached_property
    def edited(self) -> list[str]:
        """The files that were changed or added, without throwaway ones."""
        written = (path for act in self.acts for path in act.command.writes)
        return [path for path in dict.fromkeys(written) if not self.is_throwaway(path)]

    @property
    def request(self) -> str:
        return self.earlier.opening or next((e.text for e in self.events if e.kind == "task"), "")

    def from_the_top(self, text: str) -> str:
        """With the paths in it given from the project's top."""
        for root in filter(None, (root.rstrip("/") for root in self.roots)):
            text = text.replace(f"{root}/", "")
        return text

    def is_throwaway(self, path: str) -> bool:
        return areas.is_scratch(path) or (
            path in self.created
            and any(fnmatch(path, p) or path.startswith(f"{p}/") for p in self._spent)
        )

    @functools.cached_property
    def _spent(self) -> set[str]:
        """What the agent removed, and the scripts of its own that it executed."""
        removed = (path for act in self.acts if act.command.program == "rm" for path in act.paths)
        executed = (join(act.directory, act.command.script) for act in self.acts if act.scratch)
        return {areas.relative(path, self.roots) for path in (*removed, *executed)}

    @functools.cached_property
    def area(self) -> Area:
        """Where it edited and ran things: where it only looked does not count."""
        runs = (act.area for act in self.acts if act.command.role == "run" and not act.scratch)
        return functools.reduce(Area.__or__, runs, areas.of_files(self.edited, self.rules))

    def good_runs(self) -> list[Step]:
        """Steps that surely went well. A scratch script may print the very error it is about."""
        progress = self.rules.symptoms.progress
        steps = (
            act.step
            for act in self.acts
            if act.command.role == "run" and not act.scratch and not act.step.failed
            if status_is_known(act.step.event, act.command)
            or progress.search(act.step.event.output)
        )
        return list(dict.fromkeys(steps))

    def noise_test(self, was_noise: Callable[[str], bool]) -> Callable[[str], bool]:
        """Whether a line's fingerprint turns up in a good run, here or in an earlier session."""
        noise = {line for step in self.good_runs() for line in step.lines}
        return lambda mark: mark in noise or was_noise(mark)

    def _read(self) -> Iterator[Act]:
        seen: set[str] = set()
        step, cwd, directory = None, "", ""
        for number, event in enumerate(self.events, self.first):
            if event.cwd and event.cwd != cwd:
                cwd, directory = event.cwd, areas.relative(event.cwd, self.roots)
            if step and event.text:
                step.said.append(event.text)
            if event.kind not in ("tool_result", "tool_failure"):
                continue
            step = Step(number, event, has_failed(event, self.rules))
            commands = commands_of(event, self.rules)
            for command in commands:
                here = directory_of(command, directory, self.roots)
                act = self._act(step, command, here, seen)
                if not (step.failed and command.role == "edit" and len(commands) == 1):
                    yield act
            # Some shells keep a `cd` and some do not; one made for its own sake surely lasts.
            if commands and not step.failed and all(c.program == "cd" for c in commands):
                directory = here

    def _act(self, step: Step, command: Command, directory: str, seen: set[str]) -> Act:
        def locate(path: str) -> str:
            return areas.relative(join(directory, path), self.roots)

        writes = tuple(map(locate, command.writes))
        if command.replaces:
            self.created.update(path for path in writes if path not in seen)
        if command.program in ("cp", "mv") and len(command.operands) == 2:
            source, target = map(locate, command.operands)
            self.created.update([target] if source in self.created else [])
        if not step.failed and command.program not in ("rm", "touch"):
            seen.update(locate(word) for word in command.words if "." in word and len(word) < 300)
        seen.update(writes)
        if writes:
            return Act(step, replace(command, writes=writes), directory)
        scripts = [command.script, *(command.operands[:1] if "run" in command.head else ())]
        scratch = command.script == "-" or any(locate(s) in self.created for s in scripts if s)
        return Act(step, command, directory, scratch and command.role == "run")


def commands_of(event: Event, rules: RuleBook) -> tuple[Command, ...]:
    """A file tool's work is read as a command too, so that all clients look alike."""
    rule = rules.commands
    if event.tool in rule.edit_tools:
        # A client makes its agent read a file before editing it, so an unread file is a new one.
        whole = not event.command or "*** Add File" in event.command
        files, content = event.files, event.command
        return (Command("edit", (), writes=files, replaces=whole, content=content, rules=rules),)
    if event.command and event.tool not in rule.read_tools:
        return parse(event.command, rules)
    return (Command("look", (event.tool, *event.files), rules=rules),)


def directory_of(command: Command, directory: str, roots: Sequence[str]) -> str:
    # A client may report the working directory as it is after the command's own `cd`.
    if command.directory and f"/{directory}".endswith(f"/{command.directory}"):
        return directory
    return areas.relative(join(directory, command.directory), roots)


def status_is_known(event: Event, command: Command) -> bool:
    return event.exit_code is not None and not command.masked


def has_failed(event: Event, rules: RuleBook) -> bool:
    """Also when the exit status was lost to a pipe, or the client reports none."""
    if event.kind == "tool_failure" or event.exit_code:
        return True
    runs = [command for command in commands_of(event, rules) if command.role == "run"]
    if not runs or event.kind != "tool_result":
        return False
    rule, output = rules.symptoms, event.output
    if status_is_known(event, runs[-1]):
        return len(output) < 300 and bool(rule.unavailable.search(output))
    if rule.verdict.search(output) or _COMPILER_ERROR.search(output):
        return True
    # Long output without a verdict is data, whatever words it holds.
    if rule.progress.search(output) or len(output) > _LONGEST_BARE_ERROR:
        return False
    # Where several commands wrote, words such as "missing" may be a heading or a search's result.
    is_alone = len({command.program for command in commands_of(event, rules)} - _FILTERS) == 1
    worst = symptoms.candidates(output, rules)[:1]
    return any(
        line.weight >= 3
        and (is_alone or line.is_labelled or symptoms.is_unavailable(line.text, rules))
        for line in worst
    )
