"""The tools by which the reflection agent looks beyond its digests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from oldhand.llm.fence import fenced
from oldhand.rules.book import RuleBook
from oldhand.signals.digest import Digest, in_full
from oldhand.signals.withholding import unsaved_turns
from oldhand.tools.citing import digest_numbered

_ANSWER_CHARACTERS = 6_000
_EVENTS_AT_ONCE = 40


@dataclass
class LookingTools:
    digests: Sequence[Digest]
    instructions: Mapping[str, str]
    """The text of each instruction file, by name."""
    find: Callable[[str], bool | None]
    """Whether the checkout has a path or a name. None if it cannot tell."""
    rules: RuleBook
    rules_given: list[str]
    """The names of those that the model has been given. `load_rule` adds to it."""

    def tools(self) -> list[BaseTool]:
        methods = (self.read_events, self.read_instructions, self.exists, self.load_rule)
        return [StructuredTool.from_function(method) for method in methods]

    def read_events(self, session: int, first: int, last: int) -> str:
        """Read some of a session's events in more detail."""
        digest = digest_numbered(self.digests, session)
        part, numbers = digest.session, range(first, min(last + 1, first + _EVENTS_AT_ONCE))
        unsaved = unsaved_turns(part.events, part.first)
        events = {n: event for n in numbers if n not in unsaved and (event := digest.event(n))}
        if not events:
            raise ToolException(f"Session {session} has the events {part.first} to {digest.end}.")
        shown = sum(event.kind != "tool_call" for event in events.values())
        lines = {
            n: in_full(event, part, _ANSWER_CHARACTERS // max(shown, 1))
            for n, event in events.items()
        }
        text = "\n".join(f"{session}.{n} {text}" for n, text in lines.items() if text)
        is_cut = numbers[-1] < min(last, digest.end)
        return fenced("events", text) + f"\nThat is up to event {numbers[-1]}." * is_cut

    def read_instructions(self, file: str, offset: int = 0) -> str:
        """Read one of the repository's instruction files, from a character on."""
        if file not in self.instructions:
            raise ToolException(
                f"The instruction files are: {', '.join(self.instructions) or 'none'}."
            )
        text, end = self.instructions[file], max(offset, 0) + _ANSWER_CHARACTERS
        more = f"\nIt goes on at offset {end}." * (end < len(text))
        return fenced(file, text[max(offset, 0) : end]) + more

    def exists(self, names: list[str]) -> str:
        """Check whether paths, or names in the code, are in the repository now."""
        answers = {True: "yes", False: "no", None: "unknown"}
        return "\n".join(f"{name[:200]}: {answers[self.find(name[:200])]}" for name in names[:12])

    def load_rule(self, name: str) -> str:
        """Read one of the further rules."""
        if name not in self.rules.on_request():
            raise ToolException(f"The rules are: {', '.join(self.rules.on_request())}.")
        self.rules_given += [name] * (name not in self.rules_given)
        return self.rules.prose(name)
