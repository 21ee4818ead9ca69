import json
from typing import Annotated

import pytest
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from oldhand.agents.asking import Asker
from oldhand.llm.errors import BadReply, OverBudget, TooLong, Unreachable
from oldhand.llm.model import connect
from oldhand.llm.spend import Spend
from oldhand.settings import Settings
from tests.llm.answers import made
from tests.model_server import (
    call,
    calling,
    completion,
    failure,
    in_rounds,
    in_turn,
    offered,
    results,
    text_of,
)


class Source(BaseModel):
    title: str
    line: int = 1


@tool
def keep(
    title: Annotated[str, Field(description="A few words")],
    sources: list[Source] | None = None,
) -> str:
    """Keep a
    note."""
    return f"kept {title}"


OPENING = [SystemMessage("Find lessons."), HumanMessage("a session")]
TWO = [call("keep", title="a"), call("keep", title="b", sources=[{"title": "c"}])]


def converse(messages=OPENING):
    asker = Asker(connect(Settings.from_environment()))
    return asker.converse(messages, [keep], purpose="reflect")


def test_calls_go_round(server, home):
    server.script = in_rounds(TWO, "Done.")
    reply = converse()
    assert made(reply) == TWO
    assert reply.usage_metadata == {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    last = converse([*OPENING, reply, *map(keep.invoke, reply.tool_calls)])
    assert (last.text, last.tool_calls, Spend(home).today()) == ("Done.", [], 220)
    first, second = server.requests
    assert results(second) == ["kept a", "kept b"]
    assert second["messages"][:2] == first["messages"] and second["tools"] == first["tools"]


def test_a_tool_is_described_in_few_tokens(server):
    converse()
    source = {"title": {"type": "string"}, "line": {"type": "integer"}}
    arguments = {
        "title": {"type": "string", "description": "A few words"},
        "sources": {
            "type": "array",
            "items": {"type": "object", "properties": source, "required": ["title"]},
        },
    }
    assert server.requests[0]["tools"][0]["function"] == {
        "name": "keep",
        "description": "Keep a note.",
        "parameters": {"type": "object", "properties": arguments, "required": ["title"]},
    }


@pytest.mark.parametrize("arguments", ['{"title": ', "[1]"])
def test_broken_arguments_can_be_answered(server, arguments):
    server.script = in_rounds([{"name": "keep", "arguments": arguments}, TWO[0]], "Done.")
    reply = converse()
    [broken] = reply.invalid_tool_calls
    assert made(reply) == TWO[:1] and broken["args"] == arguments
    converse([*OPENING, reply, ToolMessage(broken["error"], tool_call_id=broken["id"])])
    assert server.requests[1]["messages"][2]["tool_calls"][1]["function"]["arguments"] == "{}"


def test_signed_reasoning_goes_back_and_every_call_gets_its_own_id(server):
    signed = {"function": TWO[0], "extra_content": {"google": {"thought_signature": "abc"}}}
    server.script = in_turn(completion(tool_calls=[signed, signed], reasoning_content="Hm."))
    converse([*OPENING, converse()])
    sent = server.requests[1]["messages"][2]
    assert sent["reasoning_content"] == "Hm." and len({c["id"] for c in sent["tool_calls"]}) == 2
    assert sent["tool_calls"][0]["extra_content"] == signed["extra_content"]


@pytest.mark.parametrize(
    "mode, native", [("auto", [1, 0, 0]), ("schema", [0, 0]), ("json", [0, 0])]
)
def test_a_server_without_tool_calls_is_asked_in_text(server, monkeypatch, mode, native):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", mode)
    server.script = lambda r: failure(400, "it does not support tools") if offered(r) else TWO
    reply = converse()
    converse([*OPENING, reply, *map(keep.invoke, reply.tool_calls)])
    assert made(reply) == TWO and [len(offered(r)) for r in server.requests] == native
    first, second = map(text_of, server.requests[-2:])
    assert "A few words" in first and second.startswith(first) and "kept b" in second


def test_tool_calls_are_not_blamed_when_text_fails_too(server):
    server.script = in_turn(*[failure(400, "no such model")] * 2, TWO)
    with pytest.raises(Unreachable, match="no such model"):
        converse()
    assert made(converse()) == TWO and offered(server.requests[-1])


def test_prose_in_place_of_written_calls_is_repaired_once(server, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", "json")
    server.script = in_turn("Happy to help!", TWO, "Happy to help!")
    reply = converse()
    assert made(reply) == TWO and reply.usage_metadata["total_tokens"] == 220
    with pytest.raises(BadReply, match="no JSON"):
        converse()


def test_a_client_is_asked_in_text(stand_in, home, monkeypatch):
    printed = json.dumps({"result": json.dumps({"calls": TWO}), "usage": {"input_tokens": 90}})
    stand_in("claude", f"assert sys.stdin.read() == 'a session'\nprint({printed!r})")
    monkeypatch.setenv("OLDHAND_MODEL", "claude-code")
    reply = converse()
    assert made(reply) == TWO and reply.usage_metadata["total_tokens"] == 90


@pytest.mark.parametrize(
    "reply, cause", [(calling(TWO, finish="length"), "cut off"), (completion(" "), "empty")]
)
def test_half_a_reply_is_none(server, home, reply, cause):
    server.script = in_turn(reply)
    with pytest.raises(BadReply, match=cause):
        converse()
    assert cause in Spend(home).last_error().cause


def test_what_does_not_fit_the_window_or_the_cap_is_not_sent(server, monkeypatch):
    with pytest.raises(TooLong):
        converse([HumanMessage("word " * 20_000)])
    monkeypatch.setenv("OLDHAND_DAILY_TOKENS", "100")
    with pytest.raises(OverBudget):
        converse()
    assert not server.requests


def test_no_part_of_a_conversation_carries_a_secret(server):
    secret = "postgres://app:hunter22@db \ud800"
    server.script = in_turn([call("keep", title=secret)])
    reply = converse([SystemMessage(secret), HumanMessage(secret)])
    converse([*OPENING, reply, *map(keep.invoke, reply.tool_calls)])
    assert "hunter22" not in json.dumps(server.requests)
