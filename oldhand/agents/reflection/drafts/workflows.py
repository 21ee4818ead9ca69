"""Notice a run of commands that several sessions have gone through in the same order."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from oldhand.agents.reflection.state import Draft
from oldhand.models.evidence import Recap, Saying
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import Command, parse
from oldhand.signals.session import Session
from oldhand.text.terms import slug
from oldhand.text.trim import code, one_line
from oldhand.tools.update import stable_id

_INSTALLING = frozenset({"install", "i", "ci", "add", "sync"})


def recurring(
    session: Session, recap: Recap, others: Callable[[], Sequence[Recap]]
) -> Draft | None:
    rules, rule = session.rules, session.rules.workflows
    ours = _steps(recap, rules)
    if not recap.requests or not _is_procedure(ours, list(ours), rules):
        return None
    theirs = [(other, _steps(other, rules)) for other in others()]
    shared = {tuple(_in_common(list(ours), list(steps), rules)) for _, steps in theirs}
    for heads in sorted(shared, key=lambda heads: (-len(heads), heads)):
        alike = [(o, s) for o, s in theirs if _in_common(heads, list(s), rules) == list(heads)]
        if _is_procedure(ours, heads, rules) and len(alike) + 1 >= rule.sessions:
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


def _steps(recap: Recap, rules: RuleBook) -> dict[str, Command]:
    """By their opening words, in the order in which they first worked."""
    lines = (text for text, failed in recap.ran.items() if not failed)
    worked = (command for line in lines for command in parse(line, rules))
    steps: dict[str, Command] = {}
    for command in worked:
        if command.head and command.script not in recap.created:
            steps.setdefault(" ".join(command.head), command)
    return steps


def _is_procedure(steps: dict[str, Command], heads: Sequence[str], rules: RuleBook) -> bool:
    rule = rules.workflows
    special = [
        command
        for command in map(steps.__getitem__, heads)
        if not (command.purposes or command.verbs & _INSTALLING)
        and command.program not in rules.commands.everyday_programs
    ]
    return len(heads) >= rule.fewest_steps and len(special) >= 2


def _in_common(ours: Sequence[str], theirs: Sequence[str], rules: RuleBook) -> list[str]:
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    found = [head for block in blocks for head in ours[block.a : block.a + block.size]]
    return found[: rules.workflows.most_steps]


def _general(runs: Sequence[Command]) -> str:
    """With a placeholder for each word that differed between the runs."""
    words = runs[0].text.split()
    common = set(words).intersection(*(run.text.split() for run in runs))
    shown = [word if word in common else "<…>" for word in words]
    return " ".join(w for at, w in enumerate(shown) if w != "<…>" or shown[at - 1] != "<…>")
