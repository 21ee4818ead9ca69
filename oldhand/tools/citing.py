"""Check the evidence that a model cites. Each refusal says how to correct the call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.tools import ToolException

from oldhand.models.event import Event
from oldhand.models.evidence import BY_A_MODEL, Saying
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.digest import Digest, own_words
from oldhand.signals.recap import is_subagent
from oldhand.signals.withholding import unsaved_turns
from oldhand.text.stems import stems
from oldhand.text.trim import one_line
from oldhand.tools.quoting import is_borrowed, letters

_PLACE = re.compile(r"\W*(\d{1,4})\.(\d{1,9})\W*")


@dataclass(frozen=True)
class Cited:
    digest: Digest
    number: int
    event: Event

    @property
    def users_words(self) -> str:
        is_users = self.event.kind == "task" and not is_subagent(self.digest.session)
        return own_words(self.event.text, self.digest.session.rules) if is_users else ""


def digest_numbered(digests: Sequence[Digest], number: int) -> Digest:
    if not 1 <= number <= len(digests):
        raise ToolException(f"There is no session {number}; there are {len(digests)}.")
    return digests[number - 1]


def cited(digests: Sequence[Digest], places: Sequence[str]) -> list[Cited]:
    found = []
    for place in places[:12]:
        if not (parts := _PLACE.fullmatch(place)):
            raise ToolException(
                f'Give evidence as "SESSION.EVENT", such as "1.14", not {place[:30]!r}.'
            )
        digest, number = digest_numbered(digests, int(parts[1])), int(parts[2])
        if (event := digest.event(number)) is None:
            raise ToolException(
                f"Session {parts[1]} shows no event {number}; cite a numbered line."
            )
        if number in unsaved_turns(digest.session.events, digest.session.first):
            raise ToolException(f"The user asked for {place} not to be saved; leave it out.")
        found.append(Cited(digest, number, event))
    return found


def is_the_users_wish(
    wish: str, quote: str, evidence: Sequence[Cited], digests: Sequence[Digest], rules: RuleBook
) -> bool:
    """Raises unless the user typed the quote. False if the wish does not seem to follow from it."""
    if not letters(quote) or not any(_holds(each.users_words, quote) for each in evidence):
        raise ToolException(
            "A `user` or `feedback` memory needs, in `quote`, words copied from a USER line that "
            "you cite; not pasted text, output or the agent's words. If the user did not say it, "
            "drop it."
        )
    answered = (
        each.event.text for each in evidence if each.event.kind in ("message", "plan", "task_done")
    )
    said = " ".join([*(each.users_words for each in evidence), *answered])
    if is_borrowed(wish, said, (e for digest in digests for e in digest.session.events), rules):
        raise ToolException(
            "That wording comes from output or pasted text, not from the user. Drop it."
        )
    return not set(stems(wish)).isdisjoint(stems(said)) or not quote.isascii()


def sayings_of(evidence: Sequence[Cited], quote: str) -> list[Saying]:
    """One for each session."""
    sayings = []
    for name in dict.fromkeys(each.digest.session.name for each in evidence):
        own = [each for each in evidence if each.digest.session.name == name]
        is_here = any(_holds(each.event.text or each.event.output, quote) for each in own)
        numbers = tuple(sorted({each.number for each in own}))
        shown = one_line(quote, 600) * is_here
        sayings.append(Saying(session=name, events=numbers, quote=shown, signs=(BY_A_MODEL,)))
    return sayings


def _holds(text: str, quote: str) -> bool:
    whole = letters(text)
    return all(letters(piece) in whole for piece in re.split(r"…|\.\.\.", quote))


def is_made_of(text: str, memories: Sequence[Memory]) -> bool:
    """Whether nearly all its words are theirs."""
    words = set(stems(text))
    theirs = set(stems(" ".join(f"{memory.description} {memory.body}" for memory in memories)))
    return len(words - theirs) <= 2 + len(words) / 4
