"""What each command in a shell line does, and which of its words say so."""

import functools
import posixpath
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.signals import CommandRule
from oldhand.signals import shell

Role = Literal["look", "edit", "files", "environment", "run"]

_MAX_COMMANDS = 200
_MAX_WORDS = 200
_MAX_NESTED_SHELLS = 3
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_BARE = re.compile(r"[:+]?[A-Za-z][\w:+-]*")
_NAME_PART = re.compile(r"[A-Z]?[a-z\d]+|[A-Z]+")


@dataclass(frozen=True)
class Command:
    role: Role
    words: tuple[str, ...]
    head: tuple[str, ...] = ()
    """What is run: `go test`, `python -m pytest`, `bundle exec rake spec`."""
    flags: tuple[tuple[str, str], ...] = ()
    """Each with the word after it, if that looks like its value."""
    operands: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    script: str = ""
    """The file that is executed; `-` for code given inline."""
    directory: str = ""
    """Where a `cd` earlier on the line went."""
    writes: tuple[str, ...] = ()
    replaces: bool = False
    """It writes its files whole."""
    content: str = ""
    """The text that it writes or executes."""
    input: str = ""
    """A here-document that it is given."""
    masked: bool = False
    """The line's exit status is some later command's."""
    rules: RuleBook = field(kw_only=True, compare=False, repr=False)
    """Those by which it was read."""

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def opening(self) -> str:
        return " ".join(self.head)

    @property
    def text(self) -> str:
        return " ".join(map(shell.quote, (*self.variables_in_front, *self.words)))

    @property
    def variables_in_front(self) -> tuple[str, ...]:
        return tuple(v for v in self.variables if v not in self.words)

    @functools.cached_property
    def verbs(self) -> frozenset[str]:
        """The plain words in the head: `scripts/run_tests.sh` gives run, tests and sh."""
        names = (posixpath.basename(word) for word in self.head)
        return frozenset(part.lower() for name in names for part in _NAME_PART.findall(name))

    @functools.cached_property
    def purposes(self) -> frozenset[str]:
        rule = self.rules.commands
        found = {name for name, words in rule.purposes.items() if words & self.verbs}
        runs_tests = re.search(r"(?<!la)tests?$", self.program) or ("--test", "") in self.flags
        if runs_tests or rule.test_file.search(self.script):
            found.add("test")
        return frozenset(found)

    @property
    def prepares(self) -> bool:
        return self.role in ("files", "environment") or bool(
            self.verbs & self.rules.commands.setup_verbs
        )


def program_name(word: str) -> str:
    """`/usr/bin/python3.11` is `python`."""
    name = posixpath.basename(word.replace("\\", "/")).lower().removesuffix(".exe")
    return name.rstrip("0123456789.") or name


@functools.lru_cache(maxsize=1024)
def parse(line: str, rules: RuleBook, depth: int = 0) -> tuple[Command, ...]:
    """A line's commands, each knowing the `cd` and `export` before it."""
    rule, simples = rules.commands, shell.split(line)[:_MAX_COMMANDS]
    commands: list[Command] = []
    exported: list[str] = []
    directory = ""
    for position, simple in enumerate(simples):
        variables, words = _unwrap(simple.words[:_MAX_WORDS], rule)
        masked = position < len(simples) - 1 and any(s.then != "&&" for s in simples[position:-1])
        if not words or words[0] == "export":
            variables += [word for word in words if _ASSIGNMENT.match(word)]
            exported += variables
        if words[:1] in (["cd"], ["pushd"]) and len(words) > 1:
            directory = "" if words[1] == "-" else join(directory, words[1])
        if (inner := _inner_line(words, rule)) and depth < _MAX_NESTED_SHELLS:
            found = parse(inner, rules, depth + 1)
        else:
            found = (replace(_read(words, simple, rules), input=simple.input),)
            if position and simples[position - 1].then == "|" and found[0].program == "tee":
                continue  # a log, not an edit
        commands += [
            replace(
                command,
                variables=tuple(dict.fromkeys([*exported, *variables, *command.variables])),
                directory=join(directory, command.directory),
                masked=masked or command.masked,
            )
            for command in found
        ]
    return tuple(commands[:_MAX_COMMANDS])


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if joined == "." else joined


def _unwrap(words: list[str], rule: CommandRule) -> tuple[list[str], list[str]]:
    """The variables in front of a command, and the command without words such as `timeout 60`."""
    variables, wrapped = [], False
    for position, word in enumerate(words):
        following = "".join(words[position + 1 : position + 2])
        if _ASSIGNMENT.match(word):
            variables.append(word)
        elif word in rule.transparent or (word == "env" and not following.startswith("-")):
            wrapped = True
        elif not (wrapped and re.fullmatch(r"-\S+|[\d.]+[smh]?", word)):
            return variables, words[position:]
    return variables, []


