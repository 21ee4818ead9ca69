"""The lasting choices that commit messages state, with their reasons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from oldhand.agents.checks.tree import Tree
from oldhand.models.memory import Memory
from oldhand.rules.check_schema import SeedingRule
from oldhand.rules.loader import load
from oldhand.signals.instructions import blocks
from oldhand.text.dates import first_date
from oldhand.text.secrets import redact
from oldhand.text.stems import stem
from oldhand.text.terms import slug, terms
from oldhand.text.trim import clean, one_line, sentences

_PREFIX = re.compile(r"^(?:\[[^\]]*\] *|[A-Z]+-\d+:? +|[\w/-]+(?:\([^)]*\))?!?: +)+")
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|to|on)|cc|fixes|closes|refs?):? .*", re.I | re.M)
_REVERTED = re.compile(
    r'\breverts? (?:commit )?([0-9a-f]{7,64})\b|^revert:? "?(.+?)"?$', re.I | re.M
)
_MAX_MESSAGE, _MAX_DESCRIPTION = 4_000, 150


@dataclass(frozen=True)
class _Commit:
    id: str
    day: date | None
    author: str
    subject: str
    body: str


def decisions(tree: Tree, instructions: Sequence[Path], today: date) -> list[Memory]:
    rule = load(SeedingRule)
    commits = list(_commits(tree, rule.commits))
    is_author = _author_names(commits, rule)
    said = [set(map(stem, words)) for _, _, words in blocks(instructions)]
    settled: list[set[str]] = []
    found: dict[str, Memory] = {}
    for commit in _standing(commits):
        choice, why = _choice_and_reason(commit, is_author, rule)
        topic = {stem(word) for word in terms(choice) if word not in rule.light_words}
        if not topic:
            continue
        superseded = any(
            len(topic & newer) >= rule.same_topic * min(len(topic), len(newer)) for newer in settled
        )
        settled.append(topic)  # a newer choice ends an older one, even if it gives no reason
        known = any(len(topic & words) >= rule.already_said * len(topic) for words in said)
        if why and not superseded and not known:
            found.setdefault(slug(choice), _memory(choice, why, commit, today))
        if len(found) >= rule.most_decisions:
            break
    return list(found.values())[: rule.most_decisions]


def _commits(tree: Tree, limit: int) -> Iterator[_Commit]:
    shape = "--format=%H%n%as%n%an%n%s%n%b"
    log = tree.git("log", "-z", "--no-merges", "--date-order", shape, f"-n{limit}", "HEAD", "--")
    for record in log.fields:
        fields = clean(record[:_MAX_MESSAGE]).split("\n", 4)
        if len(fields) == 5:
            yield _Commit(fields[0], first_date(fields[1]), fields[2], fields[3], fields[4])


def _standing(commits: Sequence[_Commit]) -> Iterator[_Commit]:
    """Newest first. A revert that was itself reverted undoes nothing."""
    undone: set[str] = set()
    for commit in commits:
        if commit.id[:7] in undone or commit.subject in undone or "[bot]" in commit.author:
            continue
        for id, subject in _REVERTED.findall(f"{commit.subject}\n{commit.body}"):
            undone.add(id[:7] or subject)
        yield commit


def _author_names(commits: Sequence[_Commit], rule: SeedingRule) -> re.Pattern[str]:
    names = {part for c in commits for part in (c.author, *c.author.split()) if len(part) > 2}
    names = {name for name in names if name.lower() not in rule.not_names}
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names))) or '(?!)'})\b")


def _choice_and_reason(
    commit: _Commit, is_author: re.Pattern[str], rule: SeedingRule
) -> tuple[str, str]:
    subject = re.sub(r" *\(#\d+\)$", "", _PREFIX.sub("", commit.subject)).rstrip(".")
    if rule.routine.search(commit.subject) or rule.routine.search(subject):
        return "", ""
    if not rule.choice.search(subject) and not rule.policy.search(commit.body):
        return "", ""
    unwrapped = re.sub(r"(?<=\S)\n(?![\n*-])", " ", redact(_TRAILER.sub("", commit.body)))
    subject = redact(subject)
    quotable = [
        sentence.lstrip("*- ")
        for sentence in (subject, *sentences(unwrapped))
        if not rule.personal.search(sentence) and not is_author.search(sentence)
    ]
    stated = subject in quotable and rule.choice.search(subject)
    choice = subject if stated else next(filter(rule.policy.search, quotable), "")
    reasons = [s for s in quotable if s != choice and s != subject and rule.reason.search(s)]
    choice, *own_reason = re.split(r",? (?=because |since |so that |to avoid )", choice, maxsplit=1)
    return choice.rstrip("."), one_line(" ".join([*own_reason, *reasons]), rule.why_characters)


def _memory(choice: str, why: str, commit: _Commit, today: date) -> Memory:
    day = min(commit.day or today, today)
    choice, why = choice[:1].upper() + choice[1:], why[:1].upper() + why[1:]
    return Memory(
        name=slug(choice),
        type="project",
        description=one_line(choice, _MAX_DESCRIPTION),
        body=f"Decided on {day}: {choice}.\n\n**Why:** {why}\n\n"
        "**How to apply:** Keep to it in new work, and ask before reversing it.",
        source=f"commit {commit.id[:12]}, {day}",
        updated=day,
    )
