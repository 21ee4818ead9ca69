"""Run the recall graph on an event: at once with the local judge, and later if it is unsure."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace

from oldhand.agents.asking import Asker
from oldhand.agents.recall import graph
from oldhand.agents.recall.judges.doubt import tokens_left
from oldhand.agents.recall.judges.local_judge import LocalRecallJudge
from oldhand.agents.recall.judges.model_judge import ModelRecallJudge
from oldhand.agents.recall.sources.cues import CueFinder
from oldhand.agents.recall.state import Cues, Focus, Loaded, RecallContext, RecallState
from oldhand.models.event import Event
from oldhand.models.trace import Trace
from oldhand.rules.book import RuleBook
from oldhand.settings import ModelSettings, Settings
from oldhand.store.store import Store
from oldhand.tools.toolbox import recall_tools

_CAN_RAISE_ATTENTION = ("task", "plan", "todo", "task_failed")

LaterPass = Callable[[], object]


class RecallAgent:
    """What it decides to inject waits in the store, for an event that can carry it."""

    def __init__(self, store: Store, rules: RuleBook) -> None:
        self._store, self.rules = store, rules
        self._local = LocalRecallJudge(store, rules)
        self._tools = recall_tools(store)
        self._cue_finder = CueFinder(store, rules)

    def observe(
        self,
        event: Event,
        number: int,
        settings: Settings,
        loaded: Loaded,
        asker: Asker | None,
        *,
        can_hold: bool,
        hurried: bool,
    ) -> LaterPass | None:
        """Returns the slow work that the event calls for, if any."""
        focus, is_new = self._focus(event, number)
        if event.kind == "session_start" and event.parent:
            # A subagent sees none of its parent's context, and works on the same request.
            request = Focus.of(event.parent, self._store.journal).request
            event = event.model_copy(update={"kind": "task", "text": request})
        before = (focus.due, focus.has_edited)
        cues = self._cue_finder.find(event, focus, priming=is_new, can_hold=can_hold)
        if (focus.due, focus.has_edited) != before:
            self._store.journal.save_attention(event.session, focus.model_dump_json())
        # Most events bring nothing, and starting the graph costs more than finding that out.
        if not (cues.candidates or cues.failed or event.kind in _CAN_RAISE_ATTENTION):
            return None
        context = self._context(settings, loaded, asker, hurried)
        first = graph.run({"event": event, "number": number, "focus": focus, "cues": cues}, context)
        if "doubt" in first or first.get("put_off"):
            return functools.partial(self._go_on, first, context, asker)
        return None

    def explain(self, request: str, settings: Settings, asker: Asker | None) -> list[Trace]:
        """What a new session that opens with this request would be told. Nothing is recorded."""
        event, focus = Event(session="(why)", kind="task", text=request), Focus()
        cues = self._cue_finder.find(event, focus, priming=True, can_hold=False)
        context = replace(self._context(settings, tuple, asker, False), is_dry=True)
        first = graph.run({"event": event, "number": 1, "focus": focus, "cues": cues}, context)
        return [state["trace"] for state in (first, *self._go_on(first, context, asker))]

    def _go_on(
        self, first: RecallState, context: RecallContext, asker: Asker | None
    ) -> list[RecallState]:
        """The searches that were put off, and then the model."""
        rule, passes = self.rules.recall, [first]
        deadline = time.monotonic() + rule.model_seconds
        context = replace(context, is_first_pass=False, is_hurried=False, deadline=deadline)
        if first.get("put_off") and (state := self._resumed(first)):
            passes.append(graph.run(state, context))
        unsure = next((one for one in passes if "doubt" in one), None)
        if asker and unsure and (state := self._resumed(unsure)):
            tokens = min(rule.model_tokens, tokens_left(state["focus"], context))
            model = ModelRecallJudge(
                self._store, self.rules, asker, self._tools, context.model_seconds, tokens
            )
            state["doubt"] = unsure["doubt"]
            passes.append(graph.run(state, replace(context, model=model)))
        return passes[1:]

    def _resumed(self, earlier: RecallState) -> RecallState | None:
        """None if the event is past helping."""
        event, number, cues = earlier["event"], earlier["number"], earlier["cues"]
        focus = Focus.of(event.session, self._store.journal)
        focus.known.update(note.memory.key for note in earlier.get("notes", []))
        if not self._store.index.catalog.has_searchable or focus.since > number:
            return None
        state: RecallState = {"event": event, "number": number, "progress": earlier["progress"]}
        return state | {"focus": focus, "cues": Cues(cues.area, cues.failed, [])}

    def _context(
        self, settings: Settings, loaded: Loaded, asker: Asker | None, hurried: bool
    ) -> RecallContext:
        rule = self.rules.recall
        # The first search of a store also builds its index, so only a hurried pass is timed.
        seconds = rule.local_seconds if hurried else float("inf")
        # Whoever gives each question more time, or less, means a pass as well.
        patience = settings.model.seconds / ModelSettings.seconds if asker and settings.model else 0
        return RecallContext(
            store=self._store,
            rules=self.rules,
            settings=settings,
            tools=self._tools,
            judge=self._local,
            loaded=loaded,
            deadline=time.monotonic() + seconds,
            is_hurried=hurried,
            model_seconds=rule.model_seconds * patience,
        )

    def _focus(self, event: Event, number: int) -> tuple[Focus, bool]:
        """Also whether the event is the first of a context."""
        focus = before = Focus.of(event.session, self._store.journal)
        if event.kind in ("session_start", "compact"):
            focus = Focus(request=before.request, root=before.root, held=before.held, since=number)
            focus.parent, focus.model_spent = event.parent or before.parent, before.model_spent
            focus.due, focus.has_edited = before.due, before.has_edited
            self._store.injections.drop_waiting(event.session)
        is_new = not focus.is_primed and event.kind != "session_end"
        if is_new or (event.cwd and not focus.root):
            focus = focus.model_copy(update={"root": focus.root or event.cwd, "is_primed": True})
        if focus != before:
            self._store.journal.save_attention(event.session, focus.model_dump_json())
        return focus, is_new
