"""Find duplicates, conflicts and stale citations, and repair what is safe to repair."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from oldhand.agents.reflection.drafts import lessons
from oldhand.agents.reflection.drafts.notes import hide_old_rule
from oldhand.agents.reflection.state import Anomalies, Pair, ReflectionContext
from oldhand.agents.reflection.upkeep.merging import merged
from oldhand.audit.cited import citations
from oldhand.audit.staleness import Gone, describe, follow_renames, reports_on
from oldhand.models.memory import Memory
from oldhand.models.review import merging, retiring, revising
from oldhand.rules.book import RuleBook
from oldhand.signals.relations import relate
from oldhand.signals.statements import is_stated
from oldhand.store.store import Store
from oldhand.text.stems import stems


def detect(
    changed: Sequence[Memory], cited: Sequence[Memory], context: ReflectionContext
) -> Anomalies:
    """Look at what `changed`, and at what the session was told: `cited`."""
    notes = [memory for memory in changed if memory.type != "task"]
    unchecked = context.store.ledger.unchecked(m for m in (*notes, *cited) if m.type != "task")
    compare(dict.fromkeys(unchecked), context)
    keys = {memory.key for memory in (*notes, *unchecked)}
    pairs = [p for p in known_pairs(context) if {p.old.key, p.new.key} & keys] if keys else []
    same_fix = lessons.with_same_fix(context) if any(m.is_triggered for m in notes) else []
    held = filter(None, map(context.editor.find, context.store.ledger.held("stale")))
    return Anomalies(same_fix, pairs, stale([*notes, *cited, *held], context.store, context.rules))


def compare(unchecked: Iterable[Memory], context: ReflectionContext) -> None:
    """Each is judged once for each wording, so the cost follows what changed."""
    ledger = context.store.ledger
    compared: set[frozenset[str]] = set()
    for memory in unchecked:
        text = f"{memory.description}\n{memory.body}"
        near = context.editor.near(text, context.rules.anomalies.neighbours + 1)
        words = set(stems(text[:1_000]))
        others = [
            other
            for other in near
            if other.key != memory.key and frozenset((memory.key, other.key)) not in compared
            if words & set(stems(f"{other.description}\n{other.body}"[:1_000]))
        ]
        compared.update(frozenset((memory.key, other.key)) for other in others)
        relations = [(other, relate(other, memory, context.rules)) for other in others]
        ledger.mark_checked(memory, relations)


def known_pairs(context: ReflectionContext) -> list[Pair]:
    pairs: dict[frozenset[str], Pair] = {}
    for key, other_key, digests, relation in context.store.ledger.relations():
        one, other = context.editor.find(key), context.editor.find(other_key)
        if one and other and one.digest + other.digest == digests:
            old, new = sorted((other, one), key=_age)
            pairs[frozenset((key, other_key))] = Pair(old, new, relation)
    return list(pairs.values())


def stale(
    memories: Sequence[Memory], store: Store, rules: RuleBook
) -> list[tuple[Memory, tuple[Gone, ...]]]:
    ledger = store.ledger
    if not store.has_checkout:
        return []  # each connected machine checks against its own checkout
    checked, found = {memory.key: memory for memory in memories}, []
    for key, report in reports_on(memories, store, rules).items():
        ledger.note_citations(key, report.present)
        cited = {citation.key for citation in citations(checked[key], rules)} - report.present
        absent = [binding for binding in ledger.bindings(key) if binding.citation in cited]
        ledger.bind(key, [*absent, *report.bindings])
        if report.gone:
            found.append((checked[key], report.gone))
        else:
            ledger.release(key, "stale")
    return found


def repair(found: Anomalies, context: ReflectionContext, *, approved: bool = False) -> None:
    """`approved` lets a rename be followed in a person's file too."""
    for group in found.same_fix if context.rules.anomalies.merge_same_fix else ():
        lessons.merge(group, context)
    for pair in found.pairs:
        old, new = context.editor.find(pair.old.key), context.editor.find(pair.new.key)
        if old and new and not pair.relation.is_proposed:
            is_restated = is_stated(old, context.rules) and is_stated(new, context.rules)
            is_same = pair.relation.kind == "duplicate" and old.until == new.until
            if is_restated and (old.type != new.type or context.store.ledger.why_held(old)):
                is_same = False
            mend = _merge if is_same else _prefer_newer if is_restated else _resolve
            mend(Pair(old, new, pair.relation), context)
    for memory, gone in found.stale:
        if context.editor.find(memory.key) == memory:
            mend_citations(memory, gone, context, approved)


