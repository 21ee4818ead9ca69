"""Connected machines, through the real stack."""

import json
import socket
import threading
from contextlib import closing

import httpx
import pytest

from oldhand import Event, OldhandError
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.store.journal.events import Journal
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.server.stack import free_port
from oldhand.team.wire import Batch
from oldhand.ui.server import Server
from tests.harnesses.samples import captured, gist
from tests.reflection.test_notes import said
from tests.sessions import fail, git, lessons, note, play, run, session, wrong_runner
from tests.sidecar.conftest import wait_for
from tests.sidecar.test_builders import example
from tests.sidecar.test_chat import use_tools
from tests.sidecar.test_transcripts import Live, a_turn_with_a_refusal


def contexts(done):
    return [reply for line in done.stdout.splitlines() if (reply := json.loads(line))["context"]]


def names(done):
    return [memory["name"] for memory in json.loads(done.stdout)]


def point_at(machine, url):
    [file] = machine.home.glob("projects/*/server.json")
    file.write_text(json.dumps({**json.loads(file.read_text()), "url": url}))


def test_what_one_machine_learns_another_is_told(laptop, stack):
    ann, ci = laptop(), laptop("ci", stack.other_url)
    ann("ingest", input=wrong_runner(name="monday"))
    [told] = contexts(ci("ingest", input=session(name="tuesday")))
    assert "bin/test" in told["context"]
    [_past_task, memory] = told["memories"]
    assert memory == {"name": "pytest-command-not-found", "type": "lesson", "file": None}
    assert not list(ann.home.glob("projects/*/memory/*.md")) + list(ci.team.iterdir())
    assert "monday" in ci("show", memory["name"]).stdout
    assert memory["name"] in ci("recall", "pytest").stdout
    assert f"INJECTED   {memory['name']}" in ann("why", "tuesday").stdout
    assert json.loads(ann("stats", "--json").stdout)["totals"]["sessions"] == 2
    assert "+++ server:memory/lesson_pytest" in ann("log", 1).stdout
    assert names(ann("list", "--json", "--local")) == []
    assert "Undid run 1" in ann("undo", 1).stdout and "lesson" not in ci("list").stdout


def test_a_pushed_check_fires_on_another_machine(laptop):
    ann, bob = laptop(), laptop("bob")
    note(ann.team, "pnpm", "Use pnpm, never npm", extra="check: {command: npm install}\n")
    ann("push")
    replies = contexts(bob("ingest", input=session(run("npm install zod"))))
    assert [reply["checks"] for reply in replies if "checks" in reply] == [["pnpm"]]


def test_replicas_take_turns_with_a_session_and_repeat_a_lost_answer(
    laptop, stack, token, database
):
    laptop()("ingest", input=wrong_runner())
    replicas = [Client(Connection(url, token)) for url in (stack.url, stack.other_url)]
    events = [Event(**e, id=str(n)) for n, e in enumerate(wrong_runner(name="s"))]
    answers = [
        [replicas[(n + again) % 2].send(Batch(events=[event]), hurried=False) for again in (0, 1)]
        for n, event in enumerate(events)
    ]
    assert all(first == second for first, second in answers)
    notes = [(n, note.memory.type) for n, (first, _) in enumerate(answers) for note in first.notes]
    assert [n for n, kind in notes if kind == "lesson"] == [1]
    assert list(database.execute("SELECT events FROM sessions WHERE name = 's'")) == [
        (len(events),)
    ]


def test_a_lesson_found_by_many_at_once_is_one_memory(laptop, token, stack):
    def send(number):
        events = wrong_runner(f"tests/test_{number}.py", name=f"s{number}")
        batch = Batch(events=[Event(**e, id=str(n)) for n, e in enumerate(events)], manner="late")
        Client(Connection(stack.url, token)).send(batch, hurried=False)

    ann, senders = laptop(), [threading.Thread(target=send, args=(n,)) for n in range(8)]
    for sender in senders:
        sender.start()
    with ann.open() as memory:
        wait_for(lambda: sum(m.type == "task" for m in memory.memories()) == 8)
        [lesson] = lessons(memory)
    assert len(json.loads(ann("show", lesson.name, "--json").stdout)["evidence"]) == 8


