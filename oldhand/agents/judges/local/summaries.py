"""Write a task summary from what the events show."""

import re
from collections.abc import Sequence

from oldhand.agents.reading import areas
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Recap
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.reflection_schema import SummaryRule
from oldhand.text.terms import slug, terms
from oldhand.text.trim import code, one_line, sentences

_MAX_DESCRIPTION = 140
_MAX_ACCOUNTS = 4
_MARKUP = re.compile(r"^#+ .*|\*\*", re.M)


def summarise(session: Session, recap: Recap) -> Memory | None:
    rule = load(SummaryRule)
    requests = recap.requests or ((recap.opening,) if recap.opening and recap.edited else ())
    if not requests:
        return None
    title = one_line(requests[0].split("\n")[0], _MAX_DESCRIPTION)
    if len(terms(title)) < rule.fewest_terms:
        title = one_line(requests[0], _MAX_DESCRIPTION)
    sections = {
        "Goal": one_line(requests[0], rule.request_characters),
        "Then asked": " / ".join(one_line(text, 120) for text in requests[1 : rule.items]),
        "Process": _process(recap, rule.items),
        "Files": _some([code(path) for path in recap.edited], 3 * rule.items),
        "Outcome": _outcome(session, recap, rule.outcome_characters),
    }
    folders = areas.of_files(recap.edited).folders
    return Memory(
        name=slug(title),
        type="task",
        description=title,
        body="\n\n".join(f"**{label}:** {text}" for label, text in sections.items() if text),
        stacks=tuple(sorted(recap.area.stacks)),
        scope=areas.common_folder(folders),
        source=f"session {session.name}, {recap.day}",
    )


def _process(recap: Recap, items: int) -> str:
    parts = [f"Read {_some(list(map(code, recap.read)), items // 2)}."] if recap.read else []
    if recap.used_scripts:
        parts.append("Tried things out with scripts of its own.")
    if recap.ran:
        runs = [code(text) + " (failed)" * failed for text, failed in recap.ran.items()]
        parts.append(f"Ran {_some(runs, items // 2)}.")
    return " ".join(parts)


def _outcome(session: Session, recap: Recap, limit: int) -> str:
    ending = {"task_done": "Finished", "task_failed": "Given up or stopped"}
    outcome = f"{ending.get(recap.ending, 'Ended')} on {recap.day}"
    if recap.last_test_failed is not None:
        outcome += f"; the last test run {'failed' if recap.last_test_failed else 'passed'}"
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
