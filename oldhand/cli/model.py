"""What comes before a model is used: which one, if any, and whether to spend this much."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from oldhand.cli.asking import ask, on_terminal, say
from oldhand.harnesses.base import Harness
from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.client import Client
from oldhand.llm.spend import Spend
from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.settings import ModelSettings, Settings
from oldhand.store.settings_file import save_settings
from oldhand.text.secrets import redact

_TOKENS_PER_REQUEST = 5_000
"""Rules, tools, stored memories and the reply."""
_REQUESTS_PER_RUN = 1.3
TOKENS_PER_SESSION = 7_000
"""What we tell users to expect, for reflection and recall together."""
_SESSIONS_A_DAY = 10
_NAME = re.compile(r"\w[!-~]{0,199}", re.A)

_WHY = "oldhand is meant to be used with a model: without one it misses most of what you teach."
_TERMS = """\
Sent: parts of your sessions (your prompts, the agent's messages, commands and their output), your
  memories and instruction files, and at `init` the README, manifests and commit messages, with
  recognised secrets removed, to {receiver}.
Cost: about {session:,} tokens a session, or {day:,} for a day of {sessions}{payer}.
  It runs in the background, and stops at {cap:,} tokens a day."""

_log = logging.getLogger(__name__)


def offer(settings: Settings, harnesses: Iterable[Harness]) -> None:
    """Offers the first client that is logged in. Either answer is saved, so it is asked once."""
    if settings.model or settings.model_declined:
        return
    able = [harness for harness in harnesses if harness.login_check]
    harness = next((h for h in able if on_terminal() and Client(h).is_logged_in()), None)
    model = harness and _if_chosen(settings.home, harness.name, settings.variables)
    say(f"\n{_WHY}")
    if not (harness and model) or model.base_url:  # with an address, they mean an endpoint
        names = " or ".join(h.name for h in able or _able_clients())
        say(f"To add one: oldhand setup --model NAME, with {names}, or an endpoint's model.")
        return
    say(f"It can ask {harness.title}, on your login.\n{_terms(model)}")
    if (agreed := ask(f"Use {harness.title} as the model?", default=True)) is not None:
        _save(settings, harness.name if agreed else "off")


def wrong_name(settings: Settings, name: str) -> str:
    """Why `choose` cannot take it, if so. Only the file counts: variables come and go."""
    clients, file = " or ".join(h.name for h in _able_clients()), settings.home / "settings.toml"
    if not _NAME.fullmatch(name) or name.endswith(":") or "://" in name or redact(name) != name:
        return f"--model takes a name: {clients}, an endpoint's model, or off"
    if (model := _if_chosen(settings.home, name, {})) is None:
        return ""
    if model.base_url:
        is_client = name in HARNESSES
        return f"{file} has a `base_url`; take it out to use {name}" if is_client else ""
    if harness := _client_of(model):
        return "" if harness.login_check else f"{harness.title} cannot be the model; {clients} can"
    if model.api_key:
        return ""
    return f"{name!r} is not {clients}; for an endpoint's model, first set `base_url` in {file}"


def choose(settings: Settings, name: str) -> None:
    """Naming a model is consent to it. Nothing but the name is saved."""
    model = _if_chosen(settings.home, name, {})
    _save(settings, name)
    if model:
        say(_terms(model))
        if (harness := _client_of(model)) and not Client(harness).is_logged_in():
            _log.warning("%s is not logged in, so it cannot answer yet", harness.title)
    for variable in ("OLDHAND_MODEL", "OLDHAND_BASE_URL"):
        if settings.variables.get(variable, name) != name:
            _log.warning("%s is set here, and outranks the file", variable)


def estimate(settings: Settings, rules: RuleBook, sessions: Iterable[Sequence[Event]]) -> int:
    """The tokens that a model would use to reflect on these."""
    from oldhand.signals.digest import tokens_of

    room = min(settings.model.context_tokens / 4, 14_000) if settings.model else 1
    size = sum(tokens_of(events, rules) for events in sessions)
    return round(_REQUESTS_PER_RUN * (size + _TOKENS_PER_REQUEST * math.ceil(size / room)))


def confirm_spend(settings: Settings, estimated_tokens: int, assume_yes: bool) -> bool:
    """True at once if nothing would be spent."""
    if settings.model is None or estimated_tokens <= 0:
        return True
    cap = settings.model.daily_tokens
    left = Spend(settings.home).remaining(cap)
    say(
        f"This would use about {estimated_tokens:,} tokens of {settings.model.name}. "
        f"Today's cap has {left:,} of {cap:,} left."
    )
    if estimated_tokens > left:
        say("The model will stop at the cap; `daily_tokens` raises it.")
    if assume_yes:
        return True
    if not on_terminal():
        say("Not using the model, as there is no terminal to ask on. Pass --yes to use it.")
        return False
    return bool(ask("Spend them?"))


def _able_clients() -> list[Harness]:
    return [harness for harness in HARNESSES.values() if harness.login_check]


def _if_chosen(home: Path, name: str, variables: Mapping[str, str]) -> ModelSettings | None:
    return Settings.from_environment(home, {**variables, "OLDHAND_MODEL": name}).model


def _client_of(model: ModelSettings) -> Harness | None:
    return None if model.base_url else HARNESSES.get(model.name.partition(":")[0])


def _terms(model: ModelSettings) -> str:
    harness, host = _client_of(model), urlsplit(model.base_url).netloc.rpartition("@")[2]
    return _TERMS.format(
        receiver=f"the provider behind {harness.title}" if harness else host or "OpenAI",
        session=TOKENS_PER_SESSION,
        day=TOKENS_PER_SESSION * _SESSIONS_A_DAY,
        sessions=_SESSIONS_A_DAY,
        payer=", from your plan" if harness else "",
        cap=model.daily_tokens,
    )


def _save(settings: Settings, name: str) -> None:
    file = save_settings(settings.home, model=name)
    say(f'Saved model = "{name}" in {file}; `oldhand setup --model NAME` changes it.')
