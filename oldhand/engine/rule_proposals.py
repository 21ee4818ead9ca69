"""Propose changes to a project's rules, from verdicts and from what the user rejects or edits."""

import io
import shutil
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml import YAML

from oldhand.engine.core import Engine
from oldhand.engine.replay import scratch_engine
from oldhand.models.review import Proposal, Step
from oldhand.rules import files
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools.update import Editor, editing

_EXAMPLES = 8
_MAX_COPIED = 1_000
_MAX_EVENTS = 400

_Idea = tuple[str, str, Mapping[str, Any], str]
"""The rule, the reason, its new settings, and prose to add."""


def propose_rules(engine: Engine) -> list[str]:
    """Returns what was left for review. A rule has one open proposal at a time."""
    store, proposed = engine.store, []
    with editing(store, "check of the rules") as editor:
        _notice_hand_edits(store, editor)
    busy = {p.steps[0].target for p in store.proposals.in_state("open") if p.kind == "rule"}
    for name, reason, settings, prose in list(_ideas(store, engine.rules)):
        text = _rule_text(store, name, settings, prose)
        step = Step(action="rule", target=name, text=text)
        proposal = Proposal(kind="rule", summary=reason, steps=[step])
        if name in busy or store.proposals.was_made(proposal):
            continue
        effect = _effect(engine, name, text) if settings else "Only a model judge reads this."
        proposal.summary = f"Change the rule `{name}`: {reason} {effect}"
        with editing(store, "check of the rules"):
            store.proposals.add(proposal)
        busy.add(name)
        proposed.append(proposal.summary)
    return proposed


def _notice_hand_edits(store: Store, editor: Editor) -> None:
    for key in store.evidence.said_without_reaction():
        written, memory = store.changes.last_written(key), editor.find(key)
        signs = store.evidence.sayings(key)[0].signs
        if written and memory is None:
            store.proposals.react(key, signs, liked=False)
        elif written and memory and not editor.is_ours(memory):
            example = f"The user reworded a memory as: {one_line(memory.body, 200)}"
            store.proposals.react(key, signs, liked=True, example=example)


def _ideas(store: Store, rules: RuleBook) -> Iterator[_Idea]:
    rule = rules.evolution
    # What led to one change of a rule is not counted towards the next.
    reactions = store.proposals.reactions(since=store.proposals.last_on_rule("extracting"))
    if (
        len(examples := [example for _, _, example in reactions if example])
        >= rule.fewest_reactions
    ):
        lines = "\n".join(f"- {example}" for example in examples[-_EXAMPLES:])
        reason = "show the model how you have reacted to its memories."
        yield "extracting", reason, {}, f"In this project:\n\n{lines}"

    by_key = store.index.catalog.by_key
    verdicts = store.evidence.effects(since=store.proposals.last_on_rule("recall"))
    effects = [e for key, e in verdicts if key in by_key and not by_key[key].is_triggered]
    useless = sum(effect != "helped" for effect in effects)
    if len(effects) >= rule.fewest_verdicts and useless >= rule.lopsided * len(effects):
        now = rules.recall
        bars = {"bar": now.bar, "bar_without_embeddings": now.bar_without_embeddings}
        reason = f"{useless} of the last {len(effects)} injected notes were unused or hurt."
        yield "recall", reason, {k: round(v + rule.bar_step, 3) for k, v in bars.items()}, ""


def _rule_text(store: Store, name: str, settings: Mapping[str, Any], prose: str) -> str:
    """The project's own file for the rule, with this laid over it."""
    path = store.project.rule_folders["project"] / f"{name}.md"
    present = (
        files.read(path, "project") if path.is_file() else files.RuleFile(name, path, "project")
    )
    fields = {
        "when": present.when,
        "prose": "replace" if present.replaces_prose and not prose else "",
        "settings": files.overlay(present.settings, settings, appending=False),
        "add": present.add,
    }
    frontmatter = io.StringIO()
    YAML().dump({"format": files.FORMAT, **{k: v for k, v in fields.items() if v}}, frontmatter)
    return f"---\n{frontmatter.getvalue()}---\n{prose or present.prose}\n"


def _effect(engine: Engine, name: str, text: str) -> str:
    path = engine.store.project.rule_folders["project"] / f"{name}.md"
    sessions = engine.store.journal.latest(engine.rules.evolution.replayed_sessions)
    books = (engine.rules, engine.rules.with_file(files.parse(text, path, "project")))
    before, after = (_replayed(engine, sessions, book) for book in books)
    figures = ", ".join(f"{label} {before[label]:.0f} → {after[label]:.0f}" for label in before)
    return f"Replaying the last {len(sessions)} sessions: {figures}."


def _replayed(engine: Engine, sessions: list[str], book: RuleBook) -> dict[str, float]:
    """From the memories that people wrote; what was learned is learned again, or not."""
    totals = dict.fromkeys(("notes learned", "memories injected", "tokens injected"), 0.0)
    with scratch_engine(engine.settings, book) as scratch:
        folder = scratch.store.project.private_folder
        folder.mkdir(exist_ok=True)
        written = [m.file for m in engine.store.memories if m.file and not m.is_learned]
        for number, file in enumerate(written[:_MAX_COPIED]):
            shutil.copyfile(file, folder / f"{file.stem}-{number}.md")
        scratch.store.refresh()
        for session in sessions:
            for event in engine.store.journal.events(session, limit=_MAX_EVENTS):
                injection = scratch.observe(event)
                totals["memories injected"] += len(injection.memories)
                totals["tokens injected"] += count_tokens(injection.context)
            created = scratch.reflect([session]).created
            totals["notes learned"] += sum(memory.type != "task" for memory in created)
    return totals
