"""Add up what a batch of reflection did."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from oldhand.models.reflection import Reflection
from oldhand.tools.update import Editor


@dataclass
class WorkLog:
    editors: list[Editor] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    """Those that a model was given."""
    problems: list[str] = field(default_factory=list)

    def note_rules(self, names: Iterable[str]) -> None:
        self.rules += [name for name in names if name not in self.rules]

    def report(self) -> Reflection:
        changes = [change for editor in self.editors for change in editor.changes]
        new = {change.file for change in changes if change.action == "create"}
        final = [(c, c.memory) for c in {c.file: c for c in changes}.values() if c.memory]
        return Reflection(
            sessions=tuple(self.sessions),
            created=tuple(m for c, m in final if c.after is not None and c.file in new),
            revised=tuple(m for c, m in final if c.after is not None and c.file not in new),
            retired=tuple(m for c, m in final if c.after is None and c.file not in new),
            rules=tuple(sorted(self.rules)),
            problems=tuple(self.problems),
            proposed=tuple(text for editor in self.editors for text in editor.proposed),
            held_back=tuple(text for editor in self.editors for text in editor.held_back),
        )