def test_secrets_and_personal_memories_stay_on_the_machine(laptop, everything, token):
    ann, bob, key = laptop(), laptop("bob"), "ghp_" + "a1B2" * 9
    ann("ignore", "*.pem")
    work = session(run("env", f"KEY={key} {token}"), run("cat prod.pem", "the-pem-text"))
    ann("ingest", input=[*said("I prefer short replies everywhere"), *work])
    ann("remember", f"Deploy with {key} <private>on quince</private>")
    ann("remember", "I am colour-blind", "--type", "user")
    for words in (key, token, "the-pem-text", "quince", "colour-blind", "type: user"):
        assert words not in everything()
    assert "Deploy with [redacted]" in everything()
    assert len(names(ann("list", "--type", "user", "--json"))) == 2
    assert (
        "short replies" in contexts(ann("ingest", input=session(task="Add a footer")))[0]["context"]
    )
    assert names(bob("list", "--type", "user", "--json")) == []


def test_events_wait_while_the_server_is_away_and_arrive_once(laptop, stack, database):
    ann, events = laptop(), wrong_runner(name="offline")
    ann("remember", "I like short replies", "--type", "user")
    point_at(ann, f"http://127.0.0.1:{free_port()}")
    done = ann("ingest", input=events, status=1)
    assert len(done.stdout.splitlines()) == len(events) and "short replies" in done.stdout
    assert f"{len(events)} events not sent: cannot reach" in done.stderr
    assert "cannot reach" in ann("list", status=1).stderr
    point_at(ann, stack.url)
    ann("reflect"), ann("reflect")
    assert list(database.execute("SELECT events, reflected FROM sessions")) == [(len(events),) * 2]
    assert names(ann("list", "--type", "lesson", "--json")) == ["pytest-command-not-found"]


def test_hooks_go_on_beside_a_mute_server_and_catch_up(
    client, cli, stack, token, database, laptop, monkeypatch, home
):
    monkeypatch.setenv("OLDHAND_TOKEN", token)
    cli("connect", stack.url)
    client.start()
    with socket.create_server(("127.0.0.1", 0)) as mute:
        client.home = home
        point_at(client, f"http://127.0.0.1:{mute.getsockname()[1]}")
        client.hit_the_trap(session="first")
        client.fire("SessionEnd", session="first")
    point_at(client, stack.url)
    client.settle()
    client.fire("UserPromptSubmit", session="other", prompt="hello")
    wait_for(lambda: database.execute("SELECT 1 FROM files WHERE path LIKE '%lesson%'").fetchone())
    [(count,)] = database.execute("SELECT events FROM sessions WHERE name = 'first'")
    assert count == len(client.kinds("first"))
    assert "bin/test" in client.told("second")


def test_a_guard_holds_a_command_once(laptop):
    ann, bob = laptop(), laptop("bob")
    ann("remember", "Never reset the shared database", "--guard", "make reset-db")
    twice = session(run("make reset-db"), run("make reset-db"))
    assert [reply.get("hold") for reply in contexts(bob("ingest", input=twice))] == [True]


def test_staleness_is_judged_in_each_checkout(laptop, stack, token, database):
    ann, bob = laptop(), laptop("bob", None)
    for machine in (ann, bob):
        machine.commit({"src/tax.py": "RATE = 1\n" * 20, "src/old_cart.py": "def total(): ...\n"})
    ann("remember", "Rates live in `src/tax.py`", "--name", "rates", "--always")
    ann("remember", "Totals are in `src/old_cart.py`", "--name", "totals", "--always")
    git(bob.repo, "mv", "src/tax.py", "src/vat.py")
    git(bob.repo, "rm", "-q", "src/old_cart.py")
    bob.commit({})
    assert "2 stale memories" in bob("connect", stack.url, token=token).stdout
    assert contexts(bob("ingest", input=session(name="b"))) == []
    assert len(contexts(ann("ingest", input=session(name="a")))[0]["memories"]) == 2
    assert list(database.execute("SELECT DISTINCT session FROM injections")) == [("a",)]
    assert "stale: totals" in bob("audit", status=1).stdout
    assert "+Rates live in `src/vat.py`" in ann("review").stdout


