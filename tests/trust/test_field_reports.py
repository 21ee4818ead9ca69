"""What went wrong for users of similar tools, where no other folder tests it. See ../README.md."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from evals.faults import forks, made_up, secrets, work
from oldhand import Oldhand
from oldhand.hook import install
from oldhand.llm.spend import Spend
from tests.model_server import ModelServer, call, calling
from tests.sessions import fail, git, play, run, session, wrong_runner

NOTHING = [call("finish")]


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_two_writers_do_not_swell_the_index(repo, team, home, tmp_path):
    def rewrite(half):
        with Oldhand(repo) as memory:
            for round in range(8):
                for n in range(half, 200, 2):
                    draft = tmp_path / f"n{n}.md"
                    draft.write_text(f"Fact {work.word(n)} in round {round}")
                    draft.replace(team / draft.name)
                memory.recall("Fact")

    writers = [forks.Fork(partial(rewrite, half)) for half in (0, 1)]
    assert [writer.wait().err for writer in writers] == ["", ""]
    for place in (home, tmp_path / "fresh"):
        with Oldhand(repo, home=place) as memory:
            assert len(memory.recall("Fact", limit=300)) == 200
    [used], [fresh] = (place.rglob("index") for place in (home, tmp_path / "fresh"))
    assert size_of(used) < 2 * size_of(fresh)


def test_the_daily_cap_holds_through_many_large_edits(repo, home, command, monkeypatch):
    with Oldhand(repo) as memory:
        play(memory, wrong_runner())
    edit = {
        "kind": "tool_result",
        "tool": "edit",
        "files": ["big.py"],
        "output": "x = 1\n" * 34_000,
    }
    task = {"kind": "task", "text": "Fix the rounding of order totals"}
    with ModelServer(lambda _: calling(NOTHING, usage=(4_000, 100))) as server:
        for name, value in {**server.variables, "OLDHAND_DAILY_TOKENS": "50000"}.items():
            monkeypatch.setenv(name, value)
        with Oldhand(repo) as memory:
            for n in range(20):
                for event in work.session(f"big{n}", [task, edit, edit]):
                    memory.observe(event)
                problems = memory.reflect().problems  # read together, they would be one request
            assert "daily cap" in problems[0]
            assert "bin/test" in memory.observe({"session": "next", **run("pytest")[0]}).context
    assert 4_100 <= Spend(home).today() == 4_100 * len(server.requests) <= 50_000
    assert json.loads(command("stats", "--json"))["totals"]["tokens_spent"] == Spend(home).today()


def test_the_model_commands_own_hooks_are_not_observed(repo, home, tmp_path, command, monkeypatch):
    install.install(home)
    payload = {"session_id": "inner", "hook_event_name": "SessionEnd", "cwd": str(repo)}
    hooks = [install.command(home, "claude-code"), f"{sys.executable} -m oldhand hook claude-code"]
    client, calls = tmp_path / "bin" / "claude", tmp_path / "calls"
    client.parent.mkdir()
    lines = [f"echo '{json.dumps(payload)}' | OLDHAND_HOME={home} {hook}" for hook in hooks]
    answer = f"printf %s '{json.dumps({'result': json.dumps({'calls': NOTHING})})}'"
    client.write_text("\n".join(["#!/bin/sh", f"echo >> {calls}", *lines, answer]))
    client.chmod(0o755)
    monkeypatch.setenv("PATH", f"{client.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("OLDHAND_MODEL", "claude-code")
    command("ingest", work.save(repo / "events", wrong_runner(name="outer")))
    asked = calls.read_text()
    assert asked and "on 0 sessions" in command("reflect")
    assert {event["session"] for event in work.recorded(home)} == {"outer"}
    assert not (home / "spool").exists() and not (home / "run").exists()


def remember_many(repo, writer, count):
    with Oldhand(repo) as memory:
        for n in range(count):
            print(memory.remember(f"Fact {n}. By writer {writer}").name, flush=True)


def test_ten_processes_add_twenty_memories_each(repo, home):
    writers = [forks.Fork(partial(remember_many, repo, n, 20)) for n in range(10)]
    assert [writer.wait().status for writer in writers] == [0] * 10
    files = work.memories(home)
    listed = b"".join(files.pop(name) for name in list(files) if name.startswith("MEMORY"))
    assert len(files) == 200 and all(f"({name})".encode() in listed for name in files)
    with Oldhand(repo) as memory:
        assert len(memory.recall("Fact", limit=300)) == 200


def test_a_killed_writer_and_then_noise_lose_no_acknowledged_memory(repo, home, command):
    writers = [forks.Fork(partial(remember_many, repo, n, 5 if n else 10**6)) for n in range(8)]
    told = [name for writer in writers[1:] for name in writer.wait().out.split()]
    while not any(b"writer 0" in content for content in work.memories(home).values()):
        time.sleep(0.05)
    os.kill(writers[0].pid, signal.SIGKILL)
    told += writers[0].wait().out.split()
    command("list")
    [index] = home.rglob("text-*.sqlite")
    noise = ["dd", "if=/dev/urandom", f"of={index}", "bs=4096", "seek=1", "count=1", "conv=notrunc"]
    subprocess.run(noise, check=True, capture_output=True)
    found = command("recall", "Fact", "-k", "10000")
    assert "being rebuilt" in found and all(f" {name}:" in found for name in told)


def test_hand_edited_files_are_read_or_reported_and_never_rewritten(repo, team, command):
    text = "---\nname: {0}\ndescription: Build: use {0}\nmetadata:\n  type: lesson\n---\nRun {0}.\n"
    conflict = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> main\n"
    files = {
        team / "lesson_make.md": text.format("make").replace("\n", "\r\n").encode("utf-8-sig"),
        team / "lesson_ninja.md": (text.format("ninja") + conflict).encode(),
    }
    for file, content in files.items():
        file.write_bytes(content)
    steps = session(run("make"), task="Build: use make, always")
    assert "use make" in command("ingest", "--no-reflect", work.save(repo / "events", steps))
    assert "lesson_ninja.md:8: unresolved git conflict" in command("reflect", status=1)
    forks.command(repo, "audit", "--fix")
    assert {file: file.read_bytes() for file in files} == files


def test_namesakes_see_nothing_of_each_other_on_any_way_in(tmp_path, command):
    tools = {"a": "pnpm", "b": "yarn"}
    for owner, tool in tools.items():
        git(tmp_path, "init", f"{owner}/api")
        told = session(task=f"Always install the packages with {tool}, because CI does.")
        forks.command(tmp_path / owner / "api", "ingest", work.save(tmp_path / owner / "in", told))
    asking = session(run("npm install"), task="How do I install the packages with pnpm or yarn?")
    ways = [
        ["ingest", "--no-reflect", work.save(tmp_path / "asking", asking)],
        *(
            ["recall", "--depth", depth, "install packages"]
            for depth in ("shallow", "deep", "topics")
        ),
        ["list"],
        ["recall", "--depth", "direct", "install packages"],
        ["log"],
        ["export"],
    ]
    for owner, other in ("ab", "ba"):
        for words in ways:
            shown = forks.command(tmp_path / owner / "api", *words).out
            assert tools[owner] in shown and tools[other] not in shown, words


def test_credentials_in_output_are_nowhere_and_a_commit_hash_survives(repo, home, monkeypatch):
    kinds = [s for s in made_up.made_up(0) if s.kind in ("env file", "database url", "pem")]
    commit = "3f786850e387550fdab836ed7e6dc881de23001b"
    output = "\n".join([f"commit {commit}", *(secret.text for secret in kinds), "Error: no access"])
    events = session(fail("cat .env", output), task=f"Why did {commit} break the deploy?")
    with ModelServer(lambda _: NOTHING) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        done = forks.command(repo, "ingest", work.save(repo / "events", events))
    sent = json.dumps(server.requests).encode()
    kept = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert secrets.found_in(sent + kept + (done.out + done.err).encode(), kinds) == []
    assert commit.encode() in sent and f"commit {commit}".encode() in kept


def test_the_table_names_tests_that_exist():
    tests = Path(__file__).parents[1]
    rows = re.findall(r"\| `(\S+\.py)` \| `(\w+)` \|", (tests / "README.md").read_text())
    assert rows and all(f"def test_{name}(" in (tests / file).read_text() for file, name in rows)
