"""Questions to the user. They go to standard error, which leaves standard output to results."""

import sys


def on_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def ask(question: str, *, default: bool = False) -> bool | None:
    """None if the input ends with no answer."""
    while True:
        print(f"{question} [{'Y/n' if default else 'y/N'}] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            say("")
            return None
        if (word := line.strip().lower()) in ("y", "yes", "n", "no", ""):
            return word.startswith("y") if word else default


def say(text: str) -> None:
    print(text, file=sys.stderr)
