"""Say what has recurred as a plain fact: what, in how many sessions, and one example."""

from collections import Counter

from oldhand.models import footprint
from oldhand.models.memory import Memory, Triggers
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, symptoms
from oldhand.signals.commands import parse
from oldhand.signals.recurrence.counting import Recurrence
from oldhand.text.terms import slug
from oldhand.text.trim import code, shorten

_MAX_DESCRIPTION = 200
_MAX_MESSAGE, _MAX_EXAMPLE = 110, 90


def write_fact(found: Recurrence, sessions: int, rules: RuleBook) -> Memory:
    example, steps = found.example, found.steps
    times, message = f"in {sessions} sessions", code(shorten(example.example, _MAX_MESSAGE))
    title, commands, stacks = symptoms.unlabelled(example.example), list[str](), set[str]()
    paths: list[str] = []
    if example.kind == "rule":
        checker = Counter(sighting.command for _, sighting in found.hits).most_common(1)[0][0]
        text = f"{code(checker)} reported {code(example.rule)} {times}"
        text += f": {code(shorten(example.example, _MAX_EXAMPLE))}" * bool(example.example)
        title, stacks = example.rule.rpartition("/")[2], {footprint.stack_of(s) for s in steps}
    elif example.kind == "shell":
        symbol = code(footprint.symbol_of(example.step))
        text = f"The shell rejected an unquoted {symbol} {times}, as in {message}"
        text += f" from {code(example.command)}" * bool(example.command)
        title = f"shell {example.shape.partition(' ')[2]}"
    elif example.kind == "file":
        path = footprint.file_of(example.step)
        text = f"Trying to {example.command} {code(path)} failed {times}: {message}"
        title = f"{example.command} {path.rpartition('/')[2]} fails"
        [(instead, used)] = Counter(sighting.instead for _, sighting in found.hits).most_common(1)
        if instead and used > 1:
            text, paths = f"{text}. They went on to {code(instead)}", [path]
    elif example.kind == "refusal":
        text = f"The user refused to let {code(example.step)} run {times}"
        title, commands = f"{example.step} refused", steps
    else:
        commands = [step for step in steps if step != footprint.OWN_SCRIPT]
        shown = " or ".join(map(code, commands[:2])) or "The agent's own scripts"
        text = f"{shown} failed {times} with {code(shorten(title, 2 * _MAX_MESSAGE))}"
        stacks = {
            s for step in commands for c in parse(step, rules) for s in areas.stacks_run_by(c)
        }
    first = found.hits[0][0]
    return Memory(
        name=slug(symptoms.PLACEHOLDER.sub("", title)),
        type="lesson",
        description=shorten(text, _MAX_DESCRIPTION),
        body=f"{text}.",
        triggers=Triggers(commands=tuple(commands), paths=tuple(paths)),
        stacks=tuple(sorted(stacks - {""})),
        source=f"recurring since session {first.session}, {first.day}",
    )
