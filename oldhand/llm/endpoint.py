"""Ask an OpenAI-compatible endpoint."""

import json
import re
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

_NO_CREDIT = re.compile(r"insufficient_quota|exceeded your current quota", re.I)
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.I)
_FILTERED = re.compile(r"content_(?:filter|policy)", re.I)
_ABOUT_THE_MODE = re.compile(r"response_format|schema|grammar|\btool|parameters", re.I)


class Endpoint:
    """Threads may race to note what the server can do; the loser costs one more request."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._modes: tuple[str, ...] = _MODES if settings.mode == "auto" else (settings.mode,)
        self._limit_field = "max_tokens"
        self._server: Server | None = None

    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        modes, limit_field = self._modes, self._limit_field
        while True:
            request = self._request(prompt, modes[0]) | {limit_field: prompt.reply_tokens}
            try:
                body = _retrying(allowance)(self._post, request, prompt, allowance)
            except RequestFailed as error:
                if limit_field == "max_tokens" and "max_completion_tokens" in str(error):
                    limit_field = self._limit_field = "max_completion_tokens"
                elif modes[1:] and _may_refuse_mode(error):
                    modes = modes[1:]
                else:
                    raise _explained(error) from None
            else:
                reply, called_tool = _read(body)
                ignored = modes[1:] and _ignores_mode(modes[0], prompt, reply, called_tool)
                self._modes = modes[1:] if ignored else modes
                return reply

    def _request(self, prompt: Prompt, mode: str) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self._settings.name,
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

    def _post(self, request: Json, prompt: Prompt, allowance: Allowance) -> Json:
        server, seconds = self._connected(), allowance.seconds_left()
        request = {**request, "extra_body": _EXTRA_FIELDS.get(server.host)}
        with allowance.reserve(prompt.most_tokens) as charge:
            try:
                body = server.chat(request, seconds)
            except RequestFailed as error:
                if not error.may_be_billed:
                    charge.tokens = 0
                raise
            # Without a report, the reply's size stands in for its limit.
            guess = charge.tokens - prompt.reply_tokens + len(json.dumps(body)) // 3
            charge.tokens = _reported_tokens(body) or min(guess, charge.tokens)
        return body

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


def _ignores_mode(mode: str, prompt: Prompt, reply: Reply, called_tool: bool) -> bool:
    if reply.cut_off or not reply.text.strip():
        return False
    if mode == "tool":
        return not called_tool
    return set(decoded(reply.text)) != set(prompt.schema["properties"])


def _explained(error: RequestFailed) -> ModelError:
    cause = str(error)
    if error.status == 413 or _TOO_LONG.search(cause):
        return TooLong(f"{cause}; lower `context_tokens`")
    if _FILTERED.search(cause):
        return BadReply(cause)
    advice = "; check `api_key`" if error.status == 401 else ""
    return Unreachable(cause + advice, error.retry_after)


def _read(body: Json) -> tuple[Reply, bool]:
    """Also says whether the reply came as a tool call."""
    choice = next(iter(mappings(body.get("choices"))), {})
    message, ending = mapping(choice.get("message")), string(choice, "finish_reason")
    if ending == "content_filter":
        raise BadReply("the provider's content filter stopped the reply")
    if refusal := string(message, "refusal"):
        raise BadReply(f"the model refused: {one_line(refusal, 200)}")
    for call in mappings(message.get("tool_calls")):
        arguments = mapping(call.get("function")).get("arguments")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return Reply(text, cut_off=ending == "length"), True
    return Reply(text_of(message.get("content")), cut_off=ending == "length"), False


def _reported_tokens(body: Json) -> int:
    usage = mapping(body.get("usage"))
    names = ("total_tokens", "prompt_tokens", "completion_tokens")
    total, read, written = (integer(usage.get(name)) or 0 for name in names)
    return max(total, read + written, 0)
