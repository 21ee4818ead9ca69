"""The habits of particular services, in the forms that they really send."""

import json
import os
import shutil
import ssl
import subprocess
import time
from datetime import UTC, datetime

import pytest

from oldhand.harnesses.shared.usage_limits import seconds_to_reset
from oldhand.hook.fallback import sidecar_environment
from oldhand.llm import model
from oldhand.llm.errors import BadReply, TooLong, Unreachable
from oldhand.llm.spend import Spend
from tests.llm.answers import GOOD, ask
from tests.llm.test_client import CLAUDE, CODEX, RECORD, printing
from tests.model_server import ModelServer, Response, calling, completion, failure, in_turn

COUNT = 'open(os.environ["HOME"] + "/runs", "a").write("x")\n'


def seen(tmp_path):
    return json.loads((tmp_path / "seen").read_text())


def test_claude_code_prints_an_array_and_is_asked_cheaply(stand_in, home, monkeypatch, tmp_path):
    monkeypatch.setenv("OLDHAND_MODEL", "claude-code")
    messages = [{"type": "system"}, {"type": "result", **CLAUDE}, {"type": "system"}]
    stand_in("claude", RECORD + printing(messages))
    assert ask() == GOOD and Spend(home).today() == 115
    assert "--model=sonnet" in seen(tmp_path)["arguments"]
    assert seen(tmp_path)["environment"]["CLAUDE_CODE_EFFORT_LEVEL"] == "low"


@pytest.mark.parametrize(
    "configured, listed, chosen",
    [
        ('model = "big"', ["gpt-9-astra", "gpt-9-sol", "gpt-8-sol"], ["--model=gpt-9-sol"]),
        ('model = "big"', [], ["--model=gpt-6.2-sol"]),
        ("", ["renamed"], []),
        ('model_provider = "ollama"', ["gpt-9-sol"], []),
    ],
)
def test_codex_is_asked_cheaply(stand_in, home, monkeypatch, tmp_path, configured, listed, chosen):
    monkeypatch.setenv("OLDHAND_MODEL", "codex")
    models = [{"slug": s, "priority": n, "visibility": "list"} for n, s in enumerate(listed)]
    (folder := tmp_path / ".codex").mkdir()
    (folder / "config.toml").write_text(configured)
    (folder / "models_cache.json").write_text(json.dumps({"models": models[::-1]}))
    stand_in("codex", RECORD + printing(*CODEX))
    assert ask() == GOOD and 'model_reasoning_effort="low"' in seen(tmp_path)["arguments"]
    assert [word for word in seen(tmp_path)["arguments"] if "--model" in word] == chosen


def test_a_usage_limit_is_waited_out_by_every_process(stand_in, home, monkeypatch, tmp_path):
    monkeypatch.setenv("OLDHAND_MODEL", "claude-code")
    reset = int(time.time()) + 9_000
    limit = {
        "type": "rate_limit_event",
        "rate_limit_info": {"status": "rejected", "resetsAt": reset},
    }
    stand_in("claude", COUNT + printing([limit, {"type": "result", "is_error": True}]))
    for cause in ("failed", r"resting for 1[45]\d minutes"):
        model._shared.cache_clear()
        with pytest.raises(Unreachable, match=cause):
            ask()
    assert (tmp_path / "runs").read_text() == "x"
    stand_in("claude", printing(CLAUDE))
    monkeypatch.setattr(time, "time", lambda: reset + 60)
    assert ask() == GOOD


@pytest.mark.parametrize(
    "error, minutes",
    [
        ("You've hit your 5-hour limit · resets 8:14am (UTC)", 135),
        ("You've hit your limit · resets 12am (Asia/Tokyo)", 541),
        ("5-hour limit reached ∙ resets 5am (UTC)", 23 * 60 + 1),
        ("You’ve hit your usage limit. Try again later.", 60),
        ("Not logged in since 3pm", 0),
    ],
)
def test_the_reset_is_read_from_the_words(error, minutes):
    now = datetime(2026, 3, 1, 6, tzinfo=UTC).timestamp()
    assert round(seconds_to_reset(error, now) / 60) == minutes


