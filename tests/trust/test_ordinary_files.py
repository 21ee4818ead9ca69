"""Files as people save them. The other forms are in `store/`, `surfaces/` and `llm/`."""

from datetime import date
from pathlib import Path

import pytest

from oldhand.errors import OldhandError
from oldhand.rules import files
from oldhand.settings import Settings
from oldhand.store.files import memory_file
from oldhand.store.settings_file import save_settings

MEMORY = "---\nname: board\ntype: lesson\nupdated: 2026-03-14\n---\nUse rev2.\n"
RULE = "---\nsettings:\n  bar: 0.7\n---\nBe brief.\n"


@pytest.mark.parametrize(
    "text",
    [
        MEMORY.replace(": ", ":\xa0"),
        f"Board notes\n\n{MEMORY}",
        f"<!-- a licence -->\n# Board\n{MEMORY}",
        MEMORY.replace("2026-03-14", "14 March 2026").replace("name", "NAME"),
        MEMORY.replace("board", "board  # as in the wiki"),
        MEMORY.replace("lesson", "Lessons."),
        MEMORY.replace("lesson", "ｌｅｓｓｏｎ"),
    ],
)
def test_a_memory(text):
    memory = memory_file.parse(text.encode(), Path("a.md"))
    assert (memory.name, memory.type, memory.body) == ("board", "lesson", "Use rev2.")
    assert memory.updated == date(2026, 3, 14)


def test_a_trigger_in_the_singular():
    text = MEMORY.replace("type:", "triggers:\n  command: make firmware\n  Error: no map\ntype:")
    triggers = memory_file.parse(text.encode(), Path("a.md")).triggers
    assert (triggers.commands, triggers.errors) == (("make firmware",), ("no map",))


def test_settings_copied_from_a_web_page(home):
    home.mkdir()
    (home / "settings.toml").write_bytes("\xa0depth\xa0=\xa05\nholdout\xa0= 0.5\n".encode())
    assert Settings.from_environment().depth == 5
    save_settings(home, depth=2)
    assert (Settings.from_environment().depth, Settings.from_environment().holdout) == (2, 0.5)


def test_an_underlined_heading_is_no_frontmatter():
    assert memory_file.parse(b"Board\n---\nNote: use rev2", Path("a.md")).description == "Board"


def test_a_rule_is_read_or_its_settings_are_missed_aloud():
    pasted = files.parse(RULE.replace(" ", "\xa0"), Path("recall.md"), "user")
    assert pasted.settings == {"bar": 0.7}
    for text in (f"My rule\n{RULE}", RULE.replace("\n---", "")):
        with pytest.raises(OldhandError, match="between two lines of `---`"):
            files.parse(text, Path("recall.md"), "user")
