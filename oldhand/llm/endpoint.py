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

from oldhand.harnesses.base import Json
from oldhand.harnesses.shared.fields import decoded, integer, mapping, mappings, string, text_of
from oldhand.llm.backend import Allowance, Reply
from oldhand.llm.conversation import Call, Conversation, as_json
from oldhand.llm.errors import BadReply, ModelError, TooLong, Unreachable
from oldhand.llm.prompt import Prompt
from oldhand.settings import ModelSettings
from oldhand.store.endpoint import RequestFailed, Server
from oldhand.text.trim import one_line

_DEFAULT_URL = "https://api.openai.com/v1"
_MODES = ("schema", "tool", "json")
_ATTEMPTS = 3
_BACKOFF = wait_exponential(multiplier=0.5) + wait_random(0, 0.25)
_EXTRA_FIELDS = {"openrouter.ai": {"provider": {"require_parameters": True}}}
_ECHOED = ("reasoning_content", "reasoning_details", "extra_content")
"""DeepSeek, OpenRouter and Gemini refuse a next round that lacks these."""

_NO_CREDIT = re.compile(r"insufficient_quota|exceeded your current quota", re.I)
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.I)
_FILTERED = re.compile(r"content_(?:filter|policy)", re.I)
_ABOUT_THE_MODE = re.compile(r"response_format|schema|grammar|\btool|parameters", re.I)


class Endpoint:
    """Threads may race to note what the server can do; the loser costs one more request."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._modes: tuple[str, ...] = _MODES if settings.mode == "auto" else (settings.mode,)
        self._has_tools = settings.mode in ("auto", "tool")
        self._limit_field = "max_tokens"
        self._server: Server | None = None

    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        modes = self._modes if prompt.schema else ("json",)
        while True:
            try:
                reply = self._exchange(_request(prompt, modes[0]), prompt, allowance)
            except RequestFailed as error:
                if not (modes[1:] and _may_refuse_mode(error)):
                    raise _explained(error) from None
                modes = modes[1:]
            else:
                if not prompt.schema:
                    self._has_tools = self._has_tools and self._settings.mode != "auto"
                    return reply
                ignored = modes[1:] and _ignores_mode(modes[0], prompt, reply)
                self._modes = modes[1:] if ignored else modes
                return replace(reply, text=reply.calls[0].arguments) if reply.calls else reply

    def converse(self, conversation: Conversation, allowance: Allowance) -> Reply | None:
        request: dict[str, Any] = {"messages": conversation.messages}
        if conversation.tools:
            if not self._has_tools:
                return None
            request["tools"] = [{"type": "function", "function": t} for t in conversation.tools]
        try:
            return self._exchange(request, conversation, allowance)
        except RequestFailed as error:
            if conversation.tools and self._settings.mode == "auto" and _may_refuse_mode(error):
                return None
            raise _explained(error) from None

    def _exchange(self, request: Json, sent: Prompt | Conversation, allowance: Allowance) -> Reply:
        limit_field = self._limit_field
        whole = {"model": self._settings.name, **request, limit_field: sent.reply_tokens}
        try:
            return _retrying(allowance)(self._post, whole, sent, allowance)
        except RequestFailed as error:
            if limit_field != "max_tokens" or "max_completion_tokens" not in str(error):
                raise
        self._limit_field = "max_completion_tokens"
        return self._exchange(request, sent, allowance)

    def _post(self, request: Json, sent: Prompt | Conversation, allowance: Allowance) -> Reply:
        server, seconds = self._connected(), allowance.seconds_left()
        request = {**request, "extra_body": _EXTRA_FIELDS.get(server.host)}
        with allowance.reserve(sent.most_tokens) as charge:
            try:
                body = server.chat(request, seconds)
            except RequestFailed as error:
                if not error.may_be_billed:
                    charge.tokens = 0
                raise
            # Without a report, the reply's size stands in for its limit.
            size = len(json.dumps(body)) // 3
            guess = charge.tokens - sent.reply_tokens + size
            charge.tokens = _reported_tokens(body) or min(guess, charge.tokens)
        written = integer(mapping(body.get("usage")).get("completion_tokens")) or size
        return replace(_read(body), tokens=charge.tokens, written=min(written, charge.tokens))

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


def _request(prompt: Prompt, mode: str) -> Json:
    request: dict[str, Any] = {
        "messages": [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ],
    }
    if mode == "schema":
        schema = {"name": "answer", "strict": True, "schema": prompt.schema}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif mode == "tool":
        tool = {"name": "answer", "description": "Give the answer", "parameters": prompt.schema}
        request["tools"] = [{"type": "function", "function": tool}]
        request["tool_choice"] = {"type": "function", "function": {"name": "answer"}}
    return request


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
    return error.status in (0, 408, 429) or (error.status >= 500 and not _may_refuse_mode(error))


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return (error.retry_after if isinstance(error, RequestFailed) else 0) or _BACKOFF(state)


def _may_refuse_mode(error: RequestFailed) -> bool:
    """Servers word this in every way, so a wrong guess is allowed: only a success is remembered."""
    if isinstance(_explained(error), BadReply):
        return False
    named = error.status in (200, 404, 500) and bool(_ABOUT_THE_MODE.search(str(error)))
    return named or error.status in (400, 422, 501)


def _ignores_mode(mode: str, prompt: Prompt, reply: Reply) -> bool:
    if reply.cut_off or reply.calls or not reply.text.strip():
        return False
    return mode == "tool" or set(decoded(reply.text)) != set(prompt.schema["properties"])


def _explained(error: RequestFailed) -> ModelError:
    cause = str(error)
    if error.status == 413 or _TOO_LONG.search(cause):
        return TooLong(f"{cause}; lower `context_tokens`")
    if _FILTERED.search(cause):
        return BadReply(cause)
    advice = "; check `api_key`" if error.status == 401 else ""
    return Unreachable(cause + advice, error.retry_after)


def _read(body: Json) -> Reply:
    choice = next(iter(mappings(body.get("choices"))), {})
    message, ending = mapping(choice.get("message")), string(choice, "finish_reason")
    if ending == "content_filter":
        raise BadReply("the provider's content filter stopped the reply")
    if refusal := string(message, "refusal"):
        raise BadReply(f"the model refused: {one_line(refusal, 200)}")
    calls = [_call(call) for call in mappings(message.get("tool_calls"))]
    return Reply(text_of(message.get("content")), ending == "length", calls, _echo(message))


def _call(call: Json) -> Call:
    function = mapping(call.get("function"))
    arguments = as_json(function.get("arguments") or {})
    return Call(string(function, "name"), arguments, string(call, "id"), _echo(call))


def _echo(part: Json) -> Json:
    return {name: part[name] for name in _ECHOED if part.get(name)}


def _reported_tokens(body: Json) -> int:
    usage = mapping(body.get("usage"))
    names = ("total_tokens", "prompt_tokens", "completion_tokens")
    total, read, written = (integer(usage.get(name)) or 0 for name in names)
    return max(total, read + written, 0)
