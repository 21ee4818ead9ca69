"""Flaws that a memory shows by itself. `rules/thresholds/audit.yaml` says what each means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.audit import AuditRule
from oldhand.rules.schemas.signals import DateRule
from oldhand.signals.dating import absolute_dates
from oldhand.signals.instructions import says_all
from oldhand.signals.pasted import unquoted
from oldhand.store.files import memory_file
from oldhand.text.dates import dates_in
from oldhand.text.terms import terms
from oldhand.text.trim import clean, one_line, sentences

_REQUIRED = ("name", "description", "type")
_FENCED = re.compile(r"(```.*?(?:```|\Z))", re.S)
_MARKUP = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+|\*\*")
_ALREADY_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_ANY_DAY = date(2001, 1, 1)
_QUOTE, _MAX_SENTENCE = 100, 1_000


@dataclass(frozen=True)
class Flaw:
    problem: str
    detail: str
    fixed: Memory | None = None


def flaws(
    memory: Memory, content: bytes, today: date, instructions: Sequence[Path], rules: RuleBook
) -> list[Flaw]:
    found = list(_frontmatter(memory, content))
    if memory.is_learned and memory.type in ("task", "lesson"):
        return found
    rule = rules.audit
    body = _statements(memory.body)
    everything = [*_statements(memory.description), *body]
    found += _vague(memory, rule)
    found += _relative_dates(memory, everything, rules)
    if memory.type == "task":
        return found
    found += _passed_dates(everything, today, rule)
    lasts = any(rule.lasting.search(unquoted(sentence)) for sentence in everything)
    passing = [s for s in everything if rule.conversation.search(unquoted(s))]
    opens_so = any(s in passing for s in (*everything[:1], *body[:1]))
    if not lasts and passing and (opens_so or len(passing) >= rule.share * len(everything)):
        found.append(Flaw("one-conversation", f"is about one conversation: {_quote(passing[0])}"))
    derivable = [s for s in body if rule.derivable.search(unquoted(s))]
    others = [file for file in instructions if file != memory.file]
    # What is said of the user is still needed in their other projects.
    if memory.type != "user" and (file := says_all(others, memory.body or memory.description)):
        found.append(Flaw("belongs-elsewhere", f"{file.name} already says this"))
    elif not lasts and derivable and len(derivable) >= rule.share * len(body):
        detail = f"only restates the code or git history: {_quote(derivable[0])}"
        found.append(Flaw("belongs-elsewhere", detail))
    return found


def _statements(text: str) -> list[str]:
    found = (_MARKUP.sub("", s[:_MAX_SENTENCE]) for s in sentences(text.replace("’", "'")))
    return [sentence for sentence in found if terms(sentence) and not sentence.startswith("#")]


def _frontmatter(memory: Memory, content: bytes) -> Iterator[Flaw]:
    try:
        fields, _ = memory_file.split(clean(memory_file.decode(content)))
    except BadMemoryFile as error:
        yield Flaw("frontmatter", str(error))
        return
    if lacking := [name for name in _REQUIRED if not fields.get(name)]:
        detail = f"its frontmatter lacks {', '.join(lacking)}" if fields else "has no frontmatter"
        yield Flaw("frontmatter", detail, memory)


def _vague(memory: Memory, rule: AuditRule) -> Iterator[Flaw]:
    words = terms(memory.description)
    if len(words) < rule.fewest_terms or rule.empty_words.issuperset(words):
        yield Flaw("vague", f"its description gives recall nothing: {_quote(memory.description)}")


def _relative_dates(memory: Memory, statements: list[str], rules: RuleBook) -> Iterator[Flaw]:
    rule, undatable = rules.dates, rules.audit.undatable
    relative = [
        s for s in statements if _dated(s, _ANY_DAY, rule) != s or undatable.search(unquoted(s))
    ]
    if not relative:
        return
    fixed = memory
    if day := memory.updated:
        changes = {
            name: _dated(getattr(memory, name), day, rule) for name in ("description", "body")
        }
        fixed = memory.model_copy(update=changes)
    detail = f"has a relative date: {_quote(relative[0])}"
    yield Flaw("relative-date", detail, None if fixed == memory else fixed)


def _dated(text: str, day: date, rule: DateRule) -> str:
    """A sentence that has a date explains its own "today", and is not dated a second time."""

    def dated(sentence: re.Match[str]) -> str:
        if _ALREADY_DATED.search(sentence[0]):
            return sentence[0]
        # "Tokens expire in 3 days" is a duration, which is left as it is.
        return absolute_dates(sentence[0], day, rule).replace(f" (as of {day})", "")

    sentence = re.compile(r'(?=\S)(?:`[^`\n]*`|"[^"\n]*"|[^.!?\n]|[.!?](?=\S))+')
    pieces = _FENCED.split(text)
    return "".join(p if at % 2 else sentence.sub(dated, p) for at, p in enumerate(pieces))


def _passed_dates(statements: list[str], today: date, rule: AuditRule) -> Iterator[Flaw]:
    deadlines = [
        (day, sentence)
        for sentence in statements
        if not rule.history.search(text := unquoted(sentence))
        for day, found in dates_in(text)
        if rule.deadline.search(text[: found.start()])
        or rule.deadline_after.search(text[found.end() :])
    ]
    if deadlines and (last := max(deadlines))[0] < today:
        yield Flaw("passed-date", f"{last[0]} has passed: {_quote(last[1])}")


def _quote(text: str) -> str:
    return f"“{one_line(text, _QUOTE)}”"
