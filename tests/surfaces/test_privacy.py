"""What must not be recorded is not on disk, and what is forgotten leaves it."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from oldhand import Oldhand
from tests.reflection.test_notes import notes, said
from tests.sessions import lessons, note, play, read, run, say, session, wrong_runner

RULE = "Never mention the codename kingfisher in public commit messages."


def holding(word, *folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if word.encode() in file.read_bytes().lower()]


def test_a_pause_records_and_recalls_nothing(cli, memory, home):
    play(memory, wrong_runner())
    cli("pause")
    during = datetime.now(UTC).isoformat()
    assert play(memory, session(task="Fix the kingfisher cart")) == []
    assert "paused" in cli("ingest", input=session(task="kingfisher")).stderr
    cli("resume")
    play(memory, [{**event, "time": during} for event in session(task="kingfisher again")])
    assert holding("kingfisher", home) == [] and play(memory, session())


def test_ignored_projects_and_paths_leave_no_trace(cli, memory, home, repo, tmp_path):
    (repo / "vault").mkdir()
    (tmp_path / "client-x").mkdir()
    cli("ignore", "vault", "*.pem", tmp_path / "client-x")
    touching = [
        read("vault/kingfisher.txt"),
        run("cat ./vault/a.txt | head", "kingfisher"),
        run("openssl x509 -in=certs/site.pem", "kingfisher"),
        run("grep -r fisher .", "vault/a.txt:1:kingfisher\nsrc/b.py:2:heron"),
    ]
    play(memory, session(*touching))
    cli("ingest", input=session(task="Fix kingfisher"), cwd=tmp_path / "client-x")
    assert holding("kingfisher", home) == [] and holding("heron", home)
    assert "*.pem" not in cli("ignore", "--remove", "*.pem").stdout
    assert "is not ignored" in cli("ignore", "--remove", "*.pem", status=1).stderr


def test_private_text_is_never_written(memory, home):
    task = "Fix the heron <private>for\nkingfisher</private> now <PRIVATE>kingfisher"
    play(memory, session(run("echo <private>kingfisher</private>"), task=task))
    assert holding("kingfisher", home) == [] and holding("heron", home)


def test_the_journal_expires_and_what_was_learned_stays(repo, home):
    with Oldhand(repo) as memory:
        play(memory, wrong_runner(name="old"), session(run("ls", "kingfisher"), name="older"))
        [journal] = home.glob("projects/*/journal.sqlite")
        with closing(sqlite3.connect(journal, isolation_level=None)) as database:
            database.execute("UPDATE sessions SET last_seen = last_seen - 91 * 86400")
        play(memory, session(run("ls", "heron")))
        assert holding("kingfisher", home) == [] and holding("heron", home)
        assert "bin/test" in play(memory, session(run("pytest")[:1], name="older"))[0][1]


def test_forget_everywhere_erases_every_copy(embeddings, cli, memory, home):
    taught = said(RULE)
    taught[-2:-2] = [{**say("No kingfisher, then.")[0], "session": taught[0]["session"]}]
    play(memory, wrong_runner(), taught)
    assert play(memory, session(task="Write public commit messages for the codename work"))
    [rule] = [found for found in notes(memory) if found.type == "feedback"]
    assert len(set(holding("kingfish", home))) > 3
    (next(home.glob("projects/*/")) / "journal.sqlite.damaged").write_text(RULE)
    assert "Erased 1 session" in cli("forget", rule.name, "--everywhere").stderr
    assert holding("kingfish", home) == [] and len(lessons(memory)) == 1


def test_a_forgotten_user_memory_leaves_the_other_projects_too(cli, memory, home, tmp_path):
    (tmp_path / "other").mkdir()
    play(memory, said("I prefer kingfisher blue diagrams in all my projects"))
    with Oldhand(tmp_path / "other") as other:
        assert play(other, session())
    cli("forget", notes(memory)[0].name, "--everywhere", cwd=tmp_path / "other")
    assert holding("kingfish", home) == []


def test_an_export_moves_memories_and_evidence_whole(cli, memory, team, tmp_path, monkeypatch):
    play(memory, wrong_runner(), said(RULE))
    wide = note(team, "wide", "Saved by Notepad")
    wide.write_text(wide.read_text(), encoding="utf-16")
    before = {m.file.name: m.file.read_bytes() for m in memory.memories()}
    shown = json.loads(cli("show", lessons(memory)[0].name, "--json").stdout)
    cli("export", tmp_path / "all.json")
    events = cli("export", "--events").stdout.encode()

    monkeypatch.setenv("OLDHAND_HOME", str(tmp_path / "laptop"))
    (there := tmp_path / "there").mkdir()
    assert "Imported 5" in cli("import", tmp_path / "all.json", cwd=there).stdout
    assert "Imported 0" in cli("import", tmp_path / "all.json", cwd=there).stdout
    with Oldhand(there) as moved:
        assert {m.file.name: m.file.read_bytes() for m in moved.memories()} == before
    again = json.loads(cli("show", shown["name"], "--json", cwd=there).stdout)
    assert again["evidence"] == shown["evidence"] != []
    assert "Learned 1 lesson" in cli("replay", "-", input=events).stdout
    assert "at format" in cli("import", "-", input=b'{"format": 2}', status=1).stderr


def test_an_import_cannot_write_outside_the_store(cli, home):
    bundle = {"format": 1, "memories": [{"file": "../../x.md", "text": "A fact."}]}
    cli("import", "-", input=json.dumps(bundle).encode())
    assert [file.parent.name for file in home.parent.rglob("*x.md")] == ["memory"]


def test_a_holdout_withholds_from_its_share_and_still_learns(repo, monkeypatch, team):
    guard = "guard: true\ntriggers: {commands: [make wipe]}\n"
    note(team, "wipe", "It drops the shared database", extra=guard)
    monkeypatch.setenv("OLDHAND_HOLDOUT", "0.5")
    with Oldhand(repo) as memory:
        play(memory, wrong_runner())
        told = [bool(memory.observe(session()[1])) for _ in range(80)]
        assert 15 < sum(told) < 65
        assert all(memory.observe(session(run("make wipe"))[2]).hold for _ in range(20))


def test_retention_and_forgetting_reach_idle_and_deleted_projects(cli, home, tmp_path):
    rule = "I prefer kingfisher blue diagrams in all my projects"
    histories = {
        "idle": session(run("ls", "heron")),
        "unread": session(run("ls", "heron")),
        "gone": said(rule),
        "quoting": session(say(f"You once said: {rule}")),
    }
    for name, events in histories.items():
        (tmp_path / name).mkdir()
        cli("ingest", *["--no-reflect"] * (name == "unread"), input=events, cwd=tmp_path / name)
    for name in ("idle", "unread"):
        [journal] = home.glob(f"projects/{name}-*/journal.sqlite")
        with closing(sqlite3.connect(journal, isolation_level=None)) as database:
            database.execute("UPDATE sessions SET last_seen = last_seen - 91 * 86400")
    (tmp_path / "gone").rmdir()
    cli("reflect")
    assert holding("heron", home) == [] and holding("kingfisher", home)
    [file] = home.glob("user/user_*.md")
    assert "2 sessions in your other" in cli("forget", file.name, "--everywhere").stderr
    assert holding("kingfish", home) == []


def test_a_rule_that_two_projects_learned_is_forgotten_in_both(cli, memory, home, tmp_path):
    (other := tmp_path / "other").mkdir()
    cli("ingest", input=said(RULE), cwd=other)
    play(memory, said(RULE))
    assert cli("forget", notes(memory)[0].name, "--everywhere").stdout.count("Forgot never") >= 2
    assert holding("kingfish", home) == []
