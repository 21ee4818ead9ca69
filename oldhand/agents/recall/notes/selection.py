"""Of the memories that apply, choose those to inject. These checks hold whichever judge spoke."""

import functools
from collections.abc import Sequence

from oldhand.agents.recall.judges.questions import Candidate, Cue, Verdict
from oldhand.agents.recall.notes import conflicts, earlier_work
from oldhand.agents.recall.notes.loaded import is_loaded
from oldhand.agents.recall.notes.wording import as_edited, note_for
from oldhand.agents.recall.state import Focus, Note, RecallContext, Weighed
from oldhand.audit.branches import is_elsewhere
from oldhand.models.event import Event
from oldhand.text.trim import count_tokens

ALREADY_TOLD = "it was already told"
PRIMING = ("always", "standing")


def select(
    weighed: Sequence[Weighed],
    event: Event,
    focus: Focus,
    context: RecallContext,
    reserved: float = 0,
) -> tuple[list[Weighed], list[Note]]:
    """Returns the verdicts as they stand in the end, and the notes."""
    store, rules, settings = context.store, context.rules, context.settings
    rule, loaded = rules.recall, functools.cache(context.loaded)
    by_key = store.index.catalog.by_key
    known = [by_key[key] for key in sorted(focus.known) if key in by_key]
    chosen: dict[str, Note] = {}
    too_deep = f"depth is {settings.depth}"

    def sizes(*cues: str) -> list[float]:
        return [count_tokens(n.text) for n in chosen.values() if not cues or n.cue in cues]

    def objection(candidate: Candidate, tokens: float) -> str:
        memory, cue = candidate.memory, candidate.cue
        told = focus.broken if cue == "check" else focus.known
        if memory.key in told or (memory.key not in by_key and cue != "handover"):
            return ALREADY_TOLD if memory.key in told else "it is gone"
        if why := lack_of_room(cue, tokens) or why_held(candidate):
            return why
        is_there = cue != "check" and is_loaded(candidate, loaded())
        return "the client has loaded it by itself" * is_there

    def why_held(candidate: Candidate) -> str:
        memory = candidate.memory
        if is_elsewhere(store.ledger.bindings(memory.key), store.project.root, rules):
            return "what it cites is on another branch"
        if candidate.cue == "check":
            why = store.ledger.why_doubted(memory)
        else:
            why = store.ledger.why_held(memory, event.text or event.command)
        return why and f"held back: {why}"

    def lack_of_room(cue: Cue, tokens: float) -> str:
        if not settings.session_tokens:
            return "the session is in the holdout"
        if focus.spent + sum(sizes()) + tokens > settings.session_tokens:
            return "the session has used its tokens"
        primed, common = sizes(*PRIMING), sizes("common")
        if cue in PRIMING:
            is_standing = cue == "standing"
            is_full = sum(primed) + tokens > rule.tokens_priming - reserved * is_standing
            is_full |= is_standing and len(primed) >= rule.standing_rules
            return "priming has used its room" * is_full
        # The common traps are short, have a budget of their own, and count as one.
        places = len(chosen) - len(primed) - max(len(common) - (cue != "common"), 0)
        if places >= settings.depth:
            return too_deep
        ahead = focus.spent_ahead + sum(common)
        room = min(rule.tokens_ahead, rule.tokens_priming - focus.spent_priming - sum(primed))
        return "common traps have used their tokens" * bool(
            cue == "common" and ahead and ahead + tokens > room
        )

    # One that has ended goes first, so that it displaces no older memory.
    final = [
        Weighed(candidate, Verdict(applies=False, why=f"it held until {candidate.memory.until}"))
        for candidate, _ in weighed
        if candidate.memory.has_ended(event.time)
    ]
    weighed = [one for one in weighed if not one.candidate.memory.has_ended(event.time)]
    for candidate, verdict in conflicts.newest_first(weighed, context):
        memory = candidate.memory
        if verdict.applies and memory.key in store.kept_elsewhere:
            verdict = Verdict(applies=False, why="the team's server speaks for it")
        elif verdict.applies and memory.key not in chosen:
            if memory.type == "task" and not candidate.note:
                note = earlier_work.in_a_few_lines(memory, store)
                candidate = candidate.model_copy(update={"note": note})
            worded = candidate.model_copy(update={"memory": as_edited(memory, store)})
            text = note_for(worded, store.whereabouts(memory), rule)
            holds = candidate.can_hold and memory.key not in focus.held
            if not holds:
                why_not = objection(candidate, count_tokens(text))
            else:  # a person set a guard by hand, but a check outlives its rule
                why_not = why_held(candidate) if candidate.cue == "check" else ""
            if not why_not:
                told = [*known, *(note.memory for note in chosen.values())]
                why_not, caveat = conflicts.check(memory, told, weighed, context)
                text, why_not = text + caveat, "" if holds else why_not
            if why_not:
                verdict = Verdict(applies=False, why=why_not, is_put_off=why_not == too_deep)
            else:
                cue, is_partial = candidate.cue, candidate.is_partial
                chosen[memory.key] = Note(memory, verdict.why, text, holds, cue, is_partial)
        elif verdict.applies:
            continue
        elif memory.key in focus.known:
            verdict = Verdict(applies=False, why=ALREADY_TOLD)
        final.append(Weighed(candidate, verdict))
    return final, list(chosen.values())