def _inner_line(words: list[str], rule: CommandRule) -> str:
    if len(words) >= 3 and program_name(words[0]) in rule.shells:
        return words[-1] if re.fullmatch(r"-[a-z]*c", words[-2]) else ""
    return ""


def _read(words: list[str], simple: shell.Simple, rules: RuleBook) -> Command:
    if not words:
        role: Role = "edit" if simple.writes else "environment"
        return Command(role, (), writes=tuple(simple.writes), rules=rules)
    command, rule = _split_words(words, rules), rules.commands
    name, flags = command.program, {flag for flag, _ in command.flags}
    names = {name, ":".join([name, *command.head[1:2]])}
    content = simple.input or " ".join(words[1:])
    in_place = name in ("sed", "perl") and any(re.match(r"-p?i|--in-place", f) for f in flags)
    if "/" in words[0] and not words[0].startswith(("/bin/", "/usr/")):
        names.discard(name)  # the project's own `bin/test` is not the shell's `test`

    if in_place or names & rule.edit:
        patched = re.findall(r"^(?:\*\*\* \w+ File: |\+\+\+ b/)(.+)", content, re.M)
        files = patched or [w for w in words[1:] if re.fullmatch(r"[\w./-]*\w\.\w+", w)]
        whole = name == "tee" and "-a" not in flags
        return replace(command, role="edit", writes=tuple(files), content=content, replaces=whole)
    if names & rule.look and simple.writes:
        files, whole = simple.writes, not simple.appends
        return replace(command, role="edit", writes=tuple(files), content=content, replaces=whole)
    asks = flags & rule.asking_flags or rule.asking_verbs.intersection(command.head[1:][-1:])
    if names & rule.look or asks:
        return replace(command, role="look")
    if names & rule.files:
        return replace(command, role="files")
    if names & rule.environment:
        return replace(command, role="environment")
    if simple.input and name in rule.interpreters:
        command = replace(command, script=command.script or "-")
    return replace(command, content=content if command.script == "-" else "")


def _split_words(words: list[str], rules: RuleBook) -> Command:
    rule, head = rules.commands, [words[0].removeprefix("./")]
    script = head[0] if "/" in words[0] else ""
    flags: list[tuple[str, str]] = []
    operands: list[str] = []
    variables: list[str] = []
    rest = words[:0:-1]
    while rest:
        word, last = rest.pop(), program_name(head[-1])
        interpreting = last in rule.interpreters and not operands and script != "-"
        if interpreting and word == "-m" and rest:
            head += [word, rest.pop()]
        elif interpreting and word in ("-c", "-e", "-p", "--eval", "-"):
            script = "-"
            operands += [rest.pop()] if rest and word != "-" else []
        elif word.startswith("-"):
            takes_value = rest and _is_value(word, rest[-1], rule)
            flags.append((word, rest.pop() if takes_value else ""))
        elif re.match(r"[A-Z_][A-Z\d_]*=", word):
            variables.append(word)
        elif interpreting and ("--test", "") not in flags:
            script = word.removeprefix("./")
            (operands if rule.test_file.search(word) else head).append(script)
        elif not operands and script != "-" and _continues_head(word, last, rule):
            head.append(word)
        else:
            operands.append(word)
    return Command(
        "run",
        tuple(words),
        tuple(head),
        tuple(flags),
        tuple(operands),
        tuple(variables),
        script,
        rules=rules,
    )


def _is_verb(word: str, rule: CommandRule) -> bool:
    verb = word.lstrip(":").split(":")[0] if "::" not in word else ""
    return verb in rule.setup_verbs or any(verb in words for words in rule.purposes.values())


def _continues_head(word: str, last: str, rule: CommandRule) -> bool:
    if not _BARE.fullmatch(word):
        return False
    if last in rule.launchers or last in rule.with_subcommands or last.startswith("+"):
        return True
    # After a test runner's name, a word such as `tests` is a folder.
    return _is_verb(word, rule) and last not in rule.purposes["test"]


def _is_value(flag: str, word: str, rule: CommandRule) -> bool:
    if "=" in flag or word.startswith("-") or flag == "--":
        return False
    if flag in rule.selecting_flags or word.isdigit():
        return True
    if flag in rule.switches | rule.cosmetic_flags | rule.cosmetic_in_tests or flag.startswith(
        "--no-"
    ):
        return False
    if flag in ("-I", "-r", "-C", "--require"):
        return True
    is_script = re.search(r"\.(py|rb|js|mjs|ts|go|rs|sh)$", word) and "config" not in word
    verbs = ("test", "build", "run", "check", "install", "exec")
    return not (is_script or word in verbs or word.endswith("...") or rule.test_file.search(word))