def test_what_the_client_has_loaded_is_not_sent_again(client, cli, repo, stack, token, monkeypatch):
    monkeypatch.setenv("OLDHAND_TOKEN", token)
    cli("connect", stack.url)
    cli("remember", "Money is kept in whole cents", "--always")
    cli("remember", "Releases are cut from the stable branch", "--always")
    (repo / "CLAUDE.md").write_text("- Money is kept in whole cents\n")
    client.start()
    told = client.told()
    assert "stable branch" in told and "cents" not in told


def test_paths_are_taken_from_the_senders_checkout(laptop):
    ann = laptop()
    steps = (fail("npm test", 'npm error Missing script: "test"'), run("npm run spec", "3 passing"))
    events = session(*steps, run(f"sed -i s/a/b/ {ann.repo}/web/cart.js"))
    ann("ingest", input=[{**event, "cwd": f"{ann.repo}/web"} for event in events])
    listed = ann("list", "--json").stdout
    assert "`web/cart.js`" in listed and str(ann.repo) not in listed


def test_forget_reaches_the_server_and_this_machine(laptop, everything):
    ann, text = laptop(), "Never deploy from the quince-harbour host."
    ann("ingest", input=said(text))
    [name] = names(ann("list", "--type", "feedback", "--json"))
    assert contexts(ann("ingest", input=session(task="Deploy from the quince-harbour host")))
    assert "no memory is called" in ann("forget", name, "nothing", status=1).stderr
    assert name in ann("forget", name, "--everywhere").stdout
    assert "ever deploy" not in everything() and name not in everything()
    files = [file for file in ann.home.rglob("*") if file.is_file()]
    assert not [file for file in files if b"ever deploy" in file.read_bytes()]


def test_connecting_sends_nothing_old_and_can_be_undone(laptop, stack, token, everything, tokens):
    ann = laptop(url=None)
    ann("ingest", "--no-reflect", input=wrong_runner())
    assert (
        "To give it the 2 memories here: oldhand push"
        in ann("connect", stack.url, token=token).stdout
    )
    assert "pytest" not in everything() and "0 events unsent" in ann("connect").stdout
    [file] = ann.home.glob("projects/*/server.json")
    assert file.stat().st_mode & 0o077 == 0 and git(ann.repo, "status", "--porcelain") == ""
    other = tokens.create("another", "write")[1]
    assert "--remove` first" in ann("connect", stack.url, token=other, status=1).stderr
    ann("connect", "--remove")
    with ann.open() as memory:
        assert "bin/test" in play(memory, session())[0][1]
    assert "rounding" not in everything()


def test_backfill_sends_transcripts_once(laptop, database):
    transcript = captured("claude-code", "session")
    counts = []
    for name in ("ann", "bob"):
        laptop(name)("backfill", transcript)
        counts += database.execute("SELECT count(*) FROM events").fetchone()
    assert counts[0] == counts[1] > 0
    wait_for(
        lambda: database.execute("SELECT bool_and(reflected = events) FROM sessions").fetchone()[0]
    )


def test_the_page_shows_and_edits_the_servers_memories(laptop):
    ann = laptop()
    ann("ingest", input=wrong_runner(name="monday"))
    with closing(Server(ann.repo, Settings.from_environment(ann.home), 0)) as page:
        (thread := threading.Thread(target=page.run)).start()
        origin, key = page.address.split("/#token=")
        headers = {"Authorization": f"Bearer {key}"}
        try:
            with httpx.Client(
                base_url=f"{origin}/api", headers=headers, trust_env=False, timeout=30
            ) as api:
                ref = api.get("/memories?query=command not found").json()["memories"][0]["ref"]
                shown = api.get("/memory", params={"ref": ref}).json()
                text = shown["text"] + "Ask in the chat.\n"
                api.post(
                    "/memory/save", json={"ref": ref, "version": shown["version"], "text": text}
                )
                assert len(api.get("/timeline?name=monday").json()["entries"]) == 11
                assert api.get("/review").json()["runs"][0]["cause"] == "edited by hand"
                assert api.get("/stats").json()["totals"]["sessions"] == 1
        finally:
            page.stop()
            thread.join()
    assert "Ask in the chat." in ann("show", shown["name"]).stdout


