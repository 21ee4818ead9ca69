"""Overrides that the release took: a key that moved still works, and what is gone is warned of."""

import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import oldhand
from oldhand.rules import loader
from tests.released import story
from tests.released.stores import unpack
from tests.sessions import note

BUILT_IN = Path(oldhand.__file__).with_name("rules")
THRESHOLDS = list(BUILT_IN.glob("thresholds/*.yaml"))
NAMES = {file.stem for file in (*BUILT_IN.glob("*.md"), *THRESHOLDS)}


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path, rules=True)


def keys_of(file):
    head = re.match(r"---\n(.*?)^---$", file.read_text("utf-8"), re.S | re.M)
    fields = (YAML(typ="safe").load(head[1]) if head else None) or {}
    return {*fields.get("settings", ()), *fields.get("add", ())}


def test_each_file_and_key_is_in_force_or_is_warned_of(released):
    done = released.run("rules", "--json", status=None)
    in_force = {Path(file) for rule in json.loads(done.stdout) for file in rule["files"]}
    keys = {key for file in THRESHOLDS for key in YAML(typ="safe").load(file)}
    overrides = [file for folder in released.rule_folders.values() for file in folder.iterdir()]
    assert len(overrides) == 26
    for file in overrides:
        warning = "\n".join(line for line in done.stderr.splitlines() if str(file) in line)
        if file.stem in NAMES or file.name == "lunch.md":
            assert file in in_force, warning
            assert [key for key in keys_of(file) - keys if key not in warning] == [], file
        else:
            assert warning or (file in in_force and keys_of(file) <= keys), file


def test_a_model_is_given_the_prose_of_each_rule_that_is_left(released):
    book = loader.from_folders(released.rule_folders)
    for origin, folder in released.rule_folders.items():
        for name in {file.stem for file in folder.iterdir()} & NAMES:
            assert f"The {origin}'s own words on {name}." in book.prose(name)
    assert (book.when("lunch"), book.prose("lunch")) == ("task", "Lunch is no convention.")


def test_the_values_of_each_folder_take_effect(released):
    """The user cuts notes at 300 characters, the repository at 400; the project mutes priming."""
    checks = " ".join(f"Pallet check {n} is logged by the warehouse scanner." for n in range(14))
    note(released.team, "pallets", "Warehouse scanner pallet checks", checks)
    lengths, primed = [], []
    for origin in ("project", "repository", "user", None):
        told = released.told("Change the warehouse scanner pallet checks", session=str(origin))
        lengths.append(told.count("Pallet check"))
        primed.append(story.TOLD[story.USER][1] in told)
        if origin:
            (released.rule_folders[origin] / "recall.md").unlink()
    assert primed == [False, True, True, True]
    assert lengths[3] > lengths[1] > lengths[2] > 0


def test_sessions_still_teach_under_them(released):
    released.run("ingest", events=story.missing_script("new", "docs", "build:docs"))
    assert any("npm run build:docs" in memory["body"] for memory in released.json("list"))
