"""Offer the instruction file a line for each rule that nearly every session needs."""

from collections import Counter

from oldhand.agents.reflection.state import ReflectionContext
from oldhand.harnesses.registry import instruction_files
from oldhand.models.review import Proposal, Step
from oldhand.signals.instructions import file_for_lines, line_for, says_all


def offer_lines(context: ReflectionContext) -> None:
    """There it costs no hook, and reaches every client and teammate."""
    store, rule = context.store, context.rules.reflecting
    latest = [each.session for each in store.footprints.recent() if not each.parent]
    sessions = set(latest[-rule.instruct_sessions :])
    if not store.has_checkout or len(sessions) < rule.instruct_sessions:
        return
    needed = Counter(key for key, _ in store.evidence.needs("session", sessions))
    often = (key for key, times in needed.items() if times >= rule.instruct_share * len(sessions))
    for memory in filter(None, map(context.editor.find, often)):
        line, file = line_for(memory), file_for_lines(store.project.root)
        if not (line and file) or memory.why_private or store.ledger.why_held(memory):
            continue
        was_offered = any(p.kind == "instruction" for p in store.proposals.about(memory.key))
        if was_offered or says_all(instruction_files(store.project.root), line):
            continue
        share = f"{needed[memory.key]} of the last {len(sessions)} sessions needed it"
        summary = f"Add {memory.name} to {file.name}: {share}"
        step = Step(action="instruct", target=memory.key, text=line)
        store.proposals.add(Proposal(kind="instruction", summary=summary, steps=[step]))
        context.editor.proposed.append(summary)
