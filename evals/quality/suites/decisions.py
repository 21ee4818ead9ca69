"""Generation: whether what an old chat settled reaches the agent with a later bug report."""

from pathlib import Path

from evals.quality.data import Record, records
from evals.quality.events import agent, injected, mentions, tokens, user, whole_session
from evals.quality.figures import Figures, average, share
from evals.quality.systems import System

MOST_TOKENS = 500

Chat = list[Record]


def score(system: System, data: Path) -> Figures:
    tasks = records(data / "decisions.jsonl")
    chats = _history(tasks, records(data / "decoys.jsonl"))
    past = [whole_session(f"chat-{n}", *map(_event, chat)) for n, chat in enumerate(chats)]
    bugs = [whole_session(f"bug-{n}", user(task["bug_report"])) for n, task in enumerate(tasks)]
    with system.project() as project:
        project.replay(past)
        # Only the session's start and the report itself come in time to help.
        notes = [injected(replies[:2]) for replies in project.replay(bugs, learn=False)]
    return {
        "delivered": share(list(map(_is_delivered, tasks, notes))),
        "tokens_per_task": average(list(map(tokens, notes))),
    }


def _history(tasks: list[Record], decoys: list[Chat]) -> list[Chat]:
    """Decisions lie at two ages among the decoys, so that recency finds none of them."""
    originals = [task["chats"][0] for task in tasks]
    amendments = [chat for task in tasks for chat in task["chats"][1:]]
    middle = len(decoys) // 2
    return originals[::2] + decoys[:middle] + originals[1::2] + amendments + decoys[middle:]


def _event(turn: Record) -> Record:
    return (user if turn["role"] == "user" else agent)(turn["text"])


def _is_delivered(task: Record, note: str) -> bool:
    if task.get("stale") and mentions(note, task["stale"]):
        return False
    return mentions(note, *task["facts"]) and tokens(note) <= MOST_TOKENS
