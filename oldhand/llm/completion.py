"""Read what an OpenAI-compatible endpoint answered."""

import re

from oldhand.llm.backend import Reply
from oldhand.llm.conversation import Call, as_json
from oldhand.llm.errors import BadReply, TooLong
from oldhand.text.json_fields import Json, integer, mapping, mappings, string, text_of
from oldhand.text.trim import count_tokens, one_line

_ECHOED = ("reasoning_content", "reasoning_details", "extra_content")
"""DeepSeek, OpenRouter and Gemini refuse a next round that lacks these."""
_SMALLEST_WINDOW = 2_048
_WINDOWS = [_SMALLEST_WINDOW << doublings for doublings in range(7)]


def read(body: Json) -> Reply:
    choice = next(iter(mappings(body.get("choices"))), {})
    message, ending = mapping(choice.get("message")), string(choice, "finish_reason")
    if ending == "content_filter":
        raise BadReply("the provider's content filter stopped the reply")
    if refusal := string(message, "refusal"):
        raise BadReply(f"the model refused: {one_line(refusal, 200)}")
    text, calls = text_of(message.get("content")), mappings(message.get("tool_calls"))
    # Gemini counts its reasoning only in the total.
    unseen = _count(body, "total") > _count(body, "prompt") + _count(body, "completion")
    counted = _detail(body, "completion", "reasoning")
    shown = string(message, "reasoning", "reasoning_content") or "think>" in text
    return Reply(
        text,
        cut_off=ending == "length",
        has_reasoned=bool(unseen or counted or shown or not (text or calls)),
        calls=[_call(call) for call in calls],
        echo=_echo(message),
        written=_count(body, "completion"),
    )


def tokens(body: Json) -> int:
    """0 if the server does not say."""
    return max(_count(body, "total"), _count(body, "prompt") + _count(body, "completion"))


def check_all_was_read(body: Json, sent: str) -> None:
    """Ollama cuts a long prompt to its window or to half of it, or drops the earlier messages.

    Only the count of the tokens read gives that away.
    """
    size, seen = count_tokens(sent), _count(body, "prompt")
    is_ollama = body.get("system_fingerprint") == "fp_ollama"
    is_at_edge = any(abs(seen - window) <= 4 for window in _WINDOWS)
    # A word is at least a token. Some gateways leave out of the count what they had cached.
    is_short = seen + _detail(body, "prompt", "cached") < 0.9 * len(re.findall(r"\w+", sent))
    if (is_at_edge and size > seen * (0.75 if is_ollama else 1.25)) or (
        is_ollama and is_short and seen and size > _SMALLEST_WINDOW
    ):
        raise TooLong(
            f"the server read only {seen:,} tokens of the question and cut the rest; give it a "
            "window of `context_tokens` (Ollama: start it with OLLAMA_CONTEXT_LENGTH=16384 or "
            "more), or lower `context_tokens` to its window"
        )


def _call(call: Json) -> Call:
    function = mapping(call.get("function"))
    arguments = as_json(function.get("arguments") or {})
    return Call(string(function, "name"), arguments, string(call, "id"), _echo(call))


def _echo(part: Json) -> Json:
    return {name: part[name] for name in _ECHOED if part.get(name)}


def _count(body: Json, part: str) -> int:
    return max(integer(mapping(body.get("usage")).get(f"{part}_tokens")) or 0, 0)


def _detail(body: Json, part: str, kind: str) -> int:
    details = mapping(mapping(body.get("usage")).get(f"{part}_tokens_details"))
    return integer(details.get(f"{kind}_tokens")) or 0
