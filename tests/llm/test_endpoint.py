import json
import socket
import time

import pytest

from oldhand.llm import cooldown, model
from oldhand.llm.errors import BadReply, TooLong, Unreachable
from oldhand.llm.fence import fenced
from oldhand.llm.spend import Spend
from oldhand.settings import Settings
from tests.llm.answers import GOOD, WRITTEN, ask
from tests.model_server import Response, calling, completion, failure, in_turn, offered, text_of


def forms(server):
    return ["tools" if offered(request) else "text" for request in server.requests]


@pytest.mark.parametrize(
    "mode, form", [("auto", "tools"), ("tool", "tools"), ("schema", "text"), ("json", "text")]
)
def test_each_mode_answers_and_describes_the_tools(server, monkeypatch, mode, form):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", mode)
    assert ask() == GOOD and forms(server) == [form]
    assert "Keep a lesson." in json.dumps(server.requests)


@pytest.mark.parametrize("refusal", [failure(400), failure(500, "tools param requires --jinja")])
def test_auto_falls_back_when_refused_and_remembers(server, refusal):
    server.script = lambda request: refusal if offered(request) else GOOD
    assert ask() == ask() == GOOD and forms(server) == ["tools", "text", "text"]


def test_a_chosen_mode_does_not_fall_back(server, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", "tool")
    server.script = in_turn(failure(400, "it does not support tools"), GOOD)
    with pytest.raises(Unreachable, match="support tools"):
        ask()
    assert forms(server) == ["tools"]


def test_the_newer_name_of_the_reply_limit(server):
    refusal = failure(400, "Use 'max_completion_tokens' instead.")
    server.script = lambda request: refusal if "max_tokens" in request else GOOD
    assert ask() == ask() == GOOD and forms(server) == ["tools"] * 3
    assert server.requests[-1]["max_completion_tokens"] == 4000


@pytest.mark.parametrize(
    "reply, error, cause, requests",
    [
        (calling(GOOD, finish="length"), BadReply, "length limit", 1),
        (completion(None), BadReply, "empty", 1),
        (Response({"choices": []}), BadReply, "empty", 1),
        (completion("", finish="content_filter"), BadReply, "content filter", 1),
        (failure(400, code="content_filter"), BadReply, "content_filter", 1),
        (completion(refusal="I cannot help"), BadReply, "refused: I cannot help", 1),
        (failure(400, code="context_length_exceeded"), TooLong, "context_tokens", 1),
        (failure(200, "provider is down"), Unreachable, "provider is down", 1),
        (Response("<html>Sign in</html>"), Unreachable, "check the URL", 1),
        (failure(429, code="insufficient_quota"), Unreachable, "insufficient_quota", 1),
        (failure(401), Unreachable, "api_key", 1),
        (failure(404, "no such model"), Unreachable, "404", 1),
        (failure(429, retry_after=0.01), Unreachable, "429", 3),
        (failure(503, retry_after=0.01), Unreachable, "503", 3),
    ],
)
def test_a_bad_reply_is_an_error_that_names_its_cause(server, home, reply, error, cause, requests):
    server.script = in_turn(reply)
    with pytest.raises(error, match=cause):
        ask()
    assert len(server.requests) == requests and cause in Spend(home).last_error().cause


@pytest.mark.parametrize(
    "reply, cause",
    [
        (completion(WRITTEN, finish="length"), "length limit"),
        (WRITTEN[:-5], "cut off"),
        (completion(None), "empty"),
        ('{"calls": []}', "neither calls nor text"),
    ],
)
def test_bad_text_is_asked_for_only_once_more(server, monkeypatch, reply, cause):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", "json")
    server.script = in_turn(reply)
    with pytest.raises(BadReply, match=cause):
        ask()
    assert len(server.requests) == 2


def test_one_repair_says_what_was_wrong(server, home, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL_MODE", "json")
    server.script = in_turn('{"calls": [{"name": 3}]}', GOOD)
    assert ask() == GOOD and "calls.0.name" in text_of(server.requests[1])
    assert Spend(home).today() == 220


def test_an_error_inside_a_200_is_retried_by_its_code(server):
    server.script = in_turn(failure(200, code=502), GOOD)
    assert ask() == GOOD


def test_retry_after_is_waited_for(server):
    times, script = [], in_turn(failure(429, retry_after=1), GOOD)
    server.script = lambda request: times.append(time.monotonic()) or script(request)
    assert ask() == GOOD and times[1] - times[0] >= 1


@pytest.mark.parametrize("when", [600, "Wed, 21 Oct 2099 07:28:00 GMT"])
def test_a_retry_after_past_the_deadline_becomes_a_rest(server, when):
    server.script = in_turn(failure(429, retry_after=when))
    for cause in ("429", "resting"):
        with pytest.raises(Unreachable, match=cause):
            ask()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "script", [lambda request: time.sleep(5) or GOOD, in_turn(Response("{}", dribble_seconds=5))]
)
def test_the_deadline_holds_and_what_may_be_billed_stays_counted(server, home, script):
    ask()
    server.script, started = script, time.monotonic()
    with pytest.raises(Unreachable, match="Timeout"):
        ask(seconds=0.3)
    assert time.monotonic() - started < 2 and Spend(home).today() > 4000


def test_a_refused_connection_costs_nothing(server, home, monkeypatch):
    monkeypatch.setattr("oldhand.llm.endpoint._BACKOFF", lambda state: 0)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLDHAND_BASE_URL", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        with pytest.raises(Unreachable, match="refused"):
            ask()
    assert Spend(home).today() == 0


def test_it_rests_after_repeated_failures_and_then_recovers(server, home, monkeypatch):
    monkeypatch.setattr(cooldown, "COOLDOWN_SECONDS", 0.5)
    server.script = in_turn(*[failure(403)] * 3, GOOD)
    for cause in ("403", "403", "403", "403.*resting"):
        with pytest.raises(Unreachable, match=cause):
            ask()
    time.sleep(0.5)
    assert ask() == GOOD and len(server.requests) == 4 and Spend(home).last_error() is None


def test_a_question_beyond_the_window_is_not_sent(server):
    with pytest.raises(TooLong):
        ask("word " * 20_000)
    assert not server.requests


@pytest.mark.parametrize("key", ["", "our-own-dummy"])
def test_nothing_from_the_openai_variables_is_used(server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer ambient\nX-Key: ambient")
    monkeypatch.setenv("OLDHAND_API_KEY", key)
    assert ask() == GOOD and "ambient" not in json.dumps(server.headers)
    assert server.headers[0].get("authorization") == (f"Bearer {key}" if key else None)
    monkeypatch.delenv("OLDHAND_MODEL")
    assert model.connect(Settings.from_environment()) is None


def test_a_name_alone_is_sent_nowhere(server, monkeypatch):
    monkeypatch.setattr("oldhand.llm.endpoint._DEFAULT_URL", server.url)
    monkeypatch.delenv("OLDHAND_BASE_URL")
    with pytest.raises(Unreachable, match="base_url"):
        ask()
    assert not server.requests


def test_secrets_reach_neither_the_model_nor_an_error(server, home, monkeypatch):
    monkeypatch.setenv("OLDHAND_API_KEY", "our-own-dummy")
    server.script = in_turn(failure(401, "Wrong key our-own-dummy"))
    cut_key = fenced("output", "-----BEGIN PRIVATE KEY-----\nMIIEvQ")
    with pytest.raises(Unreachable) as raised:
        ask(f"{cut_key} postgres://app:hunter22@db our-own-dummy \ud800 the end")
    sent = text_of(server.requests[0])
    shown = sent + str(raised.value) + Spend(home).last_error().cause
    assert not any(secret in shown for secret in ("hunter22", "MIIEvQ", "our-own-dummy"))
    assert sent.endswith("the end")
