"""Write a task summary from what the events show."""

import re
from collections.abc import Sequence

from oldhand.models.evidence import Exchange, Recap
from oldhand.models.memory import Memory
from oldhand.rules.schemas.signals import SummaryRule
from oldhand.signals import areas
from oldhand.signals.personal import AGENTS_WORDS
from oldhand.signals.session import Session
from oldhand.text.stems import stems
from oldhand.text.terms import slug, terms
from oldhand.text.trim import code, one_line, sentences

_MAX_DESCRIPTION = 140
_MARKUP = re.compile(r"^#+ .*|\*\*", re.M)


def summarise(session: Session, recap: Recap) -> Memory | None:
    rule = session.rules.summaries
    requests = recap.requests or ((recap.opening,) if recap.opening and recap.edited else ())
    if not requests:
        return None
    title = one_line(requests[0].split("\n")[0], _MAX_DESCRIPTION)
    if len(terms(title)) < rule.fewest_terms:
        title = one_line(requests[0], _MAX_DESCRIPTION)
    ending = last_exchanges(recap)
    asked = (e.user for e in recap.exchanges[: len(recap.exchanges) - len(ending)])
    between = [text for text in asked if text != requests[0] and len(stems(text[:500])) > 1]
    sections = {
        "Goal": one_line(requests[0], rule.request_characters),
        # Second, since a note that is cut short must still say how the work ended.
        "Outcome": _outcome(recap, ending, requests[0], rule),
        "Then asked": " / ".join(one_line(text, rule.turn_characters) for text in between),
        "Process": _process(recap, rule.items),
        "Files": _some([code(path) for path in recap.edited], 3 * rule.items),
    }
    folders = areas.of_files(recap.edited, session.rules).folders
    return Memory(
        name=slug(title),
        type="task",
        description=title,
        body="\n\n".join(f"**{label}:** {text}" for label, text in sections.items() if text),
        stacks=tuple(sorted(recap.area.stacks)),
        scope=areas.common_folder(folders),
        source=f"session {session.name}, {recap.day}",
    )


def last_exchanges(recap: Recap) -> Sequence[Exchange]:
    """From the last one that says something."""
    last = max((at for at, e in enumerate(recap.exchanges) if _says_something(e)), default=0)
    return recap.exchanges[last:]


def _process(recap: Recap, items: int) -> str:
    parts = [f"Read {_some(list(map(code, recap.read)), items // 2)}."] if recap.read else []
    if recap.used_scripts:
        parts.append("Tried things out with scripts of its own.")
    if recap.ran:
        runs = [code(text) + " (failed)" * failed for text, failed in recap.ran.items()]
        parts.append(f"Ran {_some(runs, items // 2)}.")
    return " ".join(parts)


def _says_something(exchange: Exchange) -> bool:
    """Thanks, and the answer to them, do not."""
    return exchange.has_work or bool(exchange.refused) or len(stems(exchange.user[:500])) > 1


def _outcome(recap: Recap, ending: Sequence[Exchange], goal: str, rule: SummaryRule) -> str:
    """Quotes, and no verdict: that the agent stopped does not show that the work was done."""
    states = {"task_failed": "Given up or stopped", "task": "Left open"}
    outcome = f"{states.get(recap.ending, 'Ended')} on {recap.day}"
    if recap.last_test_failed is not None:
        outcome += f"; the last test run {'failed' if recap.last_test_failed else 'passed'}"
    lines = [f"{outcome}."]
    # The reason for a refusal opens the next exchange, so the refusal lies just before it.
    before = recap.exchanges[: len(recap.exchanges) - len(ending)][-1:]
    lines += [f"The user refused {code(e.refused)}." for e in before if e.refused]
    for at, exchange in enumerate(ending):
        if exchange.user and exchange.user != goal:
            lines.append(f"The user: {_quoted(exchange.user, rule.turn_characters)}")
        if exchange.refused:
            lines.append(f"The user refused {code(exchange.refused)}.")
        if words := _quoted(exchange.agent, rule.outcome_characters // (4 if at else 1)):
            lines.append(f"{AGENTS_WORDS} {words}")
    return "\n".join(lines)


def _quoted(words: str, limit: int) -> str:
    """The opening, and the last sentence if it is short: what is left to do is said last."""
    *opening, last = sentences(_MARKUP.sub("", words)) or [""]
    whole = " ".join([*opening, last])
    if len(whole) <= limit or len(last) > limit // 3:
        return one_line(whole, limit)
    return f"{one_line(whole, limit - len(last) - 1)} {last}"


def _some(items: Sequence[str], limit: int) -> str:
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
