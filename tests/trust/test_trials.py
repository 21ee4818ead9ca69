"""The fault trials at a small size, and what they once found."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from evals.faults import fuzz, kills, made_up, secrets, steps, work
from evals.faults.options import Options
from evals.faults.parsers import all_parsers
from oldhand import Event, Oldhand, OldhandError
from oldhand.audit import contents, systems
from oldhand.harnesses.shared.records import records
from oldhand.signals.pasted import own_sentences
from tests.rules import RULES
from tests.sessions import note

PARSERS = all_parsers()


@pytest.mark.only_with_all
def test_a_kill_in_each_phase(tmp_path, command):
    assert kills.run(tmp_path, Options(scale=0.015))["misses"] == []


@pytest.mark.only_with_all
def test_a_kill_in_each_migration_and_in_the_tool_loop(tmp_path, command):
    found = steps.run(tmp_path, Options(scale=0.05))
    assert found["misses"] == [] and len(found["kills"]) == 9


@pytest.mark.only_with_all
def test_input_past_a_limit_is_refused_with_its_cause():
    # In a new interpreter: a fork of this one may be over the memory cap before it begins.
    trial = [sys.executable, "-m", "evals.faults", "limits", "--no-embeddings"]
    done = subprocess.run(trial, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)
    assert [miss for miss in json.loads(done.stdout)["misses"] if not miss.endswith(" s")] == []


def test_no_secret_is_kept_or_sent(tmp_path, command, monkeypatch):
    assert secrets.run(tmp_path, Options(only="spool"))["misses"] == []
    kinds = made_up.made_up(1)
    events = [Event.parse(event) for kind in kinds for event in secrets.events_with(kind)]
    assert len({event.session for event in events}) == len(kinds) == 40
    assert all(Event.parse(event.model_dump()) == event for event in events)
    assert secrets.found_in(repr(events).encode(), kinds) == []
    monkeypatch.setattr(secrets, "made_up", lambda _: kinds[::8])
    assert secrets.run(tmp_path, Options(only="ingest,backfill,remember"))["misses"] == []


@pytest.mark.parametrize(
    "name, data",
    [
        ("events", rb'{"session": "\u0000", "kind": "task"}'),
        ("settings", b'memory_dir = "~no such user"'),
        ("settings", rb'memory_dir = "~\u0000"'),
        ("settings", b"a = {" * 2_000),
        ("settings", b"format" + b".a" * 2_000 + b" = 1"),
        ("jsonc", b"(/*" * 20_000),
        ("memories", b'---\nname: "' + b"a b\n" * 200_000 + b"---\n"),
        ("secrets", "迁".encode() + b"s://a:b@" * 120_000),
        (
            "small files",
            b'{"first_commit":"","birth":"","root":"","anchor":"/%s"}' % (b"a" * 300),
        ),
        ("small files", b'{"format": 1, "ignored": ["%s"]}' % (b"[" * 30_000)),
    ],
    ids=range(10),
)
def test_what_fuzzing_found(name, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fuzz, "_HANG_SECONDS", 0)  # no clock in a test
    assert fuzz.fault_of(PARSERS[name], data) == ""


def test_an_endless_dotted_name_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / "settings.toml").write_text("depth = 2\n" + "a." * 30_000 + "a = 1")
    with pytest.raises(OldhandError, match="line 2 has more than 1,000 dots"):
        Oldhand(tmp_path, home=tmp_path)


def test_a_transcript_is_read_past_damage_but_not_through_endless_noise(tmp_path):
    noise, problems = b"}\n\n" * 10_000, []
    (tmp_path / "a").write_bytes(noise + b'{"a": 1}\n' + noise * 20 + b'{"b": 1}\n')
    assert list(records(tmp_path / "a", problems)) == [{"a": 1}]
    assert len(problems) == 20_001 and "the rest is not read" in problems[-1]


def test_links_are_found_after_many_lines_without_any():
    text = "<\n" * 100_000 + "[A](a.md) Report bugs at https://bugs.shop.dev/all"
    assert [(link.line, link.target) for link in contents.links(text)] == [(100_000, "a.md")]
    assert [address for _, address in systems.pointers(text, RULES)] == [
        "https://bugs.shop.dev/all"
    ]


def test_a_heading_is_sought_within_one_line():
    rule, turn = (
        RULES.pasted,
        "Always use tabs.\n" + "--\n" * 8_000 + "so\n** Summary **\nMore.",
    )
    assert rule.document.search(turn)[0] == "** Summary **"
    assert rule.document.search("Always use tabs.\n--\n--\nSummary")[0] == "Summary"
    assert own_sentences(turn, rule) == ["Always use tabs."]


def test_a_large_stores_table_of_contents_is_whole_once_it_is_closed(repo, team, home):
    for n in range(301):
        note(team, f"n{n}", f"Fact {n}")
    with Oldhand(repo) as memory:
        names = [memory.remember(f"Mind {work.word(n)}").file.name for n in range(3)]
    assert all(name.encode() in work.memories(home)["MEMORY.md"] for name in names)
