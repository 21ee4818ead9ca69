"""Find the line that says why a command failed, and know it again in other output."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from oldhand.rules.book import RuleBook
from oldhand.text.trim import shorten

ANY = "\0"
"""In a fingerprint, the place of something that varies."""

_MAX_LINE = 400
_MAX_SYMPTOM = 180
PLACEHOLDER = re.compile(r"<(?:name|path|file|script|text|args|anything)>|…")
_FOLDERS = re.compile(r"\\(?:x[\da-f]{2}|u[\da-f]{4})|(?<![\w.@+~-])(?:[\w.@+~-]*+[/\\])++")
_WORD = re.compile(r"\w+(?:(?:::|[.:@-])\w+)*|\0")
_VARYING = re.compile(r"v?\d[\d.:t_-]*[a-z]{0,3}|0x\w+|(?=.*\d)[\da-f-]{7,}|.*\.[a-z]+(?::\d+)+")
_SERVICE_PORT = re.compile(r"(?:localhost|\d+\.\d+\.\d+\.\d+):(\d+)")
_FIRST_PASSING_PORT = 32768
LOCATION = re.compile(
    r"(?P<file>(?<![^\s(\[])[^\s:(\[]{1,250}\.[A-Za-z]\w{0,9})(?::\d+(?::\d+)?|\(\d+,\d+[\d,]*\))"
)
FROM_THE_SHELL = re.compile(
    r"^(?:\(eval\)|(?:\S*/)?(?:ba|z|da|k)?sh)(?::[ \w]{0,12}?\d+)?: (.+)", re.M
)
_TAG = re.compile(r"\[[^\]\s]{1,60}\] |\S{1,60} +\| |[^\s:]{1,60}(?:[: ][a-z][\w:-]{1,30})?: ")
_LABEL = re.compile(
    r"(?:^\W{0,3}|: )((?:\w+ )?[\w.:]*(?:error|exception|fatal|panic)"
    r"(?: ?\[\w+\]| \w*\d+)?(?: ?:|\]|(?-i:(?<=ERROR))\s))",
    re.I,
)
_LABELS = re.compile(
    r"^((?i:(fatal )?\S*(error|exception)|fatal) ?(\[\w+\])?: +|(\w+(\.|::))+[A-Z]\w+: +)+"
)
_SUBJECT = re.compile(r"""(['"`])[^'"`\s]+\1|(?<!\S)[\w.@~-]*/[\w./@-]+""")
_FEWEST_TAGGED = 3
_MOST_PATHS = 3
_CHUNK = re.compile(r"[\w./\\@+~-]*\w(?:::\w+)*/?")


@dataclass(frozen=True)
class Line:
    text: str
    fingerprint: str
    weight: float
    """How much it reads like the cause of a failure."""
    is_labelled: bool = False
    """It opens with `error:` or the like."""
    is_located: bool = False
    """It opens with a place in a source file."""


def fingerprint(line: str) -> str:
    """A line's words, without what differs between runs: numbers, hashes, folders, plurals."""
    words = []
    for word in _WORD.findall(_FOLDERS.sub(" ", line[:_MAX_LINE].lower())):
        if not word.isalpha():
            if (port := _SERVICE_PORT.fullmatch(word)) and int(port[1]) < _FIRST_PASSING_PORT:
                word = f"port:{port[1]}"
            elif port or _VARYING.fullmatch(word):
                continue
        words.append(word.removesuffix("s") or word)
    return " ".join(words)


def fingerprints(output: str) -> set[str]:
    return {fingerprint(line) for line in set(output.split("\n"))}


def pattern(symptom: str) -> str:
    """The fingerprint of a stored symptom, whose placeholders match anything."""
    return fingerprint(PLACEHOLDER.sub(f" {ANY} ", symptom))


def shows(symptom_pattern: str, lines: Iterable[str]) -> bool:
    """Whether any of these fingerprints holds the pattern's words, in order."""
    pieces = [f" {piece.strip()} " for piece in symptom_pattern.split(ANY) if piece.strip()]
    return bool(pieces) and any(_in_order(pieces, f" {line} ") for line in lines)


def _in_order(pieces: list[str], line: str) -> bool:
    position = 0
    for piece in pieces:
        position = line.find(piece, position)
        if position < 0:
            return False
        position += len(piece) - 1
    return True


def candidates(
    output: str, rules: RuleBook, is_noise: Callable[[str], bool] = lambda _: False
) -> list[Line]:
    """The lines that could be the symptom, likeliest first."""
    rule = rules.symptoms
    lines: dict[str, Line] = {}
    above = ""
    untagged = without_tags(output, rules)
    for tagged, raw in zip(output.split("\n"), untagged.split("\n"), strict=True):
        raw, quoted_source = raw[:_MAX_LINE].rstrip(), raw.startswith("  ") and _quotes_next(above)
        heading, above = above.strip().endswith(":") and rule.verdict.search(above.strip()), raw
        if quoted_source or rule.scaffolding.search(raw):
            continue
        text = without_prefix(raw, rules)
        label = _LABEL.search(text[:100])
        text = text[label.start(1) :] if label and label.start(1) > 3 else text
        mark = fingerprint(text)
        if not is_telling(mark) or rule.scaffolding.search(text) or is_noise(fingerprint(tagged)):
            continue
        # In any language, a line full of paths quotes a command or a search path.
        if rule.sign_off.search(text) or len(_FOLDERS.findall(text)) > _MOST_PATHS:
            continue
        obstacle = bool(rule.obstacle.search(text))
        if rule.verdict.search(text) and not (obstacle and ": " in text and "due to" not in text):
            continue
        weight: float = 3 * obstacle + 2 * bool(rule.alarm.search(text)) + bool(heading)
        weight += 2 * bool(label)
        weight += 2 * bool(rule.unavailable.search(text)) - 6 * bool(rule.aside.search(text))
        if weight == 0 and rule.assertion.search(text):
            weight = 1
        if obstacle and rule.deeper.search(raw):
            weight += 0.5 + 0.1 * min(len(raw) - len(raw.lstrip()), 8)
        weight += 0.5 * (mark.count(" ") >= 3)
        is_located = bool(LOCATION.match(raw.strip()))
        lines.setdefault(mark, Line(text, mark, weight, bool(label), is_located))
    # A traceback ends with its cause and a compiler begins with it. Plain prose ends with it.
    order = list(lines.values())
    if "Traceback (most recent" in output or all(line.weight < 2 for line in order):
        order.reverse()
    return sorted(order, key=lambda line: -line.weight)


def without_tags(output: str, rules: RuleBook) -> str:
    """Task runners open each line of a task with its name, as `[lint] ` or `web:test: `."""
    lines = output.split("\n")
    tags = [tag[0] if (tag := _TAG.match(line)) else "" for line in lines]
    alarm = rules.symptoms.alarm
    shared = {
        tag
        for tag, count in Counter(tags).items()
        if count >= _FEWEST_TAGGED or tag.startswith("[")
        if not (alarm.search(tag) or LOCATION.match(tag))
    }
    return "\n".join(
        line[len(tag) * (tag in shared) :] for line, tag in zip(lines, tags, strict=True)
    )


def is_unavailable(text: str, rules: RuleBook) -> bool:
    return bool(rules.symptoms.unavailable.search(text))


def blames(text: str, program: str, rules: RuleBook) -> bool:
    """`rg: command not found`, `command not found: rg` and `ls: no such file` blame a program."""
    return text.startswith(f"{program}: ") or (
        is_unavailable(text, rules) and text.endswith(f": {program}")
    )


def unlabelled(symptom: str) -> str:
    """Without an opening such as `app.db.OperationalError:`, which costs tokens and says little."""
    rest = _LABELS.sub("", symptom)
    return rest if len(rest.split()) >= 3 else symptom


def first_subject_only(text: str) -> str:
    """What is missing comes first. A later path only says where it was wanted this time."""
    subjects = list(_SUBJECT.finditer(text))
    for found in reversed(subjects[1:]):
        if re.search(r"/|\.\w+\W?$", found[0]):
            text = f"{text[: found.start()]}<path>{text[found.end() :]}"
    return text


def _quotes_next(line: str) -> bool:
    return bool(re.match(r'\s*File ".*", line \d|\S+:\d+: \w*Warning: ', line))


def without_prefix(line: str, rules: RuleBook) -> str:
    prefix = rules.symptoms.prefix
    for _ in range(3):
        line = prefix.sub("", line.strip(), count=1)
    return line.strip()


def is_telling(mark: str) -> bool:
    """Whether a fingerprint says enough to be told from other failures."""
    literal = mark.replace(ANY, "")
    if not literal.isascii():
        return len(literal) >= 6
    return len(literal.split()) >= (3 if ANY in mark else 2)


def is_assertion(text: str, rules: RuleBook) -> bool:
    rule = rules.symptoms
    # `assert url, "DATABASE_URL must be set"` is an obstacle; the compared values may say anything.
    states_obstacle = len(text) <= _MAX_SYMPTOM and rule.obstacle.search(text)
    return bool(rule.assertion.search(text)) and not states_obstacle


def is_own_mistake(text: str, rules: RuleBook) -> bool:
    """A failing test, or what a compiler says of unfinished code."""
    return is_assertion(text, rules) or bool(rules.lessons.own_mistake.search(text))


def is_any_failing_test(symptom: str, rules: RuleBook) -> bool:
    """Whether it is an assertion with too few words of its own to announce one trap."""
    words = set(pattern(symptom).replace(ANY, "").split())
    return is_assertion(symptom, rules) and len(words - rules.symptoms.comparing) < 2


def generalise(text: str, own: Collection[str], keep: Collection[str]) -> str:
    """A symptom fit for other tasks and machines: without the task's `own` names, or full paths."""

    def replace(found: re.Match[str]) -> str:
        chunk = found[0]
        name = re.split(r"[/\\]", chunk.rstrip("/"))[-1]
        is_path = "/" in chunk or "\\" in chunk.lstrip("\\")
        if name.lower() not in keep and not name.isupper():
            is_identifier = is_path or not (name.isalpha() and name[1:].islower())
            is_quoted = text[found.start() - 1 : found.start()] in ("'", '"', "`")
            if (is_identifier or is_quoted) and name_parts(name) & set(own):
                return "<path>" if is_path else "<name>"
        if chunk.startswith(("/", "~/")) and chunk.count("/") > 1 and not chunk.startswith("//"):
            return name if "." in name or "/bin/" in chunk or name.lower() in keep else "<path>"
        return chunk

    return shorten(" ".join(_CHUNK.sub(replace, text).split()), _MAX_SYMPTOM)


def name_parts(name: str) -> set[str]:
    """`TestCartTotal` and `cart_test.go` both hold `cart`."""
    stem = re.sub(r"\.[a-z]{1,4}$", "", name)
    parts = {part.lower() for part in re.findall(r"[A-Z]?[a-z]{3,}", stem)}
    return parts - {"test", "tests", "spec", "src", "lib", "main", "index", "error", "exception"}
