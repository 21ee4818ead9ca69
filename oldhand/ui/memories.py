"""The memories, as the page lists and shows them."""

import re
from collections.abc import Sequence

from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.rules.book import RuleBook
from oldhand.store.files import memory_file
from oldhand.store.index.topics import Topic
from oldhand.store.store import Store
from oldhand.tools import recall, review
from oldhand.ui import refs

_BY_STEMS = 30
_SHOWN = 20
_SUMMED_UP = re.compile(r"session (.+), [\d-]+$")


def listing(store: Store, query: str, topic: str, limit: int) -> dict[str, object]:
    branch = _branch(store, topic)
    members = (m for m in (branch.members if branch else []) if m.key not in store.kept_elsewhere)
    found = sorted(members, key=lambda m: (MEMORY_TYPES.index(m.type), m.name))
    if query.strip():
        found = _matching(store, query, found)
    return {
        "total": len(found),
        "memories": [_summary(store, memory) for memory in found[:limit]],
        "unreadable": list(map(str, store.index.problems[:_SHOWN])),
    }


def subtopics(store: Store, topic: str) -> list[dict[str, object]]:
    branch = _branch(store, topic)
    return [
        {
            "name": child.name,
            "label": child.path[-1],
            "size": len(child.members),
            "divides": bool(child.children),
        }
        for child in (branch.children if branch else [])
    ]


def details(store: Store, ref: str, rules: RuleBook) -> dict[str, object]:
    memory, evidence = refs.find(store, ref), store.evidence
    assert memory.file
    key, content = memory.key, memory.file.read_bytes()
    file = None if memory.id else memory.file  # its key has changed with each new name
    return {
        **_summary(store, memory),
        **memory.model_dump(mode="json", include={"body", "source", "scope", "use_case"}),
        "told_as": _told_as(memory, store, rules),
        "session": next(iter(_SUMMED_UP.findall(memory.source)), "") * (memory.type == "task"),
        "triggers": memory.called_by.model_dump(),
        "cues": memory.cues and memory.cues.model_dump(include={"moments", "when"}),
        "check": memory.checked_by and memory.checked_by.model_dump(exclude_defaults=True),
        "conduct": store.cues.conduct_of(key)._asdict(),
        "file": str(memory.file),
        "is_shared": store.is_shared or store.project.is_teams(memory.file),
        "text": memory_file.decode(content).replace("\r\n", "\n"),
        "version": refs.version_of(content),
        "told": store.injections.sessions_told(key),
        "effect": evidence.effect(key, last=-1).model_dump(),
        "record": evidence.record(key).model_dump(),
        "verdicts": [verdict.model_dump() for verdict in evidence.assessments(key, _SHOWN)],
        "findings": [f.model_dump(mode="json") for f in reversed(evidence.findings(key, _SHOWN))],
        "sayings": [saying.model_dump() for saying in evidence.sayings(key)[::-1][:_SHOWN]],
        "history": [
            {
                "time": run.time.timestamp(),
                "cause": run.cause,
                "action": own[0].action,
                "diff": review.diff(own),
            }
            for run in store.changes.runs(_SHOWN, key, file)
            if (own := [c for c in run.changes if c.memory == key or c.file == file])
        ],
    }


def _branch(store: Store, topic: str) -> Topic | None:
    return store.index.subjects.find(topic) or store.index.topics.find(topic)


def _told_as(memory: Memory, store: Store, rules: RuleBook) -> str:
    from oldhand.agents.recall.judges.questions import Candidate
    from oldhand.agents.recall.notes.wording import as_edited, note_for

    if memory.type == "task":
        return ""
    candidate = Candidate(memory=as_edited(memory, store), cue="common")
    return note_for(candidate, store.whereabouts(memory), rules.recall)


def _summary(store: Store, memory: Memory) -> dict[str, object]:
    return {
        **memory.model_dump(include={"name", "type", "description"}),
        "ref": refs.ref_of(store, memory),
        "held": store.ledger.why_held(memory),
    }


def _matching(store: Store, query: str, among: Sequence[Memory]) -> list[Memory]:
    """First those that hold every word as typed, even half of one; then the best by stems."""
    words = query.casefold().split()

    def holds_all(memory: Memory) -> bool:
        text = " ".join([*memory.keywords, memory.name, memory.description, memory.body]).casefold()
        return all(word in text for word in words)

    allowed = {memory.file for memory in among}
    found = [
        *filter(holds_all, among),
        *(h.memory for h in recall.shallow(store, query, _BY_STEMS)),
    ]
    return list({memory.file: memory for memory in found if memory.file in allowed}.values())
