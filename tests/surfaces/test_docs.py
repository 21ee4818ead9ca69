"""The manual's examples are run."""

import re
from pathlib import Path

from oldhand.settings import Settings
from tests.reflection.test_notes import said
from tests.sessions import fail, play, run, session

ROOT = Path(__file__).parents[2]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[1]


def test_the_python_example(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo)
    exec(example("docs/builders.md", "python"))
    assert "Run `npm run spec`, not `npm test`." in capsys.readouterr().out


def test_the_example_events(cli):
    assert (
        len(cli("ingest", input=example("docs/events.md", "json").encode()).stdout.splitlines())
        == 3
    )


def test_the_example_memory(memory, team):
    (team / "lesson_firmware_board.md").write_text(example("docs/memories.md", "markdown"))
    assert not play(memory, session(run("make firmware BOARD=rev2")))
    assert play(memory, session(fail("./ci", "error: No pin map for board rev1")))


def test_the_example_rule_and_settings(home, repo, cli):
    (home / "rules").mkdir(parents=True)
    (home / "rules/statements.md").write_text(example("docs/reflection.md", "markdown"))
    (home / "settings.toml").write_text(example("docs/commands.md", "toml"))
    assert Settings.from_environment().depth == 5
    cli("ingest", input=said("Never bump the lockfile.", "OK, fine. Never skip migrations."))
    assert cli("list", "--type", "feedback").stdout.count("\n") == 1
    assert "lockfile" in cli("list", "--type", "feedback").stdout


def test_every_command_is_in_the_manual(cli):
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    commands = re.findall(r"^  ([a-z]+) ", cli("--help").stdout.split("Everyday:")[1], re.M)
    assert len(commands) > 25 and [c for c in commands if f"`{c}" not in manual] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8")):
            path, _, anchor = target.partition("#")
            assert (linked := page.parent / path if path else page).exists(), f"{page}: {target}"
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in linked.read_text("utf-8").lower(), (
                    target
                )


def test_the_help_has_a_group_for_every_command(cli):
    text = cli("--help").stdout
    assert "Everyday:\n  setup " in text and "Other:" not in text
