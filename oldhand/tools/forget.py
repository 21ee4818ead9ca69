"""Erase memories for good."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass

from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.text.trim import sentences, without_emphasis
from oldhand.tools.recall import named
from oldhand.tools.update import editing, stable_id

_SHORTEST_PHRASE, _LONGEST_PHRASE = 16, 80
_MAX_PHRASES = 30


@dataclass(frozen=True)
class Forgotten:
    memories: list[Memory]
    sessions: set[str]
    still_in: list[Memory]
    """Other memories that have the same words."""
    sessions_elsewhere: int = 0
    """How many were erased in the user's other projects."""


def forget(
    store: Store,
    names: Sequence[str],
    marks_of: Callable[[Memory], list[str]],
    everywhere: bool,
    also_sessions: Collection[str] = (),
) -> Forgotten:
    """With `everywhere`, also the sessions that taught or quote them, and their summaries."""
    eraser, evidence, sessions = store.eraser, store.evidence, set(also_sessions)
    with editing(store, "forget") as editor:
        memories = list(dict.fromkeys(named(store, name) for name in names))
        phrases = {memory.key: _phrases(memory, store) for memory in memories}
        for memory in memories if everywhere else ():
            sessions |= {saying.session for saying in evidence.sayings(memory.key)}
            sessions |= {found.session for found in evidence.findings(memory.key, limit=-1)}
            sessions |= eraser.sessions_quoting(phrases[memory.key])
        summaries = filter(None, (editor.find(stable_id("task", name)) for name in sessions))
        memories = list(dict.fromkeys([*memories, *summaries]))
        for memory in memories:
            editor.forget(memory, marks_of(memory))
    eraser.erase_sessions(sessions)
    active = store.index.catalog.by_key.keys()
    for memory in memories:
        eraser.erase_mentions(memory.key, phrases.get(memory.key, []), active)
    eraser.compact()
    # A summary's words are a request, which another project may well have had too.
    wide = [m for m in memories if m.type == "user" or (everywhere and m.type != "task")]
    others = store.siblings() if wide else ()
    elsewhere = [_in_another_project(other, wide, phrases, everywhere) for other in others]
    memories += [twin for each in elsewhere for twin in each.memories]
    every = [phrase for quoted in phrases.values() for phrase in quoted]
    same = [m for m in store.memories if any(p in f"{m.description}\n{m.body}" for p in every)]
    return Forgotten(memories, sessions, same, sum(len(each.sessions) for each in elsewhere))


def forget_mentions(store: Store, forgotten: Forgotten, everywhere: bool) -> None:
    """Of what a team's server has forgotten, this machine has the notes and the sessions."""
    eraser, sessions = store.eraser, set(forgotten.sessions)
    for memory in forgotten.memories:
        phrases = _phrases(memory, store)
        sessions |= eraser.sessions_quoting(phrases if everywhere else ())
        eraser.erase_mentions(memory.key, phrases, store.index.catalog.by_key)
    eraser.erase_sessions(sessions)
    eraser.compact()


def _in_another_project(
    other: Store, memories: Sequence[Memory], phrases: dict[str, list[str]], everywhere: bool
) -> Forgotten:
    """Every project has indexed the user's memories, and any may have taught or quoted one."""
    eraser, personal = other.eraser, [memory for memory in memories if memory.type == "user"]
    sessions, twins = set[str](), list[Memory]()
    with closing(other):
        if everywhere:
            # A rule may have been said there too. A lesson in the same words is that project's own.
            said = {memory.body: phrases[memory.key] for memory in memories if memory.is_rule}
            own = (m for m in other.memories if not other.project.is_teams(m.file))
            twins = [m for m in own if m.body in said and m.type != "user"]
            phrases = phrases | {twin.key: said[twin.body] for twin in twins}
            taught = (other.evidence.sayings(memory.key) for memory in (*personal, *twins))
            sessions |= {saying.session for sayings in taught for saying in sayings}
            sessions |= eraser.sessions_quoting(p for m in memories for p in phrases[m.key])
        if not (personal or twins or sessions):
            return Forgotten([], set(), [])
        with editing(other, "forget") as editor:
            summaries = [editor.find(stable_id("task", name)) for name in sessions]
            for memory in (*personal, *twins, *filter(None, summaries)):
                editor.forget(memory, ())
        eraser.erase_sessions(sessions)
        for key in (change.memory.key for change in editor.changes if change.memory):
            eraser.erase_mentions(key, phrases.get(key, []), other.index.catalog.by_key)
    eraser.compact()
    return Forgotten(twins, sessions, [])


def _phrases(memory: Memory, store: Store) -> list[str]:
    """Stretches of its own words that are too long to occur by chance."""
    claim = memory.body.split("\n\n**")[0]
    quotes = (saying.quote for saying in store.evidence.sayings(memory.key))
    text = without_emphasis("\n".join([memory.description, claim, *quotes]))
    found = (s.removeprefix("Goal: ")[:_LONGEST_PHRASE].rstrip(".…") for s in sentences(text))
    return list(dict.fromkeys(p for p in found if len(p.encode()) >= _SHORTEST_PHRASE))[
        :_MAX_PHRASES
    ]
