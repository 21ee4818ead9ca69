"""Notice a run of commands that several sessions have gone through in the same order."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from oldhand.agents.reflection.state import Draft
from oldhand.models.evidence import Recap, Saying
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schemas.base import CommandRule
from oldhand.rules.schemas.reflection import WorkflowRule
from oldhand.signals.commands import Command, parse
from oldhand.signals.session import Session
from oldhand.text.terms import slug
from oldhand.text.trim import code, one_line
from oldhand.tools.update import stable_id

_INSTALLING = frozenset({"install", "i", "ci", "add", "sync"})


def recurring(
    session: Session, recap: Recap, others: Callable[[], Sequence[Recap]]
) -> Draft | None:
    rule, ours = load(WorkflowRule), _steps(recap)
    if not recap.requests or not _is_procedure(ours, list(ours)):
        return None
    theirs = [(other, _steps(other)) for other in others()]
    shared = {tuple(_in_common(list(ours), list(steps))) for _, steps in theirs}
    for heads in sorted(shared, key=lambda heads: (-len(heads), heads)):
        alike = [(o, steps) for o, steps in theirs if _in_common(heads, list(steps)) == list(heads)]
        if _is_procedure(ours, heads) and len(alike) + 1 >= rule.sessions:
            runs = [ours, *(steps for _, steps in alike)]
            steps = [_general([run[head] for run in runs]) for head in heads]
            requests = [r for other in (recap, *(o for o, _ in alike)) for r in other.requests[:1]]
            return _draft(session, heads, steps, requests, len(runs))
    return None


def _draft(
    session: Session, heads: Sequence[str], steps: list[str], requests: list[str], times: int
) -> Draft:
    title = one_line(min(requests, key=len).split("\n")[0], 80).rstrip(".")
    numbered = "\n".join(f"{number}. {code(step)}" for number, step in enumerate(steps, 1))
    memory = Memory(
        id=stable_id("workflow", *heads),
        name=slug(title),
        type="skill",
        description=f"The steps for requests such as: {title}",
        body=f"{numbered}\n\n**Why:** {times} sessions ran these in this order, with success.",
        use_case=" / ".join(one_line(request, 120) for request in requests[:3]),
        source=f"recurred until session {session.name}, {session.day}",
    )
    saying = Saying(session=session.name, events=(session.last,), quote="", signs=("recurrence",))
    return Draft(memory=memory, saying=saying, is_doubtful=True)


def _steps(recap: Recap) -> dict[str, Command]:
    """By their opening words, in the order in which they first worked."""
    worked = (
        command for text, failed in recap.ran.items() if not failed for command in parse(text)
    )
    steps: dict[str, Command] = {}
    for command in worked:
        if command.head and command.script not in recap.created:
            steps.setdefault(" ".join(command.head), command)
    return steps


def _is_procedure(steps: dict[str, Command], heads: Sequence[str]) -> bool:
    rule = load(WorkflowRule)
    special = [
        command
        for command in map(steps.__getitem__, heads)
        if not (command.purposes or command.verbs & _INSTALLING)
        and command.program not in load(CommandRule).everyday_programs
    ]
    return len(heads) >= rule.fewest_steps and len(special) >= 2


def _in_common(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    found = [head for block in blocks for head in ours[block.a : block.a + block.size]]
    return found[: load(WorkflowRule).most_steps]


def _general(runs: Sequence[Command]) -> str:
    """With a placeholder for each word that differed between the runs."""
    words = runs[0].text.split()
    common = set(words).intersection(*(run.text.split() for run in runs))
    shown = [word if word in common else "<…>" for word in words]
    return " ".join(w for at, w in enumerate(shown) if w != "<…>" or shown[at - 1] != "<…>")
