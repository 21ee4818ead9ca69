"""The model that the user has configured, behind its budget."""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.backend import Allowance, Backend, Reply
from oldhand.llm.client import Client
from oldhand.llm.conversation import Conversation, read_calls
from oldhand.llm.cooldown import Cooldown
from oldhand.llm.endpoint import Endpoint
from oldhand.llm.errors import BadReply, ModelError, TooLong, Unreachable
from oldhand.llm.prompt import Prompt
from oldhand.llm.spend import Spend
from oldhand.settings import ModelSettings, Settings
from oldhand.store.endpoint import without_secrets
from oldhand.text.trim import count_tokens

_MOST_REPLY_TOKENS = 8_000


def connect(settings: Settings) -> "Model | None":
    """Sends nothing yet. Equal settings share one `Model`, and so what it has found out."""
    return _shared(settings.home, settings.model) if settings.model else None


class Model:
    """Safe to use from several threads."""

    def __init__(self, settings: ModelSettings, backend: Backend, spend: Spend) -> None:
        self.name = settings.name
        self.context_tokens = settings.context_tokens
        self.reply_tokens = min(settings.context_tokens // 4, _MOST_REPLY_TOKENS)
        """The part of `context_tokens` to leave for the reply."""
        self._settings, self._backend, self._spend = settings, backend, spend
        self._cooldown = Cooldown(settings, spend)

    def converse(
        self, conversation: Conversation, *, purpose: str, seconds: float | None = None
    ) -> Reply:
        """One round. The conversation must have been made `safe`. Raises only `ModelError`."""
        with self._allowance(purpose, seconds) as allowance:
            self._check_size(conversation.text)
            if (reply := self._backend.converse(conversation, allowance)) is None:
                read = _with_calls if conversation.tools else _not_empty
                return self._repaired(conversation.as_prompt(), read, allowance)
            self._cooldown.note_reply()
            return _not_empty(_whole(reply))

    def safe(self, text: str) -> str:
        return without_secrets(text, self._settings.api_key)

    @contextmanager
    def _allowance(self, purpose: str, seconds: float | None) -> Iterator[Allowance]:
        """Keeps the record of what failed."""
        self._cooldown.check()
        seconds = self._settings.seconds if seconds is None else seconds
        reserve = functools.partial(self._spend.reserved, purpose, self._settings.daily_tokens)
        try:
            yield Allowance(time.monotonic() + seconds, reserve)
        except ModelError as error:
            error.args = (self.safe(f"model {self.name}: {error}"),)
            if isinstance(error, Unreachable):
                self._cooldown.note_failure(error)
            with suppress(ModelError):
                self._spend.note_failure(purpose, str(error))
            raise
        self._spend.note_success(purpose)

    def _check_size(self, text: str) -> None:
        # Some servers would cut the opening, which holds the instructions, without a word.
        if (tokens := count_tokens(text)) > self.context_tokens:
            raise TooLong(f"a question of {tokens:,.0f} tokens exceeds `context_tokens`")

    def _repaired(
        self, prompt: Prompt, read: Callable[[Reply], Reply], allowance: Allowance
    ) -> Reply:
        first = self._backend.send(prompt, allowance)
        self._cooldown.note_reply()
        try:
            return read(_whole(first))
        except BadReply as problem:
            repair = prompt.repair(self.safe(first.text), self.safe(str(problem)))
        return read(_whole(self._backend.send(repair, allowance)).after(first))


def _whole(reply: Reply) -> Reply:
    if reply.cut_off:  # even a whole object may then be only a draft
        raise BadReply("the reply was cut off at its length limit")
    return reply


def _not_empty(reply: Reply) -> Reply:
    if not reply.calls and not reply.text.strip():
        raise BadReply("the reply is empty")
    return reply


def _with_calls(reply: Reply) -> Reply:
    text, calls = read_calls(reply.text)
    return replace(reply, text=text, calls=calls)


@functools.lru_cache(maxsize=16)
def _shared(home: Path, settings: ModelSettings) -> Model:
    client, _, model = settings.name.partition(":")
    # With an address, the name is the server's: a local `codex:7b` must not go to the cloud.
    harness = None if settings.base_url else HARNESSES.get(client)
    return Model(settings, Client(harness, model) if harness else Endpoint(settings), Spend(home))
