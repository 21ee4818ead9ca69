"""Of the memories that apply, choose those to inject. These checks hold whichever judge spoke."""

import functools
from collections.abc import Sequence

from oldhand.agents.judges.questions import Candidate, Cue, Verdict
from oldhand.agents.recall import conflicts
from oldhand.agents.recall.loaded import is_loaded
from oldhand.agents.recall.notes import note_for
from oldhand.agents.recall.state import Focus, Note, RecallContext, Weighed
from oldhand.models.event import Event
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.text.trim import count_tokens


def select(
    weighed: Sequence[Weighed], event: Event, focus: Focus, context: RecallContext
) -> tuple[list[Weighed], list[Note]]:
    """Returns the verdicts as they stand in the end, and the notes."""
    rule, settings, loaded = load(RecallRule), context.settings, functools.cache(context.loaded)
    by_key = context.store.index.catalog.by_key
    known = [by_key[key] for key in sorted(focus.known) if key in by_key]
    chosen: dict[str, Note] = {}
    spent, ahead, primed = focus.spent, focus.spent_ahead, list[float]()
    common: list[str] = []
    too_deep = f"depth is {settings.depth}"

    def objection(candidate: Candidate, tokens: float) -> str:
        memory, cue = candidate.memory, candidate.cue
        if memory.key in focus.known or memory.key not in by_key:
            return "already known"
        if why := lack_of_room(cue, tokens):
            return why
        if why := context.store.ledger.why_held(memory, event.text or event.command):
            return f"held back: {why}"
        return "the client has loaded it by itself" if is_loaded(candidate, loaded()) else ""

    def lack_of_room(cue: Cue, tokens: float) -> str:
        if not settings.session_tokens:
            return "the session is in the holdout"
        if spent + tokens > settings.session_tokens:
            return "the session has used its tokens"
        if cue == "always":
            return "priming has used its tokens" * (sum(primed) + tokens > rule.tokens_priming)
        # The common traps are short, have a budget of their own, and count as one.
        places = len(chosen) - len(primed) - max(len(common) - (cue != "common"), 0)
        if places >= settings.depth:
            return too_deep
        if cue == "common" and ahead and ahead + tokens > rule.tokens_ahead:
            return "common traps have used their tokens"
        return ""

    # One that has ended goes first, so that it displaces no older memory.
    final = [
        Weighed(candidate, Verdict(applies=False, why=f"it held until {candidate.memory.until}"))
        for candidate, _ in weighed
        if candidate.memory.has_ended(event.time)
    ]
    weighed = [one for one in weighed if not one.candidate.memory.has_ended(event.time)]
    for candidate, verdict in conflicts.newest_first(weighed, context.store):
        memory = candidate.memory
        if verdict.applies and memory.key in context.store.left_to_server:
            verdict = Verdict(applies=False, why="the team's server speaks for it")
        elif verdict.applies and memory.key not in chosen:
            text = note_for(candidate, context.store.whereabouts(memory))
            holds = candidate.can_hold and memory.key not in focus.held
            why_not = "" if holds else objection(candidate, count_tokens(text))
            if not why_not:
                told = [*known, *(note.memory for note in chosen.values())]
                why_not, caveat = conflicts.check(memory, told, weighed, context.store)
                text, why_not = text + caveat, "" if holds else why_not
            if why_not:
                verdict = Verdict(applies=False, why=why_not, is_put_off=why_not == too_deep)
            else:
                chosen[memory.key] = Note(memory, verdict.why, text, holds)
                spent += count_tokens(text)
                ahead += count_tokens(text) * (candidate.cue == "common")
                common += [memory.key] * (candidate.cue == "common")
                primed += [count_tokens(text)] * (candidate.cue == "always")
        elif verdict.applies:
            continue
        final.append(Weighed(candidate, verdict))
    return final, list(chosen.values())
