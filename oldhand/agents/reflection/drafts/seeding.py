"""Start a store with what the repository's own files and history show."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path

from oldhand.agents.reflection.drafts.fingerprints import marks_of
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.audit.commits import Commit, explained_commits
from oldhand.audit.systems import own_files, references
from oldhand.audit.tree import Tree
from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.signals.digest import Digest
from oldhand.signals.relations import relate
from oldhand.signals.session import Session
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools.update import stable_id

_FILE_CHARACTERS, _COMMIT_CHARACTERS = 2_500, 500


def keep_pointers(context: ReflectionContext, instructions: Sequence[Path]) -> None:
    """What is known already, or was once seeded and then removed, is left out."""
    store, editor = context.store, context.editor
    for found in references(Tree(store.project.root, context.rules), instructions, date.today()):
        memory = found.model_copy(update={"id": stable_id("seed", found.description)})
        is_unwanted = any(map(store.evidence.was_forgotten, marks_of(memory)))
        if is_unwanted or store.changes.was_written(memory.key):
            continue
        near = editor.near(memory.description, 3)
        if all(relate(other, memory, context.rules).kind == "distinct" for other in near):
            editor.create(memory)


def digests_of_repository(store: Store, rules: RuleBook, room: float) -> list[Digest]:
    """The files and commit messages as one session, in which no user speaks."""
    tree = Tree(store.project.root, rules)
    files = [
        (f"FILE {name}: {one_line(tree.read(name), _FILE_CHARACTERS)}", None)
        for name in own_files(tree)
    ]
    commits = [(_line_for(each), each.day) for each in explained_commits(tree)]
    chosen = _fitting(files, room / 3)
    chosen += _fitting(commits, room - sum(count_tokens(text) for text, _ in chosen))[::-1]
    events = [
        Event(
            session="seeding",
            kind="message",
            text=text,
            time=day and datetime.combine(day, time(), UTC),
        )
        for text, day in chosen
    ]
    lines = [(number, event.text) for number, event in enumerate(events, 1)]
    session = Session("seeding", events, str(tree.root), rules)
    return [Digest(session, 0, len(events), lines, True, {})] if events else []


def _line_for(commit: Commit) -> str:
    message = one_line(f"{commit.subject}. {commit.body}", _COMMIT_CHARACTERS)
    return f"COMMIT {commit.id[:12]}, {commit.day}: {message}"


def _fitting(
    items: Sequence[tuple[str, date | None]], room: float
) -> list[tuple[str, date | None]]:
    return [item for item in items if (room := room - count_tokens(item[0]) - 2) >= 0]
