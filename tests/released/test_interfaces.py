"""All that the release offered to people and programs is still offered. More may be."""

import re

import pytest

from oldhand import OldhandError
from tests.released import facts, probes
from tests.released.stores import Machine, unpack

# For each setting, a value that is right and one that is refused.
SETTINGS = {
    "depth": ("5", "deep"),
    "session_tokens": ("900", "many"),
    "memory_dir": ("docs/memory", "~no such user/memory"),
    "idle_seconds": ("60", "long"),
    "retention_days": ("30", "long"),
    "max_tasks": ("0", "many"),
    "holdout": ("10%", "half"),
    "embeddings": ("off", "http://127.0.0.1:9/v1"),
    "embeddings_key": ("a-key", "two words"),
    "base_url": ("http://127.0.0.1:9/v1", "nowhere"),
    "api_key": ("a-key", "two words"),
    "model_mode": ("tool", "loud"),
    "daily_tokens": ("1000", "many"),
    "context_tokens": ("8000", "many"),
    "model_seconds": ("30", "long"),
}


@pytest.mark.parametrize("probe", [probes.commands, probes.python_names, probes.protocol])
def test_what_is_declared(probe):
    assert facts.broken(probe.__name__, probe()) == []


@pytest.mark.parametrize(
    "probe", [probes.output, probes.mcp_tools, probes.sidecar_routes, probes.page_routes]
)
def test_what_is_answered(probe, tmp_path):
    assert facts.broken(probe.__name__, probe(unpack(tmp_path))) == []


def test_an_addition_passes_and_a_removal_or_a_new_demand_does_not():
    today = set(probes.commands())
    added = {"oldhand list: takes --new", "oldhand new: needs argument 1"}
    assert facts.broken("commands", today - {"oldhand show: needs argument 1"} | added) == []
    changed = today - {"oldhand log: takes -n with a value"} | {"oldhand list: needs --new"}
    assert facts.broken("commands", changed) == [
        "gone: oldhand log: takes -n with a value",
        "new: oldhand list: needs --new",
    ]


def test_every_command_with_json_has_its_fields_pinned():
    def lines(name):
        return (facts.FIXTURES / "promises" / f"{name}.txt").read_text()

    offering = re.findall(r"^oldhand (.+): takes --json$", lines("commands"), re.M)
    pinned = lines("output") + lines("team_server")
    assert offering
    assert [
        c
        for c in offering
        if not re.search(rf"^{c} .*--json.*: has |^{c} --json.*: has ", pinned, re.M)
    ] == []


def test_every_setting_is_read_from_the_file_and_from_the_environment(tmp_path, monkeypatch):
    machine = Machine.new(tmp_path)
    right = {"format": 1, "model": "a-model"} | {name: pair[0] for name, pair in SETTINGS.items()}
    (machine.home / "settings.toml").write_text("".join(f"{k} = {v!r}\n" for k, v in right.items()))
    (folder := machine.repo / "docs/memory").mkdir(parents=True)
    (folder / "sundays.md").write_text("The warehouse closes on Sundays.\n")
    with machine.open() as memory:
        assert [found.name for found in memory.memories()] == ["sundays"]
    # Its key is read only for an endpoint, which nothing here goes on to ask.
    monkeypatch.setenv("OLDHAND_EMBEDDINGS", "http://127.0.0.1:9/embed a-model")
    for name, (_, wrong) in SETTINGS.items():
        with monkeypatch.context() as patch:
            patch.setenv(variable := f"OLDHAND_{name.upper()}", wrong)
            with pytest.raises(OldhandError, match=variable):
                machine.open()


def test_the_environment_turns_the_model_on_and_off(tmp_path):
    machine = Machine.new(tmp_path)
    machine.run("list", OLDHAND_MODEL="off", OLDHAND_MODEL_MODE="loud")
    machine.run("list", OLDHAND_MODEL="a-model", OLDHAND_MODEL_MODE="loud", status=1)