@pytest.mark.parametrize(
    "url, token, cause",
    [
        ("memory.example.com", "oldhand_shop_" + "0" * 48, "must look like"),
        ("https://me:secret@memory.example.com", "oldhand_shop_" + "0" * 48, "must look like"),
        ("https://[oops", "oldhand_shop_" + "0" * 48, "must look like"),
        ("http://memory.example.com", "oldhand_shop_" + "0" * 48, "unencrypted"),
        ("https://memory.example.com", "oldhand__" + "0" * 48, "no project's token"),
        ("https://memory.example.com", "hunter2", "no project's token"),
    ],
)
def test_a_bad_address_or_token_is_named(url, token, cause):
    with pytest.raises(OldhandError, match=cause):
        Connection.checked(url, token, allow_http=False)


def test_mcp_remembers_on_the_server(laptop, monkeypatch):
    ann, bob = laptop(), laptop("bob")
    monkeypatch.setenv("OLDHAND_HOME", str(ann.home))
    assert example("mcp_client.py", ann.repo).endswith("from tags: they are signed.\n")
    assert "Deploy only from tags" in bob("list").stdout


def test_what_users_say_of_themselves_is_in_no_summary_and_can_be_erased(laptop, everything):
    ann, bob = laptop(), laptop("bob")
    task = "Remember: I'm colour-blind, so use no red. I am deaf. Fix the rounding of totals."
    ann("ingest", input=session(task=task))
    [summary] = json.loads(bob("list", "--json").stdout)
    assert summary["description"] == "Fix the rounding of totals." and "deaf" not in summary["body"]
    [personal] = names(ann("list", "--type", "project", "--json"))
    assert len(json.loads(ann("export").stdout)["memories"]) == 2
    ann("forget", personal, "--everywhere")
    assert "colour-blind" not in everything() and names(bob("list", "--json")) == []


def test_what_could_not_be_sent_is_learned_here_on_leaving(laptop):
    ann = laptop()
    point_at(ann, f"http://127.0.0.1:{free_port()}")
    ann("ingest", input=wrong_runner(), status=1)
    assert "Learned here instead" in ann("connect", "--remove").stdout
    assert names(ann("list", "--type", "lesson", "--json")) == ["pytest-command-not-found"]


def test_the_server_gets_late_and_rewound_events_in_their_places(laptop, database, tmp_path):
    ann = laptop()
    live = Live(ann.home, ann.repo, tmp_path / "s.jsonl")
    fork = a_turn_with_a_refusal(live)
    live.prompt("Always squash the migrations.")
    live.prompt("Fix the footer.", parentUuid=fork)
    live.end()
    live.on_thread(lambda service: service.hand_in())
    live.dispatcher.close()
    assert gist(Journal(database).events("s")) == live.recorded()


def test_the_chat_changes_the_servers_memories_and_keeps_a_users_own_here(laptop, monkeypatch):
    ann, bob = laptop(), laptop("bob")
    monkeypatch.setenv("OLDHAND_HOME", str(ann.home))
    words = "Remember: deploy only from tags. Remember: I prefer short replies in all projects."
    with Service(ann.repo, Settings.from_environment(), waits=True) as service:
        for number, text in enumerate(words.split(". Remember")):
            text = "Remember" * number + text
            event = Event.parse({"session": "s", "kind": "task", "text": text, "id": str(number)})
            service.take_in(event)
            assert [outcome.action for outcome in service.heed(event)] == ["remembered"]
        service.take_in(
            Event.parse({"session": "s", "kind": "task", "text": "Deploy from main now."})
        )
    [name] = names(bob("list", "--json"))
    change = {"name": name, "users_words": "Deploy from main now."}
    *_, seen, _ = use_tools(
        ann.repo,
        ("correct", {**change, "text": "Deploy from main."}),
        lambda: bob("list").stdout,
        ("undo", change),
    )
    assert "Deploy from main." in seen and "from tags" in bob("list").stdout
    assert "short replies" in ann("list").stdout