def _merge(pair: Pair, context: ReflectionContext) -> None:
    def standing(memory: Memory) -> tuple[bool, int]:
        return not context.editor.is_ours(memory), len(set(stems(memory.body)))

    absorbed, kept = sorted((pair.new, pair.old), key=standing)
    fuller = merged(kept, absorbed)
    steps = [merging(absorbed, kept), *([revising(kept, fuller)] if fuller != kept else [])]
    summary = f"Merge {absorbed.name} into {kept.name}: {pair.relation.why}"
    context.suggest("duplicate", summary, steps, sure=pair.relation.sure)


def _prefer_newer(pair: Pair, context: ReflectionContext) -> None:
    """Of two stated rules. Whether both stand is for the user to say, by rejecting the proposal."""
    editor, (old, new, relation) = context.editor, pair
    if new.until and not old.until:
        return  # an exception for a while, after which the older stands again
    if "superseded" in context.store.ledger.holds(new):
        return
    summary = f"Retire {old.name}: {new.name} was said later ({relation.why})"
    is_sure = relation.sure and (old.type != "user" or new.type == "user")
    is_retired = context.suggest(relation.kind, summary, [retiring(old)], sure=is_sure)
    if is_retired or editor.proposed[-1:] == [summary]:
        hide_old_rule(old, context)
    if editor.proposed[-1:] == [summary]:
        editor.hold(old, "superseded", f"{new.name} was said later")


def _resolve(pair: Pair, context: ReflectionContext) -> None:
    backing = context.store.evidence.backing
    lead = backing(pair.old.key) - backing(pair.new.key)
    old_stands = lead >= context.rules.anomalies.evidence_lead
    loser, winner = (pair.new, pair.old) if old_stands else (pair.old, pair.new)
    ground = f"has {lead} more sessions behind it" if old_stands else "is newer"
    if not old_stands and _age(pair.old)[0] == _age(pair.new)[0] and not pair.new.is_learned:
        ground = "may or may not be newer"
    summary = f"Retire {loser.name}: it conflicts with {winner.name}, which {ground}"
    # The user's latest word is never overruled unasked, whatever the count.
    is_sure = pair.relation.sure and not old_stands and pair.new.is_learned
    is_retired = context.suggest("conflict", summary, [retiring(loser)], sure=is_sure)
    if is_sure:
        hide_old_rule(loser, context)
    if is_sure and not is_retired and context.editor.proposed[-1:] == [summary]:
        context.editor.hold(loser, "superseded", f"{winner.name} replaces it")


def mend_citations(
    memory: Memory, gone: Sequence[Gone], context: ReflectionContext, approved: bool = False
) -> None:
    editor, followed = context.editor, follow_renames(memory, gone)
    if followed != memory and approved:
        memory = editor.revise(memory, followed, approved=True)
    elif followed != memory:
        summary = f"Update {memory.name}: {describe([g for g in gone if g.renamed_to])}"
        context.suggest("stale", summary, [revising(memory, followed)], sure=True)
        memory = editor.find(memory.key) or memory
    is_mended = memory.body == followed.body and all(g.renamed_to for g in gone)
    if not is_mended:
        editor.hold(memory, "stale", describe(gone))


def _age(memory: Memory) -> tuple[date, float, int]:
    """By its own date, then by its file's. One that is yet to be written is the newest, and of
    two such the one that was said later."""
    written = memory.file.stat().st_mtime if memory.file and memory.file.exists() else None
    day = date.fromtimestamp(written) if written else date.today()
    event = re.search(r"\bevent (\d{1,9})\b", memory.source)
    return memory.updated or day, written or float("inf"), int(event[1]) if event else 0
