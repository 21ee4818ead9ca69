"""What must not reach the server, and what must not mix there."""

import json

import pytest

from oldhand.models.evidence import Saying
from tests.sessions import git, note, run, session, wrong_runner
from tests.team.test_connected import names

PERSONAL = "I prefer kingfisher blue diagrams in all my projects."


def numbered(events):
    return [{**event, "id": str(number)} for number, event in enumerate(events)]


def test_two_machines_sessions_of_one_name_stay_apart(laptop, database, everything):
    ann, bob = laptop(), laptop("bob")
    ann("ingest", input=numbered(session(run("ls", "heron"), task="Tidy the header", name="s")))
    bob("ingest", input=numbered(wrong_runner(name="s", task="Show kingfisher tax on receipts")))
    assert sorted(n for (n,) in database.execute("SELECT events FROM sessions")) == [6, 11]
    assert "pytest-command-not-found" in names(ann("list", "--json"))
    assert "kingfisher" in bob("why", "s").stdout and "kingfisher" not in ann("why", "s").stdout
    ann("forget", "pytest-command-not-found", "--everywhere")
    assert "kingfisher" not in everything()
    assert "heron" in everything() and "heron" in ann("export", "--events").stdout


def test_a_turn_about_the_user_goes_without_those_words(laptop, everything):
    ann = laptop()
    ann("ingest", input=session(task=f"Fix the heron chart. {PERSONAL}"))
    assert "kingfisher" in ann("list", "--type", "user").stdout
    assert "kingfisher" not in everything() and "heron chart" in everything()


def test_words_that_prove_personal_later_are_taken_back(laptop, everything):
    ann, words = laptop(), "Colours like kingfisher blue are hard on these old eyes"
    ann("ingest", input=session(task=f"Fix the heron chart. {words}.", name="s"))
    assert "kingfisher" in everything()
    with ann.open() as memory:  # as a model does, or the chat's `remember`
        kept = memory.remember("The user needs high contrast", type="user")
        saying = Saying(session="s", events=(2,), quote=words)
        memory._service.store.evidence.add_saying(kept.key, saying)
    ann("reflect")
    assert "kingfisher" not in everything() and "heron chart" in everything()


def test_a_local_session_is_learned_here_and_never_sent(laptop, everything, monkeypatch):
    ann = laptop()
    ann("ingest", "--local", "--no-reflect", input=wrong_runner(task="Fix the kingfisher cart"))
    ann("ingest", input=session(task="Fix the heron chart"))
    ann("reflect")
    ann("doctor", status=1)
    assert "0 events unsent" in ann("connect").stdout
    assert "kingfisher" not in everything() and "heron" in everything()
    assert "pytest-command-not-found" in names(ann("list", "--json", "--local"))


def test_a_second_clone_sends_nothing_until_it_connects(laptop, cli, stack, token, everything):
    ann = laptop()
    ann.commit({"README": "Shop"})
    git(ann.repo, "remote", "add", "origin", ann.repo)
    ann("list")
    second = laptop("second", url=None)
    second.home, second.repo = ann.home, ann.repo.with_name("second")
    git(ann.repo, "clone", ann.repo, second.repo)
    second("ingest", input=wrong_runner(task="Fix the kingfisher cart"))
    ann("reflect")
    assert "not connected" in second("connect", status=1).stderr
    assert "kingfisher" not in everything() and "pytest" in ann("list", "--local").stdout
    second("connect", stack.url, token=token)
    second("ingest", input=session(task="Fix the heron chart"))
    assert "kingfisher" not in everything() and "heron" in everything()


def test_an_old_branch_does_not_overwrite_the_servers_rules(laptop, database):
    def on_server():
        query = "SELECT content FROM files WHERE path LIKE ?"
        return [content.decode() for (content,) in database.execute(query, ("%rules/%",))]

    ann, rule = laptop(), ".oldhand/rules/extracting.md"
    ann.commit({rule: "Old."})
    ann("push")
    ann.commit({"README": "Shop"})
    git(ann.repo, "branch", "old")
    ann.commit({rule: "New.", ".oldhand/rules/skills.md": "Also new."})
    ann("push")
    ann.commit({"README": "Our shop"})
    git(ann.repo, "switch", "old")
    for text in ("Old.", "Old, and edited."):
        (ann.repo / rule).write_text(text)
        assert "has not seen" in ann("push", "--prune", status=1).stderr
        assert sorted(on_server()) == ["Also new.", "New."]
    ann("push", "--prune", "--force-rules")
    assert on_server() == ["Old, and edited."]


@pytest.mark.parametrize("is_connected", [True, False])
def test_a_stale_memory_is_marked_or_left_out(laptop, stack, is_connected, monkeypatch):
    ann = laptop(url=is_connected and stack.url)
    ann.commit({"scripts/deploy.sh": "make"})
    file = note(ann.team, "deploy", "Deploy with `scripts/deploy.sh`")
    if is_connected:
        ann("push")
        file.unlink()
    git(ann.repo, "rm", "scripts/deploy.sh")
    git(ann.repo, "commit", "-m", "Drop it")
    [found] = json.loads(ann("recall", "deploy", "--json").stdout)
    assert found["held_back"] == "`scripts/deploy.sh` is gone"
    with ann.open() as memory:
        assert memory.recall("deploy") == []
        assert memory._service.use_tool("shallow", "deploy", 3).count("Held back") == 1