def test_codex_gives_the_reset_in_local_time(stand_in, home, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL", "codex")
    clock = time.strftime("%I:%M %p", time.localtime(time.time() + 7_200))
    error = {"message": f"You’ve hit your usage limit. Upgrade to Pro or try again at {clock}."}
    stand_in("codex", printing({"type": "turn.failed", "error": error}))
    with pytest.raises(Unreachable) as raised:
        ask()
    assert raised.value.retry_after == pytest.approx(7_200, abs=180)


def gemini_limit(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Response([{"error": error}], 429)


def test_geminis_limit_for_a_minute_passes(server):
    server.script = in_turn(gemini_limit("RequestsPerMinutePerProjectPerModel", "0.01s"), GOOD)
    assert ask() == GOOD


@pytest.mark.parametrize("quota, wait", [("RequestsPerMinute", 41), ("RequestsPerDay", 3_600)])
def test_geminis_delay_is_in_the_body(server, monkeypatch, quota, wait):
    server.script = in_turn(gemini_limit(quota, "41s"), GOOD)
    with pytest.raises(Unreachable, match="429: You exceeded") as raised:
        ask(seconds=40)
    assert raised.value.retry_after == wait
    monkeypatch.setenv("OLDHAND_API_KEY", "another-account")
    assert ask() == GOOD


def reasoning(usage=None, content='{"less', **message):
    reply = completion(content, finish="length", **message)
    reply.body["usage"] |= usage or {}
    return reply


@pytest.mark.parametrize(
    "cut",
    [
        reasoning({"completion_tokens_details": {"reasoning_tokens": 3_990}}),
        reasoning({"total_tokens": 4_100}),
        reasoning(reasoning="Let me see"),
        reasoning(content="<think>Let me see"),
        reasoning(content=None),
    ],
)
def test_a_model_that_reasons_gets_room_for_it(server, cut):
    server.script = lambda request: cut if request["max_tokens"] < 10_000 else GOOD
    assert ask() == ask() == GOOD
    assert [request["max_tokens"] for request in server.requests] == [4_000, 29_000, 29_000]


@pytest.mark.parametrize("then", [reasoning(content=None), failure(400, "max_tokens is too large")])
def test_room_to_reason_is_tried_once(server, then):
    server.script = in_turn(reasoning(content=None), then)
    with pytest.raises(BadReply, match="reason"):
        ask()
    assert len(server.requests) == 2


def having_read(tokens, fingerprint):
    reply = calling(GOOD, usage=(tokens, 10))
    return in_turn(Response(reply.body | {"system_fingerprint": fingerprint}))


@pytest.mark.parametrize("tokens, maker", [(4_096, ""), (2_050, ""), (700, "fp_ollama")])
def test_a_cut_prompt_is_noticed(server, home, tokens, maker):
    server.script = having_read(tokens, maker)
    with pytest.raises(TooLong, match=f"only {tokens:,}"):
        ask("word " * 6_000)
    assert "OLLAMA_CONTEXT_LENGTH" in Spend(home).last_error().cause


@pytest.mark.parametrize("tokens, maker", [(6_100, "fp_ollama"), (8_192, ""), (700, ""), (0, "")])
def test_a_whole_prompt_is_not_taken_for_a_cut_one(server, tokens, maker):
    server.script = having_read(tokens, maker)
    assert ask("word " * 6_000) == GOOD


def test_company_certificates_reach_the_sidecar_and_its_client(
    stand_in, home, monkeypatch, tmp_path
):
    names = "NODE_EXTRA_CA_CERTS CODEX_CA_CERTIFICATE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE"
    names += " CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY"
    given = dict.fromkeys(names.split(), "/etc/company.pem")
    for name, value in {**given, "OLDHAND_MODEL": "claude-code"}.items():
        monkeypatch.setenv(name, value)
    stand_in("claude", RECORD + printing(CLAUDE))
    ask()
    assert sidecar_environment("").items() >= given.items() <= seen(tmp_path)["environment"].items()


def test_an_endpoint_is_trusted_by_the_company_bundle(home, monkeypatch, tmp_path):
    if not (openssl := shutil.which("openssl", path=os.defpath)):
        pytest.skip("needs openssl")
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    command += " -subj /CN=company -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([openssl, *command.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with ModelServer(in_turn(GOOD), tls=tls) as server:
        for name, value in {**server.variables, "REQUESTS_CA_BUNDLE": tmp_path / "cert"}.items():
            monkeypatch.setenv(name, str(value))
        assert ask() == GOOD
