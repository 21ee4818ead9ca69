"""Put a typed question to the model that the user has configured."""

import functools
import threading
import time
from contextlib import suppress
from pathlib import Path

from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.backend import Allowance, Backend, Reply
from oldhand.llm.client import Client
from oldhand.llm.endpoint import Endpoint
from oldhand.llm.errors import BadReply, ModelError, TooLong, Unreachable
from oldhand.llm.prompt import Prompt
from oldhand.llm.reply import T, parse
from oldhand.llm.spend import Spend
from oldhand.settings import ModelSettings, Settings
from oldhand.store.endpoint import without_secrets
from oldhand.text.trim import count_tokens

FAILURES_BEFORE_REST = 3
REST_SECONDS = 60
_LONGEST_REST_SECONDS = 3_600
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
        self._rest = _Rest()

    def ask(
        self,
        instructions: str,
        material: str,
        answer: type[T],
        *,
        purpose: str,
        seconds: float | None = None,
    ) -> T:
        """Untrusted parts of `material` belong in `fenced`. Raises only `ModelError`."""
        self._rest.check()
        seconds = self._settings.seconds if seconds is None else seconds
        reserve = functools.partial(self._spend.reserved, purpose, self._settings.daily_tokens)
        allowance = Allowance(time.monotonic() + seconds, reserve)
        instructions, material = self._safe(instructions), self._safe(material)
        prompt = Prompt.of(instructions, material, answer, self.reply_tokens)
        try:
            found = self._answer(prompt, answer, allowance)
        except ModelError as error:
            error.args = (self._safe(f"model {self.name}: {error}"),)
            if isinstance(error, Unreachable):
                self._rest.note_failure(error)
            with suppress(ModelError):
                self._spend.note_failure(purpose, str(error))
            raise
        self._spend.note_success(purpose)
        return found

    def _answer(self, prompt: Prompt, answer: type[T], allowance: Allowance) -> T:
        # Some servers would cut the opening, which holds the instructions, without a word.
        if (size := count_tokens(prompt.system + prompt.user)) > self.context_tokens:
            raise TooLong(f"a question of {size:,.0f} tokens exceeds `context_tokens`")
        reply = self._backend.send(prompt, allowance)
        self._rest.note_reply()
        try:
            return _understood(reply, answer)
        except BadReply as problem:
            repair = prompt.repair(self._safe(reply.text), self._safe(str(problem)))
        return _understood(self._backend.send(repair, allowance), answer)

    def _safe(self, text: str) -> str:
        return without_secrets(text, self._settings.api_key)


class _Rest:
    """Leaves a failing model alone for a while, so that it does not cost every event a timeout."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures, self._until, self._cause = 0, 0.0, ""

    def check(self) -> None:
        with self._lock:
            if (left := self._until - time.monotonic()) > 0:
                raise Unreachable(f"{self._cause} (resting for {left:.0f} s more)", left)

    def note_failure(self, error: Unreachable) -> None:
        with self._lock:
            self._failures, self._cause = self._failures + 1, str(error)
            own = REST_SECONDS if self._failures >= FAILURES_BEFORE_REST else 0
            asked = min(error.retry_after, _LONGEST_REST_SECONDS)
            self._until = max(self._until, time.monotonic() + max(own, asked))

    def note_reply(self) -> None:
        with self._lock:
            self._failures = 0


def _understood(reply: Reply, answer: type[T]) -> T:
    if reply.cut_off:  # even a whole object may then be only a draft
        raise BadReply("the reply was cut off at its length limit")
    return parse(reply.text, answer)


@functools.lru_cache(maxsize=16)
def _shared(home: Path, settings: ModelSettings) -> Model:
    client, _, model = settings.name.partition(":")
    # With an address, the name is the server's: a local `codex:7b` must not go to the cloud.
    harness = None if settings.base_url else HARNESSES.get(client)
    return Model(settings, Client(harness, model) if harness else Endpoint(settings), Spend(home))
