import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import MEMORY_TYPES, Memory, Triggers
from oldhand.store.files import contents
from oldhand.store.files.memory_file import parse, render

PATH = Path("feedback_build.md")
CLEAN = "---\nname: build\ndescription: Build: use make # always\ntype: lesson\n---\nUse make.\n"

printable = st.characters(categories=["L", "N", "P", "S"])
line = st.lists(st.text(printable, min_size=1), min_size=1, max_size=5).map(" ".join)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"\n\n# Building\n\n{CLEAN}".encode(),
        CLEAN.replace("type: lesson", "Type: Lesson").encode(),
        CLEAN.replace("type: lesson", "metadata:\n  type: lesson").encode(),
    ],
)
def test_files_are_read_as_people_save_them(content):
    memory = parse(content, PATH)
    assert (memory.name, memory.type, memory.body) == ("build", "lesson", "Use make.")
    assert memory.description == "Build: use make # always"


def test_a_file_without_frontmatter_is_still_read():
    memory = parse(b"# Use make\n\nAlways.\n", PATH)
    assert (memory.name, memory.type, memory.description) == (
        "feedback_build",
        "feedback",
        "Use make",
    )


@pytest.mark.parametrize(
    "path, kind",
    [
        ("memory/task_completion.md", "project"),
        ("memory/user-accounts.md", "project"),
        ("user/user_role.md", "user"),
    ],
)
def test_a_name_alone_makes_no_past_task_and_no_note_about_the_user(path, kind):
    assert parse(b"Some words", Path(path)).type == kind


@pytest.mark.parametrize(
    "content, line, cause",
    [
        (b"---\nname: a\nkeywords: [x\ntype: user\n---\ntext", 4, "not valid YAML"),
        (b"---\nname: a\ntext", 1, "no closing"),
        (b"one\ntwo \xff", 2, "invalid UTF-8"),
        (b"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> main\n", 2, "git conflict"),
        (b"---\nname: a\nformat: 2\n---\ntext", 3, "newer oldhand"),
        (b"", 1, "no description"),
        (b"x" * 1_000_001, 1, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gives_line_and_cause(content, line, cause):
    with pytest.raises(BadMemoryFile, match=cause) as raised:
        parse(content, PATH)
    assert raised.value.line == line


@given(line, line, st.lists(line, max_size=3), st.sampled_from(MEMORY_TYPES))
def test_what_is_written_is_read_back(description, body, errors, kind):
    memory = Memory(
        name="a-name",
        type=kind,
        description=description,
        body=f"{body}\n---\n{body}",
        triggers=Triggers(errors=tuple(errors)),
        id="0123",
        file=PATH,
    )
    assert parse(render(memory), PATH) == memory


YAML_PIECES = [
    "name",
    "triggers",
    "errors",
    ": ",
    "\n",
    "  ",
    "- ",
    "[",
    "{",
    "&a ",
    "*a",
    "!x ",
    "?",
]


@given(
    st.binary()
    | st.lists(st.sampled_from(YAML_PIECES)).map(
        lambda p: f"---\na: b\n{''.join(p)}\n---\nx".encode()
    )
)
def test_any_bytes_give_a_memory_or_a_cause(content):
    try:
        assert parse(content, PATH).description
    except BadMemoryFile as error:
        assert str(error) and error.line >= 1


def listed(folder, count, kind):
    fields = {"type": kind, "description": "long words " * 30, "body": ""}
    return [Memory(name=f"n{n}", file=folder / f"{kind}_{n}.md", **fields) for n in range(count)]


@pytest.mark.parametrize("tasks", [3, 190, 5000])
def test_the_table_of_contents_keeps_its_limits_and_loses_nothing(tmp_path, tasks):
    memories = listed(tmp_path, 4, "lesson") + listed(tmp_path, tasks, "task")
    contents.update(tmp_path, memories)
    lines = (tmp_path / "MEMORY.md").read_text().splitlines()
    assert len(lines) < 200 and max(map(len, lines)) < 150
    pages = "".join(page.read_text() for page in tmp_path.glob("MEMORY*.md"))
    assert {m.file.name for m in memories} <= set(re.findall(r"\]\((.+?)\) — ", pages))


def test_a_persons_own_table_only_gains_and_loses_single_lines(tmp_path):
    own = "# Ours\r\n\r\n- [Old](lesson_9.md) — in my words\r\n- [Kept](x.md) — mine\r\n"
    (tmp_path / "MEMORY.md").write_bytes(own.encode())
    [new] = listed(tmp_path, 1, "lesson")
    contents.update(tmp_path, [new], [new.file, tmp_path / "lesson_9.md"])
    lines = (tmp_path / "MEMORY.md").read_bytes().decode().split("\r\n")
    assert lines[:3] == ["# Ours", "", "- [Kept](x.md) — mine"]
    assert lines[3].startswith("- [N0](lesson_0.md) — long words")
