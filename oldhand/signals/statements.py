"""Read the rules that a user states outright. `rules/thresholds/statements.yaml` says what counts.

The word classes here are English grammar, and only ever cast doubt. None finds a statement.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from oldhand.models.memory import Memory, MemoryType
from oldhand.rules.book import RuleBook
from oldhand.signals.dating import UnclearEnd, absolute_dates, last_day
from oldhand.signals.pasted import own_sentences, unquoted
from oldhand.signals.withholding import is_unsaved
from oldhand.text.stems import stems
from oldhand.text.trim import sentences

_OPENER = re.compile(
    r"(?<![\w./'-])(remember|always|never|from now on|i prefer)(?=[,:]?\s|:)", re.I
)
_WORD = re.compile(r"\w[\w'./+#-]*")
_SENTENCES_READ = 12
_SAME_RULE = 0.8

_PLACE = r"(?:repo(?:sitory)?|project|code ?base|monorepo|solution|workspace)"
_HERE = re.compile(rf"\b(?:(?:in|for|on) )?(?:this|our) {_PLACE}\b", re.I)
_ALL_PROJECTS = re.compile(
    r"(?<!not )\b(?:in|across|for|on) (?:all|every|any)(?: of)?(?: my| our)? "
    r"(?:projects?|repos?|repositor(?:y|ies))\b(?! (?:in|of|under|that|which|with|here)\b)",
    re.I,
)
_NO_SUBJECT = re.compile(r"(?:^|[,;—–]|\s-)\s*(?:(?:and|but|so|also|please)\s+)*$", re.I)
_NO_BARE_VERB = re.compile(
    r"(?:\w{2,}(?<!e)(?<!emb)ed|\w*[aeiouy]\w*ing|\w+[^isua]s|mind|again|before|the|an?|on|off|in"
    r"|at|to|for|with|and|or|if|when|true|false|null|good|fine|same|is|was|has|were|been|had|did|done"
    r"|got|gotten|saw|seen|heard|said|knew|known|thought|made|went|gone|came|ran|meant|told|found"
    r"|understood|would|could|will|\d+)$",
    re.I,
)
_ADVERB = re.compile(r"(?:\w{3,}(?<!p)ly|even|ever|quite|just)$", re.I)
_STATES = re.compile(
    r"\s*[,:]|\s+(?:that|we|i|you|our|my|always|never|to (?:always|never))\s", re.I
)
_POINTER = re.compile(r"(?:it|its|it's|that|that's|this|these|those|they|them|so|he|she)$", re.I)
_POINTS_OUT = re.compile(
    r"\b(?:this|these|those) (?!(?:in|into|to|on|for|with|from|as|at)\b)|\b(?:this|that)\W*$"
    r"|\b(?:above|below|the following|the (?:former|latter|other))\W*$"
    r"|(?:[:,]|\b(?:with|and|or|the|an?|to|of|like|is|are|when|if))$",
    re.I,
)
_CHOICE = re.compile(
    r"\s*(?:(?:the|your|option|how|what|when|if|both|neither)\b|\W?\w\b(?! \w))", re.I
)
_FOR_ONCE = re.compile(r"\b(?:(?:for|right) now|(?:this|just) once|for the moment)\b", re.I)
EXCEPTION = re.compile(
    r"\b(?:except|exceptions?|unless|until|apart from|other than|outside)\b", re.I
)
_REASON = re.compile(r"\b(?:because|otherwise|instead)\b", re.I)
_GOES_ON = re.compile(r"(?:but|only|it|it's|they|they're)\b", re.I)


@dataclass(frozen=True)
class Statement:
    text: str
    """In the user's words, with absolute dates."""
    sentences: tuple[str, ...]
    """As typed."""
    opener: str
    type: MemoryType
    until: date | None
    doubt: str
    """Why it must wait. Empty if it was said outright."""


def statements(turn: str, today: date, rules: RuleBook, asked: str = "") -> list[Statement]:
    """`asked` is what the agent said last: context, never a source."""
    if not _OPENER.search(turn) or is_unsaved(turn):
        return []
    own = own_sentences(turn, rules.pasted)[:_SENTENCES_READ]
    found: list[Statement] = []
    at = outright_to = 0
    while at < len(own):
        opener = _opener(own[at], rules)
        if opener is None:
            at += 1
            continue
        span = (own[at], *_belonging(own[at + 1 :], opener))
        # A rule that comes straight after an outright one opens the turn as much as that does.
        lead_in = [] if at == outright_to else own[:at]
        doubt = _doubt_of_place(lead_in, opener, rules) or _doubt(
            span, opener, own[at + len(span) :], asked, rules
        )
        found.append(_statement(span, opener, today, doubt, rules))
        at += len(span)
        outright_to = outright_to if found[-1].doubt else at
    return found


def states_outright(turn: str, rule: str, rules: RuleBook) -> bool:
    """Whether this turn of the user's states the rule, given as a memory words it, outright."""
    wanted = {word for word in stems(claim("".join(sentences(rule)[:1]))) if not word.isdigit()}
    said = (s for s in statements(turn, date.today(), rules) if not s.doubt)
    return bool(wanted) and any(
        len(wanted & set(stems(" ".join(s.sentences)))) >= _SAME_RULE * len(wanted) for s in said
    )


def is_stated(memory: Memory, rules: RuleBook) -> bool:
    """Whether it was learned, and has the form of an outright statement."""
    is_said = memory.is_learned and memory.type in ("user", "feedback", "project")
    return is_said and _opener(memory.description, rules) is not None


