"""What a session left to do. See `rules/thresholds/handover.yaml`."""

import re
from collections.abc import Iterable

from oldhand.models.evidence import Exchange, Recap
from oldhand.rules.book import RuleBook
from oldhand.signals.summaries import last_exchanges
from oldhand.text.trim import code, one_line, sentences

_GOAL, _TURN = 140, 110
_FILES = 4
_MARKUP = re.compile(r"^#+ |\*\*|^\s*[-*] ", re.M)


def tickets_in(texts: Iterable[str], rules: RuleBook) -> set[str]:
    """`#12` and `issue 12` are one. `#1` is more often a place in a list."""
    found = (m[0] for text in texts for m in rules.handover.ticket.finditer(text[:2_000]))
    plain = (t if re.match(r"(?!ISSUE)[A-Z]+-", t) else re.sub(r"\D", "", t) for t in found)
    return {ticket for ticket in plain if len(ticket) > 1}


def is_unfinished(recap: Recap, rules: RuleBook) -> bool:
    is_cut_short = recap.ending != "task_done" or bool(recap.last_test_failed)
    has_loose_work = bool(recap.edited) and not recap.is_committed
    return bool(_said_to_be_left(recap, rules)) or (has_loose_work and is_cut_short)


def report(recap: Recap, rules: RuleBook) -> str:
    """The goal, what was done, and what was left: in the session's own words."""
    state = "Unfinished work" if is_unfinished(recap, rules) else "The latest session,"
    branch = f" on branch {one_line(recap.branch, 40)}" * bool(recap.branch)
    more = f" and {len(recap.edited) - _FILES} more" * (len(recap.edited) > _FILES)
    names = ", ".join(code(one_line(path, 50)) for path in recap.edited[-_FILES:])
    done = [f"edited {names}{more}"] * bool(names) + ["committed"] * recap.is_committed
    if recap.last_test_failed is not None:
        done.append(f"the last test run {'failed' if recap.last_test_failed else 'passed'}")
    goal = one_line([*recap.requests, recap.opening][0], _GOAL)
    parts = [f"{state} of {recap.day}{branch}.", f"Goal: {goal}"]
    parts += [f"Done: {'; '.join(done)}."] * bool(done)
    room = rules.handover.characters - len("\n".join(parts)) - 50
    ending = one_line(_how_it_ended(recap, goal, rules), max(room, _TURN))
    return "\n".join([*parts, ending]).strip()


def _how_it_ended(recap: Recap, goal: str, rules: RuleBook) -> str:
    if left := _said_to_be_left(recap, rules):
        return f"The agent on what is left: {left}"
    last = [Exchange(), *last_exchanges(recap)][-1]
    asked = one_line(last.user, _TURN) if not last.user.startswith(goal[:40]) else ""
    parts = [f"It broke off at the request: {asked}"] * bool(asked and recap.ending != "task_done")
    parts += [f"Still on its list: {'; '.join(recap.to_do)}."] * bool(recap.to_do)
    parts += [f"The user refused {code(last.refused)}."] * bool(last.refused)
    words = next((e.agent for e in reversed(last_exchanges(recap)) if e.agent), "")
    parts += [f"Its last words: {_MARKUP.sub('', words)}"] * bool(words)
    return " ".join(parts) or "It broke off there."


def _said_to_be_left(recap: Recap, rules: RuleBook) -> str:
    """From the first sentence that says so to the end of the answer, since a list may follow."""
    left = rules.handover.left
    worked = [at for at, exchange in enumerate(recap.exchanges) if exchange.has_work]
    for exchange in reversed(recap.exchanges[worked[-1] :] if worked and recap.edited else ()):
        said = sentences(_MARKUP.sub("", exchange.agent))
        if (at := next((n for n, text in enumerate(said) if left.search(text)), None)) is not None:
            return " ".join(said[at:])
    return ""
