"""Write a task summary from what the events show."""

import re
from collections import Counter
from collections.abc import Sequence

from oldhand.agents.reading import areas
from oldhand.agents.reading.session import Session
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schema import SummaryRule
from oldhand.text.terms import slug, terms
from oldhand.text.trim import code, one_line, sentences

_MAX_DESCRIPTION = 140
_MAX_ACCOUNTS = 4
_MARKUP = re.compile(r"^#+ .*|\*\*", re.M)
_FORM_TEXT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def summarise(session: Session) -> Memory | None:
    rule = load(SummaryRule)
    said = [_FORM_TEXT.sub("", e.text).strip() for e in session.events if e.kind == "task"]
    requests = [text for text in said if len(terms(text[:500], query=True)) >= rule.fewest_terms]
    requests = requests or [text for text in said if text and session.edited][:1]
    if not requests:
        return None
    title = one_line(requests[0].split("\n")[0], _MAX_DESCRIPTION)
    if len(terms(title)) < rule.fewest_terms:
        title = one_line(requests[0], _MAX_DESCRIPTION)
    sections = {
        "Goal": one_line(requests[0], rule.request_characters),
        "Then asked": " / ".join(one_line(text, 120) for text in requests[1 : rule.items]),
        "Process": _process(session, rule.items),
        "Files": _some([code(path) for path in session.edited], 3 * rule.items),
        "Outcome": _outcome(session, rule.outcome_characters),
    }
    folders = areas.of_files(session.edited).folders
    return Memory(
        name=slug(title),
        type="task",
        description=title,
        body="\n\n".join(f"**{label}:** {text}" for label, text in sections.items() if text),
        stacks=tuple(sorted(session.area.stacks)),
        scope=areas.common_folder(folders),
        source=f"session {session.name}, {session.day}",
    )


def _process(session: Session, items: int) -> str:
    read, ran = {}, {}
    runs_in = Counter(act.step for act in session.acts if act.command.role == "run")
    for act in session.acts:
        command = act.command
        if command.role == "look" and not act.step.failed:
            paths = (areas.relative(word, session.roots) for word in command.words[1:])
            read.update(
                {
                    code(p): 1
                    for p in paths
                    if areas.is_source(p)
                    and p not in session.created
                    and not re.search(r"[*:\s]", p)
                }
            )
        elif command.role == "run" and not act.scratch:
            ran[code(one_line(command.text, 90))] = act.step.failed and runs_in[act.step] == 1
    parts = [f"Read {_some(list(read), items // 2)}."] if read else []
    if any(act.scratch for act in session.acts):
        parts.append("Tried things out with scripts of its own.")
    if ran:
        runs = [f"{text} (failed)" if failed else text for text, failed in ran.items()]
        parts.append(f"Ran {_some(runs, items // 2)}.")
    return " ".join(parts)


def _outcome(session: Session, limit: int) -> str:
    endings = [e.kind for e in session.events if e.kind in ("task", "task_done", "task_failed")]
    ending = {"task_done": "Finished", "task_failed": "Given up or stopped"}
    outcome = f"{ending.get(endings[-1], 'Ended')} on {session.day}"
    tests = [a for a in session.acts if a.command.role == "run" and "test" in a.command.purposes]
    if tests := [act for act in tests if not act.scratch]:
        outcome += f"; the last test run {'failed' if tests[-1].step.failed else 'passed'}"
    return f"{outcome}. {_account(session, limit)}".strip()


def _account(session: Session, limit: int) -> str:
    """The agent's closing words; if they are only a sign-off, the fullest message just before."""
    kinds = ("message", "task_done", "task_failed")
    messages = [e.text for e in session.events if e.kind in kinds and e.text][-_MAX_ACCOUNTS:]
    accounts = [" ".join(sentences(_MARKUP.sub("", text[:4000]))) for text in messages]
    if not accounts:
        return ""
    account = accounts[-1] if len(accounts[-1]) > 120 else max(reversed(accounts), key=len)
    return f"In the agent's words: {one_line(account, limit)}" if account else ""


def _some(items: Sequence[str], limit: int) -> str:
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
