"""The tools by which a model writes cues and checks. They only stage."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from oldhand.llm.fence import fenced
from oldhand.models.cues import Check, Cues, When
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.checks import CheckTable
from oldhand.signals.traps import harm
from oldhand.store.index.memory_text import SPAN
from oldhand.text.secrets import redact
from oldhand.text.trim import clean, one_line
from oldhand.tools.staging import triggers_from

_MAX_BRIEF = 500
_MAX_MOMENTS = 8
_MAX_GLOBS = 10
_CATCHES_SHOWN = 6

Past = Callable[[], Sequence[tuple[str, Sequence[Event]]]]
"""The latest sessions, each as its checkout's path and its events."""


@dataclass
class CueStage:
    memories: Mapping[str, Memory]
    """Those that the model was given, by name."""
    past: Past
    rules: RuleBook
    cues: dict[str, Cues] = field(default_factory=dict)
    checks: dict[str, Check | None] = field(default_factory=dict)
    """None for one that is dropped."""
    tried: dict[str, Check] = field(default_factory=dict)
    """The model has seen what each of these catches."""
    caught: set[str] = field(default_factory=set)
    """Those whose check fired on the journal."""

    def tools(self) -> list[BaseTool]:
        methods = (self.cue, self.check, self.drop_check)
        return [StructuredTool.from_function(method) for method in methods]

    def cue(
        self,
        name: str,
        brief: str,
        moments: list[str],
        lookalikes: Sequence[str] = (),
        when: When = "cued",
        commands: Sequence[str] = (),
        paths: Sequence[str] = (),
        errors: Sequence[str] = (),
    ) -> str:
        """Say how a memory is told, and when."""
        memory, brief = self._named(name), _plain(brief, 4 * _MAX_BRIEF)
        if len(brief) > _MAX_BRIEF:
            raise ToolException(f"The brief has {len(brief)} characters; {_MAX_BRIEF} is the most.")
        _require_faithful(brief, memory, self.rules)
        called = ([redact(clean(cue)) for cue in cues] for cues in (commands, paths, errors))
        self.cues[memory.name] = Cues(
            of=memory.wording,
            brief=brief,
            moments=_lines(moments),
            lookalikes=_lines(lookalikes),
            when=when,
            triggers=triggers_from(*called),
        )
        return "Staged."

    def check(
        self,
        name: str,
        command: str = "",
        paths: Sequence[str] = (),
        added: str = "",
        needs: str = "",
        unless: str = "",
    ) -> str:
        """Give a rule a check, or replace the one it has. It is tried on past sessions."""
        memory = self._named(name)
        globs = tuple(filter(None, (_plain(path, 180) for path in paths[:_MAX_GLOBS])))
        patterns = {"command": command, "added": added, "needs": needs, "unless": unless}
        check = Check.model_validate({k: redact(p) for k, p in patterns.items()} | {"paths": globs})
        is_seen = self.tried.get(memory.name) == check
        self.checks[memory.name] = self.tried[memory.name] = check
        catches = "" if is_seen else self.trial(check)
        if not catches:
            return "Staged."
        self.caught.add(memory.name)
        return f"{catches}\nIt stands, unless you replace it or call `drop_check`."

    def drop_check(self, name: str) -> str:
        """Leave a rule without a check."""
        self.checks[self._named(name).name] = None
        return "Staged."

    def trial(self, check: Check) -> str:
        """What it would have caught; empty if nothing."""
        catches = list(_catches(check, self.past(), self.rules))
        shown = catches[:: -(-len(catches) // _CATCHES_SHOWN) or 1]
        label = f"it fires in {len(catches)} of the last {len(self.past())} sessions"
        return fenced(label, "\n".join(shown)) if catches else ""

    def _named(self, name: str) -> Memory:
        if name.strip() not in self.memories:
            raise ToolException(f"You were given no memory {name[:80]!r}. Copy the name as listed.")
        return self.memories[name.strip()]


def _catches(
    check: Check, past: Sequence[tuple[str, Sequence[Event]]], rules: RuleBook
) -> Iterator[str]:
    table = CheckTable([("", check)], rules)
    for root, events in past:
        for breach in table.replay(events, root)[0].values():
            before = events[: breach.number]
            asked = next((e.text for e in reversed(before) if e.kind == "task"), "")
            ran = next((e.command for e in reversed(before[:-1]) if e.tool == "shell"), "")
            last = f" Its last command: {one_line(ran, 100)}" * bool(check.needs and ran)
            yield f"- {breach.what}. The user had said: {one_line(asked, 140)}{last}"


def _require_faithful(brief: str, memory: Memory, rules: RuleBook) -> None:
    """A brief is told in the memory's place, and nobody reviews it."""
    text = f"{memory.description}\n{memory.body}"
    words = (word for span in SPAN.findall(brief) for word in span.split())
    foreign = [word for word in words if word not in text and not word.startswith("<")]
    if foreign or (harm.is_advised_in(brief, rules) and not harm.is_advised_in(text, rules)):
        what = f"`{foreign[0]}`" if foreign else "a destructive step"
        raise ToolException(f"The brief gives {what}, and the memory does not. Keep to its words.")


def _lines(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, (_plain(text, 200) for text in texts[:_MAX_MOMENTS])))


def _plain(text: str, limit: int) -> str:
    return one_line(redact(clean(text)), limit)
