"""The installed contract, through real processes."""

import json
import subprocess
import sys

import pytest

from oldhand.cli.app import Type
from oldhand.models.memory import MEMORY_TYPES
from tests.sessions import fail, git, note, run, session, wrong_runner

LESSON = "pytest-command-not-found"


def replies(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def names(cli, *arguments, **options):
    return [m["name"] for m in json.loads(cli("list", "--json", *arguments, **options).stdout)]


def test_ingest_answers_each_event_and_learns_at_the_end_of_a_session(cli):
    events = wrong_runner() + session(name="second")
    answers = replies(cli("ingest", input=events))
    assert [answer["session"] for answer in answers] == [event["session"] for event in events]
    [told] = [answer for answer in answers if answer["context"]]
    [used] = told["memories"]
    assert told is answers[-3] and (used["name"], used["type"]) == (LESSON, "lesson")
    assert used["file"].endswith("lesson_pytest_command_not_found.md")


def test_ingest_answers_a_live_producer_line_by_line(repo):
    command = [sys.executable, "-m", "oldhand", "-C", repo, "ingest"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for name in ("a", "b"):
            process.stdin.write(json.dumps({"session": name, "kind": "compact"}).encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["session"] == name
    assert process.returncode == 0


def test_a_bad_line_is_answered_and_the_rest_go_on(cli, repo):
    lines = [json.dumps(event) for event in wrong_runner()]
    (repo / "events.jsonl").write_text("\n".join([lines[0], "{oops", *lines[1:]]))
    done = cli("ingest", "events.jsonl", status=1)
    assert replies(done)[1]["line"] == 2 and "not JSON" in replies(done)[1]["error"]
    assert "events.jsonl:2: not JSON" in done.stderr
    assert LESSON in names(cli)


def test_an_events_cwd_picks_the_project_unless_one_is_given(cli, repo, tmp_path):
    git(tmp_path, "init", "other")
    events = [{**event, "cwd": str(tmp_path / "other")} for event in wrong_runner()]
    cli("ingest", input=events)
    assert names(cli) == [] and LESSON in names(cli, "-C", tmp_path / "other")
    cli("-C", repo, "ingest", input=events)
    assert LESSON in names(cli)


def test_reflect_takes_finished_sessions_once_and_a_dry_run_takes_none(cli):
    events = wrong_runner(name="a") + wrong_runner(name="b") + wrong_runner(name="open")[:-2]
    cli("ingest", "--no-reflect", input=events)
    rehearsal = json.loads(cli("reflect", "--dry-run", "--json").stdout)
    assert names(cli) == []
    real = json.loads(cli("reflect", "--json").stdout)
    assert real["sessions"] == ["a", "b"] and len(real["created"]) == 3
    assert {**rehearsal, "dry_run": False, "diff": ""} == real
    again = cli("reflect").stdout
    assert "0 sessions" in again and "1 session still under way" in again


def test_a_broken_memory_file_is_reported_and_left_alone(cli, team):
    note(team, "fine", "Fine")
    (team / "broken.md").write_text("---\nname: a\nkeywords: [x\n---\n")
    done = cli("list", "--json")
    assert "broken.md:4: the frontmatter is not valid YAML" in done.stderr
    assert [memory["name"] for memory in json.loads(done.stdout)] == ["fine"]
    assert "broken.md" in json.loads(cli("reflect", "--json", status=1).stdout)["problems"][0]
    assert sorted(path.name for path in team.iterdir()) == ["broken.md", "project_fine.md"]


def test_remember_recall_show_forget(cli, home):
    cli("remember", "Deploy only from tags. Branch builds skip signing.", "--type", "feedback")
    cli("remember", "-", "--name", "Lunch", input=b"Nobody is at a desk from noon")
    [hit] = json.loads(cli("recall", "signing", "-k", "1", "--json").stdout)
    assert hit["description"] == "Deploy only from tags." and hit["score"] > 0
    assert hit["type"] == "feedback" and hit["body"].endswith("skip signing.")
    assert json.loads(cli("recall", "signing", "--depth", "direct", "--json").stdout) == []
    assert "lunch" in cli("recall", "lunch", "--depth", "direct").stdout
    assert "from noon" in cli("show", "lunch").stdout
    assert "did you mean lunch?" in cli("forget", "deploy-only-tags", "lunc", status=1).stderr
    cli("forget", "lunch")
    assert names(cli) == ["deploy-only-tags"]
    assert not any("noon" in file.read_text() for file in home.rglob("*.md"))


def test_share_moves_a_lesson_into_the_repository_with_its_evidence(cli, repo):
    cli("ingest", input=wrong_runner(name="monday"))
    cli("share", LESSON)
    folder = repo / ".oldhand/memory"
    assert "](lesson_pytest_command_not_found.md)" in (folder / "MEMORY.md").read_text()
    shown = json.loads(cli("show", LESSON, "--json").stdout)
    assert shown["file"] == str(folder / "lesson_pytest_command_not_found.md")
    assert shown["evidence"][0]["session"] == "monday"
    assert names(cli, "--type", "lesson") == [LESSON]


def test_what_is_private_is_not_shared(cli, repo):
    steps = [fail("mvn test", "Error: JAVA_HOME is not set"), run("JAVA_HOME=/opt/jdk mvn test")]
    cli("ingest", input=session(*steps))
    lesson, task = names(cli)
    assert "stay private" in cli("share", task, status=1).stderr
    assert "this machine (/opt/jdk)" in cli("share", lesson, status=1).stderr
    assert not (repo / ".oldhand").exists()
    cli("share", lesson, "--force")


def test_a_share_that_cannot_be_written_loses_nothing(cli, repo):
    cli("remember", "Deploy only from tags")
    (repo / ".oldhand").touch()
    assert ".oldhand" in cli("share", "deploy-only-tags", status=1).stderr
    assert names(cli) == ["deploy-only-tags"]


def test_replay_reports_lessons_warnings_and_cost_and_keeps_nothing(cli, repo, home):
    # Without `session_end`, as some clients record them.
    events = [e for _ in range(3) for e in wrong_runner() if e["kind"] != "session_end"]
    (repo / "old.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    report = json.loads(cli("replay", "old.jsonl", "--json").stdout)
    assert [lesson["name"] for lesson in report["lessons"]] == [LESSON]
    assert (report["sessions"], report["repeats"], report["warned_before"]) == (3, 2, 2)
    assert 20 < report["tokens_per_session"] < 40
    assert "2 of 2 warned before the failing call" in cli("replay", repo).stdout
    assert not home.exists()


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["ingest", "nowhere.jsonl"], 1, "nowhere.jsonl: no such file"),
        (["-C", "nowhere", "list"], 2, "does not exist"),
        (["recall", "x", "-k", "0"], 2, "-k"),
        (["remember", " "], 1, "empty"),
        (["frobnicate"], 2, "No such command"),
    ],
)
def test_wrong_calls_name_the_cause(cli, arguments, status, message):
    done = cli(*arguments, status=status)
    assert message in done.stderr and done.stdout == ""


def test_the_command_line_offers_every_type():
    assert tuple(Type) == MEMORY_TYPES
