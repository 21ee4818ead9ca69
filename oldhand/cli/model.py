"""The two questions that come before a model is used: whether at all, and whether this much."""

import math
import sys
from collections.abc import Iterable, Sequence

from oldhand.harnesses.base import Harness
from oldhand.llm.client import Client
from oldhand.llm.spend import Spend
from oldhand.models.event import Event
from oldhand.settings import Settings, save_settings

_TOKENS_PER_QUESTION = 2_500
"""Rules, form, stored memories and the reply."""
_OFFER = """
oldhand works without an LLM, and learns more with one. It can ask {title}, on your login.
That sends parts of your sessions (your prompts, the agent's messages, commands and their output)
and your memories to the provider behind {title}, with recognised secrets removed.
It runs in the background, counts against your plan, and stops at {cap:,} tokens a day."""


def offer(settings: Settings, harnesses: Iterable[Harness]) -> None:
    """Offers the first client that is logged in. Either answer is saved, so it is asked once."""
    if settings.model or settings.model_declined or not _on_terminal():
        return
    harness = next((harness for harness in harnesses if Client(harness).is_logged_in()), None)
    if harness is None:
        return
    if_chosen = {**settings.variables, "OLDHAND_MODEL": harness.name}
    model = Settings.from_environment(settings.home, if_chosen).model
    if model is None or model.base_url:  # they are setting up an endpoint
        return
    _say(_OFFER.format(title=harness.title, cap=model.daily_tokens))
    if (agreed := _ask(f"Use {harness.title} as the judge?")) is not None:
        choice = harness.name if agreed else "off"
        file = save_settings(settings.home, model=choice)
        _say(f'Saved model = "{choice}" in {file}; change it there at any time.')


def estimate(settings: Settings, sessions: Iterable[Sequence[Event]]) -> int:
    """The tokens that a model would use to reflect on these."""
    from oldhand.signals.digest import tokens_of

    room = settings.model.context_tokens / 3 if settings.model else 1
    sizes = filter(None, map(tokens_of, sessions))
    return round(sum(size + _TOKENS_PER_QUESTION * math.ceil(size / room) for size in sizes))


def confirm_spend(settings: Settings, estimated_tokens: int, assume_yes: bool) -> bool:
    """True at once if nothing would be spent."""
    if settings.model is None or estimated_tokens <= 0:
        return True
    cap = settings.model.daily_tokens
    left = Spend(settings.home).remaining(cap)
    _say(
        f"This would use about {estimated_tokens:,} tokens of {settings.model.name}. "
        f"Today's cap has {left:,} of {cap:,} left."
    )
    if estimated_tokens > left:
        _say("The model will stop at the cap; `daily_tokens` raises it.")
    if assume_yes:
        return True
    if not _on_terminal():
        _say("Not using the model, as there is no terminal to ask on. Pass --yes to use it.")
        return False
    return bool(_ask("Spend them?"))


def _on_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _ask(question: str) -> bool | None:
    """None if the input ends with no answer."""
    while True:
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            _say("")
            return None
        if (word := line.strip().lower()) in ("y", "yes", "n", "no", ""):
            return word.startswith("y")


def _say(text: str) -> None:
    print(text, file=sys.stderr)
