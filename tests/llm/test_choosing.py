"""`setup --model`, and how `doctor` and `stats` tell that there is none."""

import json
import shutil

import pytest

from oldhand.llm.spend import Spend
from oldhand.settings import Settings
from tests.sessions import play, session

GIT = shutil.which("git")
ENDPOINT = 'base_url = "http://me:dummy-word@localhost:1/v1"\n'


@pytest.fixture(autouse=True)
def git(programs):
    (programs / "git").symlink_to(GIT)


@pytest.fixture
def file(home):
    home.mkdir(exist_ok=True)
    return home / "settings.toml"


def test_naming_a_model_changes_one_line_and_says_what_that_means(cli, file, stand_in, monkeypatch):
    stand_in("codex", "sys.exit(1)")
    monkeypatch.setenv("OLDHAND_API_KEY", "dummy-key")
    file.write_text(before := 'format = 1\n# mine\nmodel = "off"  # for now\ndepth = 2\n')
    done = cli("setup", "codex", "--model", "codex:small", "--json")
    assert json.loads(done.stdout)[0]["client"] == "codex"
    assert file.read_text() == before.replace("off", "codex:small")
    assert all(words in done.stderr for words in ("your prompts", "for a day", "not logged in"))
    file.write_text(ENDPOINT)
    said = cli("setup", "codex", "--model", "qwen3:8b").stderr
    assert "to localhost:1." in said and "dummy" not in said
    cli("setup", "codex", "--model", "off")
    assert Settings.from_environment().model_declined


@pytest.mark.parametrize(
    "arguments, saved, cause",
    [
        (["claude"], "", "first set `base_url`"),
        (["gemini-cli"], "", "cannot be the model"),
        (["codex"], ENDPOINT, "take it out"),
        ([""], "", "takes a name"),
        (["http://localhost:1/v1"], ENDPOINT, "takes a name"),
        (["codex", "--remove"], "", "does not go with"),
    ],
)
def test_a_wrong_name_changes_nothing(cli, file, tmp_path, monkeypatch, arguments, saved, cause):
    for variable in ("OPENAI_API_KEY", "OLDHAND_API_KEY"):
        monkeypatch.setenv(variable, "dummy-key")
    file.write_text(saved)
    assert cause in cli("setup", "codex", "--model", *arguments, status=2).stderr
    assert file.read_text() == saved and not (tmp_path / ".codex").exists()


def test_doctor_and_stats_say_what_waits_for_a_model(memory, cli, file, home):
    play(memory, session(task="We never rename queues."), session())
    found = json.loads(cli("stats", "--json").stdout)["waiting"]
    assert (found["model"], found["sessions"], found["candidates"]) == (None, 2, 1)
    cli("pause")  # so that doctor starts no sidecar
    for said in (cli("stats").stdout, cli("doctor", status=1).stdout):
        assert "without a model" in said and "2 unread sessions and 1 candidate" in said
        assert "oldhand setup --model" in said and "oldhand reflect --again" in said
    file.write_text('model = "codex"')
    said = cli("stats").stdout
    assert "without a model" not in said and "oldhand reflect --again" in said
    journal = memory._service.store.journal
    for name, events in journal.lengths().items():
        journal.mark_read_by_model(name, events)
    assert "a model" not in cli("stats").stdout
    Spend(home).note_failure("reflection", "it is down")
    assert "without a model while codex fails" in cli("stats").stdout
