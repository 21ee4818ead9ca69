"""Tell the agent which rule it is breaking: once in a context, and holding it at most once."""

from collections.abc import Sequence

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.agents.recall.state import Focus
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.checks import CheckState, CheckTable


class BreachFinder:
    def __init__(self, memories: Sequence[Memory], rules: RuleBook) -> None:
        self._memories = {memory.key: memory for memory in memories if memory.checked_by}
        self._table = CheckTable.of(self._memories.values(), rules)

    def breaches(self, event: Event, focus: Focus, roots: Sequence[str]) -> list[Candidate]:
        """Brings `focus.due` up to date. A subagent's stop is not the end of the work."""
        if event.kind == "task_done" and focus.parent:
            return []
        state = CheckState(set(focus.due))
        found = self._table.see(event, roots, state)
        focus.due = state.due
        is_in_time = event.kind in ("tool_call", "task_done")
        return [
            Candidate(
                memory=memory,
                cue="check",
                passage=breach.what,
                can_hold=is_in_time and bool(memory.check and memory.check.enforced),
            )
            for breach in found
            for memory in [self._memories[breach.key]]
        ]
