"""The manual's examples are run."""

import re
from pathlib import Path

from tests.sessions import fail, play, run, session

ROOT = Path(__file__).parents[2]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[1]


def test_the_readmes_python_example(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo)
    exec(example("README.md", "python"))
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


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page}: {target}"
