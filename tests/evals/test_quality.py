import json
from contextlib import contextmanager, nullcontext

import pytest

from evals.quality.__main__ import main
from evals.quality.data import SHIPPED, labelled_traps, recordings, records
from evals.quality.suites import SUITES
from evals.quality.systems import System
from tests.model_server import ModelServer, failure


def write(file, *rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def values(figures):
    return {name: figure.value for name, figure in figures.items()}


class Scripted(System):
    """Real scratch projects, whose replies come from functions."""

    def __init__(self, reply, answer=lambda command: []):
        super().__init__("local")
        self.reply, self._answer = reply, answer

    @contextmanager
    def project(self):
        with super().project() as project:
            project.conversation = lambda **_: nullcontext(self)
            project.ask = self._answer
            yield project

    def send(self, event):
        names, context = self.reply(event) or ([], "")
        memories = [{"name": name, "type": "lesson", "file": None} for name in names]
        return {"memories": memories, "context": context}


def test_the_shipped_data_is_whole():
    for case in records(SHIPPED / "situations.jsonl"):
        for file in case["applies"] + case["harmless"]:
            assert (SHIPPED / "folders" / case["folder"] / file).is_file()
    assert {trap["project"] for trap in labelled_traps(SHIPPED)} == recordings(SHIPPED).keys()


@pytest.mark.parametrize(
    ("moment", "before", "in_time"),
    [("task", 1, 1), ("tool_call", 0, 1), ("tool_failure", 0, 1), ("tool_result", 0, 0)],
)
def test_a_warning_counts_by_when_it_comes(tmp_path, moment, before, in_time):
    steps = [
        {"kind": "task"},
        {"kind": "tool_call", "command": "pytest"},
        {"kind": "tool_failure", "command": "pytest", "output": "no settings"},
        {"kind": "tool_result", "command": "tox"},
    ]
    write(tmp_path / "runs/a.jsonl", *({**s, "session": str(n)} for n in range(6) for s in steps))
    trap = {"project": "a", "error": "no settings", "worked": "tox", "fix": ["tox"]}
    write(tmp_path / "traps.jsonl", trap)
    system = Scripted(
        lambda event: event["kind"] == moment and (["tox"], "Use tox"),
        lambda command: [{"type": "lesson", "description": "", "body": "Use tox"}],
    )
    figures = values(SUITES["traps"](system, tmp_path))
    assert figures["repeats"] == 5
    assert (figures["common_warned_before"], figures["told_by_failure"]) == (before, in_time)


@pytest.mark.parametrize(
    ("note", "delivered"),
    [("carers first", 1), ("carers first, was newest", 0), ("carers " * 300, 0), ("first", 0)],
)
def test_a_decision_must_come_whole_brief_and_current(tmp_path, note, delivered):
    task = {"bug_report": "Wrong order", "chats": [[]], "facts": ["carers"], "stale": "newest"}
    write(tmp_path / "decisions.jsonl", task)
    write(tmp_path / "decoys.jsonl")
    system = Scripted(lambda event: event["kind"] == "task" and ([], note))
    assert SUITES["decisions"](system, tmp_path)["delivered"].value == delivered


@pytest.mark.parametrize(("rounds", "gone", "survived"), [(0, None, None), (3, 1, 0), (6, 0, 1)])
def test_repair_tells_mending_from_never_speaking(tmp_path, rounds, gone, survived):
    trial = records(SHIPPED / "repair.jsonl")[0]
    write(tmp_path / "repair.jsonl", trial)

    def reply(event):
        role, number = event["session"].split("-")
        return int(number) < rounds and ([trial[role]["memory"]["name"]], "note")

    figures = values(SUITES["repair"](Scripted(reply), tmp_path))
    assert figures["wrong_sessions_shown"] == (rounds or None)
    assert (figures["misdirected_gone_within_3"], figures["right_survived"]) == (gone, survived)


def test_the_fixed_pipeline_keeps_by_keyword(tmp_path, embeddings, capsys):
    turns = [
        ("lasting", "Always sign the commits", "sign"),
        ("lasting", "We deploy on Tuesdays", "tuesday"),
        ("passing", "Never mind, carry on", None),
        ("passing", "Thanks", None),
        ("unclear", "Remember that one?", None),
    ]
    keys = ("label", "text", "fact")
    write(tmp_path / "said.jsonl", *(dict(zip(keys, t, strict=True), before="") for t in turns))
    assert main([str(tmp_path), "--suites", "said", "--systems", "fixed", "--json"]) == 0
    [result] = json.loads(capsys.readouterr().out)
    names = ("kept", "junk_per_100_passing", "useful_share")
    assert [result["figures"][name]["value"] for name in names] == [0.5, 50, 0.5]


@pytest.mark.parametrize(("cap", "cause"), [("500000", "no credit"), ("1", "daily cap")])
def test_a_model_that_did_not_answer_is_reported(tmp_path, monkeypatch, capsys, cap, cause):
    write(tmp_path / "situations.jsonl", *records(SHIPPED / "situations.jsonl")[:8])
    (tmp_path / "folders").symlink_to(SHIPPED / "folders")
    with ModelServer(lambda request: failure(402, "no credit")) as server:
        for name, value in (server.variables | {"OLDHAND_DAILY_TOKENS": cap}).items():
            monkeypatch.setenv(name, value)
        assert main([str(tmp_path), "--suites", "situations", "--systems", "model"]) == 1
    note = capsys.readouterr().out.splitlines()[-1]
    assert "the local judge answered" in note and cause in note


def test_the_local_system_never_asks_the_model(tmp_path, monkeypatch, capsys):
    write(tmp_path / "situations.jsonl", records(SHIPPED / "situations.jsonl")[0])
    (tmp_path / "folders").symlink_to(SHIPPED / "folders")
    with ModelServer() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        assert main([str(tmp_path), "--suites", "situations,pairs", "--systems", "local"]) == 1
    assert not server.requests
    output = capsys.readouterr().out
    assert "recalled" in output and "pairs, local: not scored" in output


@pytest.mark.parametrize("arguments", [["--systems", "model"], ["--suites", "all"], ["nowhere"]])
def test_a_wrong_call(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