def claim(text: str) -> str:
    """Without the words that only say that it is a rule, and where. A "never" stays."""
    text = _OPENER.sub(lambda found: found[0] * (found[0].lower() == "never"), text)
    return _HERE.sub("", re.sub(r"(?i)^no[,.!]", "", text))


def _opener(sentence: str, rules: RuleBook) -> re.Match[str] | None:
    """Near the start of a sentence that is no question. Quotations are blanked."""
    text = unquoted(sentence)
    found = _OPENER.search(text)
    if not found or re.search(r"[?？]\W*$", text):
        return None
    lead, rest = text[: found.start()], _WORD.findall(text[found.end() :])
    is_near = len(_WORD.findall(lead)) <= rules.statements.lead_in_words
    if found[1].lower() == "remember" and re.search(r"(?i)\bi(?: \S+)? $", lead):
        return None  # the user is only recalling something
    return found if is_near and rest and rest[0].rstrip(".").lower() != "mind" else None


def _belonging(following: Sequence[str], opener: re.Match[str]) -> Iterator[str]:
    """The sentences that qualify a rule: cut off, they would leave it saying something else."""
    verb = _WORD.findall(opener.string[opener.end() :].lower())[:1]
    for sentence in following:
        text = unquoted(sentence)
        says_instead = opener[1].lower() == "never" and _WORD.findall(text.lower())[:1] == verb
        is_part = EXCEPTION.search(text) or _REASON.search(text) or _GOES_ON.match(text)
        if not (is_part or says_instead) or text.endswith("?") or _OPENER.match(text):
            return
        yield sentence


def _doubt_of_place(earlier: Sequence[str], opener: re.Match[str], rules: RuleBook) -> str:
    word, lead = opener[1].lower(), opener.string[: opener.start()]
    whole = " ".join([*map(unquoted, earlier), lead])
    if len(_WORD.findall(whole)) > rules.statements.lead_in_words:
        return "it does not open the turn"
    if re.search(r":|(?:^|\s)['\"“‘]|^\s*(?:[-*•]\s|\w[.)]\s)", whole):
        return "it may be quoted, dictated or an item of a list"
    if word in ("always", "never") and any(len(_WORD.findall(s)) > 2 for s in earlier):
        return "it may be part of the request before it"
    if word == "from now on":
        return ""
    # "I prefer" brings its own subject, so what stands before it is a place or a condition.
    if word == "i prefer":
        is_hedged = re.search(r"\b(?:i|if|whether|maybe|here|case)\b", lead, re.I)
        return "it may be for this case only" if is_hedged else ""
    if not _NO_SUBJECT.search(_ALL_PROJECTS.sub(",", _HERE.sub(",", lead))):
        return "it has a subject, so it may only describe"
    return ""


def _doubt(
    span: Sequence[str], opener: re.Match[str], later: Sequence[str], asked: str, rules: RuleBook
) -> str:
    word, rest = opener[1].lower(), opener.string[opener.end() :]
    whole, following = " ".join(map(unquoted, span)), unquoted("".join(later[:1]))
    if word == "remember":
        if not _STATES.match(rest):
            return "it may only remind of something"
        rest = re.sub(r"(?i)^\W*(?:that\s)?", "", rest)
    rest = _HERE.sub("", rest)
    words = [found.rstrip(".") for found in _WORD.findall(rest)]
    verb = next((w for w in words if not _ADVERB.match(w)), "")
    if word in ("always", "never") and (not verb or _NO_BARE_VERB.match(verb)):
        return "it is no order"
    if " ".join(span).casefold().rstrip(".") in asked.casefold():
        return "it is one of the answers that the agent offered"
    if word == "i prefer" and (_CHOICE.match(rest) or _was_offered(span[0], asked)):
        return "it may be a choice among what the agent offered"
    is_pointing = any(map(_POINTER.match, words[: 3 if words[:1] == ["to"] else 2]))
    if is_pointing or _POINTS_OUT.search(rest) or len(words) < (1 if word == "i prefer" else 2):
        return "it cannot be read without what came before"
    if _FOR_ONCE.search(whole) or _FOR_ONCE.search(following):
        return "it is for once"
    if following.endswith("?") and any(map(_POINTER.match, _WORD.findall(following))):
        return "the user goes on to ask about it"
    if any(re.match(r"(?i)except|unless|but only", sentence) for sentence in later):
        return "an exception may follow"
    return "it is long" if len(" ".join(span)) > rules.statements.characters else ""


def _was_offered(sentence: str, asked: str) -> bool:
    offers = re.search(r"[?？]|^\W*(?:\d[.)]|option\b)", asked, re.I | re.M)
    return bool(offers and set(stems(claim(sentence))) & set(stems(asked)))


def _statement(
    span: tuple[str, ...], opener: re.Match[str], today: date, doubt: str, rules: RuleBook
) -> Statement:
    text, word, until = " ".join(span), opener[1].lower(), None
    try:
        until = last_day(text, today, rules.dates)
    except UnclearEnd:
        doubt = doubt or "it ends, but not on a clear day"
    plain = unquoted(text)
    # Of an order, "everywhere" is all over the code. Of a taste, it is wherever the user works.
    is_taste = word == "i prefer" and re.search(r"(?i)\beverywhere\b(?! in\b)", plain)
    is_everywhere = (is_taste or _ALL_PROJECTS.search(plain)) and not _HERE.search(plain)
    kind: MemoryType = "user" if is_everywhere else "project" if word == "remember" else "feedback"
    return Statement(absolute_dates(text, today, rules.dates), span, word, kind, until, doubt)
