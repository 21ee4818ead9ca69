"""Ask an OpenAI-compatible endpoint."""

import json
import re
from dataclasses import replace
from typing import Any

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
    wait_random,
)

from oldhand.llm import completion
from oldhand.llm.backend import Allowance, Reply
from oldhand.llm.conversation import Conversation
from oldhand.llm.errors import BadReply, ModelError, TooLong, Unreachable
from oldhand.llm.prompt import Prompt, most_tokens
from oldhand.settings import ModelSettings
from oldhand.store.endpoint import RequestFailed, Server
from oldhand.text.json_fields import Json

_DEFAULT_URL = "https://api.openai.com/v1"
_ATTEMPTS = 3
_BACKOFF = wait_exponential(multiplier=0.5) + wait_random(0, 0.25)
_EXTRA_FIELDS = {"openrouter.ai": {"provider": {"require_parameters": True}}}
_REASONING_TOKENS = 25_000
"""The room that OpenAI advises for it."""

_NO_CREDIT = re.compile(r"insufficient_quota", re.I)
"""By its code: Gemini words an ordinary rate limit just as OpenAI words this."""
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.I)
_FILTERED = re.compile(r"content_(?:filter|policy)", re.I)
_ABOUT_TOOLS = re.compile(r"schema|grammar|\btool|parameters", re.I)


class Endpoint:
    """Threads may race to note what the server can do; the loser costs one more request."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._has_tools = settings.mode in ("auto", "tool")
        self._limit_field = "max_tokens"
        self._reasoning_room = 0
        self._server: Server | None = None

    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        messages = [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ]
        try:
            reply = self._exchange({"messages": messages}, prompt, allowance)
        except RequestFailed as error:
            raise _explained(error) from None
        self._has_tools = False  # text is sent only once tools have been refused or ruled out
        return reply

    def converse(self, conversation: Conversation, allowance: Allowance) -> Reply | None:
        request: dict[str, Any] = {"messages": conversation.messages}
        if conversation.tools:
            if not self._has_tools:
                return None
            request["tools"] = [{"type": "function", "function": t} for t in conversation.tools]
        try:
            return self._exchange(request, conversation, allowance)
        except RequestFailed as error:
            if conversation.tools and self._settings.mode == "auto" and _may_refuse_tools(error):
                return None
            raise _explained(error) from None

    def _exchange(self, request: Json, sent: Prompt | Conversation, allowance: Allowance) -> Reply:
        """Reasoning counts towards the limit. It gets room only once that has been needed, because
        some servers refuse a limit that their window cannot hold."""
        room = self._reasoning_room
        try:
            reply = self._limited(request, sent, room, allowance)
        except RequestFailed as error:
            if not room or error.status not in (400, 413, 422):
                raise
            self._reasoning_room = 0
            raise BadReply(f"the model needs more room to reason than it has: {error}") from None
        if not (reply.cut_off and reply.has_reasoned):
            return reply
        if room:
            raise BadReply("the reply was cut off at its length limit while the model reasoned")
        self._reasoning_room = _REASONING_TOKENS
        again = self._exchange(request, sent, allowance)
        return again.after(reply)

    def _limited(
        self, request: Json, sent: Prompt | Conversation, room: int, allowance: Allowance
    ) -> Reply:
        field, limit = self._limit_field, sent.reply_tokens + room
        whole = {"model": self._settings.name, **request, field: limit}
        try:
            return _retrying(allowance)(self._post, whole, sent.text, limit, allowance)
        except RequestFailed as error:
            if field != "max_tokens" or "max_completion_tokens" not in str(error):
                raise
        self._limit_field = "max_completion_tokens"
        return self._limited(request, sent, room, allowance)

    def _post(self, request: Json, text: str, limit: int, allowance: Allowance) -> Reply:
        server, seconds = self._connected(), allowance.seconds_left()
        request = {**request, "extra_body": _EXTRA_FIELDS.get(server.host)}
        with allowance.reserve(most_tokens(text, limit)) as charge:
            try:
                body = server.chat(request, seconds)
            except RequestFailed as error:
                if not error.may_be_billed:
                    charge.tokens = 0
                raise
            # Without a report, the reply's size stands in for its limit.
            size = min(len(json.dumps(body)) // 3, limit)
            charge.tokens = completion.tokens(body) or most_tokens(text, size)
        completion.check_all_was_read(body, text)
        reply = completion.read(body)
        written = min(reply.written or size, charge.tokens)
        return replace(reply, tokens=charge.tokens, written=written)

    def _connected(self) -> Server:
        url, key = self._settings.base_url, self._settings.api_key
        if not url and not key:
            # A mistyped client or a forgotten URL must not send a session to the default host.
            raise Unreachable("it is no client that can answer, so set `base_url` or `api_key`")
        try:
            self._server = self._server or Server(url or _DEFAULT_URL, key)
        except RequestFailed as error:
            raise Unreachable(str(error)) from None
        return self._server


def _retrying(allowance: Allowance) -> Retrying:
    """The only retry policy: the package's own is off, or the two would multiply."""
    return Retrying(
        retry=retry_if_exception(_may_pass),
        wait=_pause,
        stop=stop_after_attempt(_ATTEMPTS) | stop_before_delay(allowance.seconds_left()),
        reraise=True,
    )


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, RequestFailed) or _NO_CREDIT.search(str(error)):
        return False
    return error.status in (0, 408, 429) or (error.status >= 500 and not _may_refuse_tools(error))


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return (error.retry_after if isinstance(error, RequestFailed) else 0) or _BACKOFF(state)


def _may_refuse_tools(error: RequestFailed) -> bool:
    """Servers word this in every way, so a wrong guess is allowed: only a success is remembered."""
    if isinstance(_explained(error), BadReply):
        return False
    named = error.status in (200, 404, 500) and bool(_ABOUT_TOOLS.search(str(error)))
    return named or error.status in (400, 422, 501)


def _explained(error: RequestFailed) -> ModelError:
    cause = str(error)
    if error.status == 413 or _TOO_LONG.search(cause):
        return TooLong(f"{cause}; lower `context_tokens`")
    if _FILTERED.search(cause):
        return BadReply(cause)
    advice = "; check `api_key`" if error.status == 401 else ""
    return Unreachable(cause + advice, error.retry_after)
