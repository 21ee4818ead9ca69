"""Reading other tools' rules and exports. The samples are model-written, from each one's format."""

import io
import json
import zipfile
from datetime import date
from pathlib import Path, PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.errors import BadMemoryFile
from oldhand.harnesses.memories import exports, note_files, rule_files

SAMPLES = Path(__file__).with_name("other_tools")
RULE = PurePath(".cursor/rules/a.mdc")
TEXT_READERS = [
    *(rule_files.cursor_rule, rule_files.copilot_instructions, rule_files.cline_rule),
    *(note_files.serena_memory, note_files.memory_bank),
]
LAYOUTS = [
    ",".join,
    lambda globs: f"'{', '.join(globs)}'  # why",
    json.dumps,
    lambda globs: json.dumps(globs, indent=2),
    lambda globs: "".join(f"\n  - {glob}" for glob in globs),
    lambda globs: "".join(f'\n\n- "{glob}"' for glob in globs),
]


def headed(head):
    return f"---\n{head}\n---\nSome advice.\n"


def exported(document):
    return exports.read(json.dumps(document).encode(), ["shop"])


def zipped(content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("memories.json", content)
    return archive.getvalue()


@given(
    st.lists(st.from_regex(r"(\*\*/|[a-z]+/)*\*\.[a-z]+", fullmatch=True), min_size=1, unique=True),
    st.sampled_from(LAYOUTS),
)
def test_globs_are_read_in_every_layout(globs, layout):
    text = headed(f"description: See: #12\nglobs: {layout(globs)}\nalwaysApply: false")
    memory = rule_files.cursor_rule(text, RULE).memory
    assert (memory.description, memory.triggers.paths) == ("See: #12", tuple(globs))


@pytest.mark.parametrize(
    "head, always, paths",
    [
        ("description:\nglobs:\nalwaysApply: true", True, ()),
        ("globs: *.ts\nalwaysApply: True # yes", True, ()),
        ("```yaml\nglobs: *.ts\n```", None, ("*.ts",)),
        ("globs: **/*", True, ()),
        ("description: >-\n  On\n  billing\nglobs: []", None, ()),
        ("globs: ./a/*.{c,{h,s}},!a/b.c", None, ("a/*.c", "a/*.h", "a/*.s")),
    ],
)
def test_when_a_cursor_rule_applies(head, always, paths):
    memory = rule_files.cursor_rule(headed(head), RULE).memory
    assert (memory.always, memory.triggers.paths) == (always, paths)
    assert memory.description in ("Some advice.", "On billing")


@pytest.mark.parametrize("head, glob", [("alwaysApply: true", "web/"), ("globs: *.ts", "web/*.ts")])
def test_a_subfolders_rule_keeps_to_it(head, glob):
    memory = rule_files.cursor_rule(headed(head), "web" / RULE).memory
    assert (memory.always, memory.triggers.paths, memory.scope) == (None, (glob,), "web")


@pytest.mark.parametrize(
    "reader, path, text",
    [
        (rule_files.copilot_instructions, "a.md", headed('excludeAgent: "cloud-agent"')),
        (rule_files.cline_rule, "a.md", headed("paths: []")),
        (rule_files.cline_rule, ".clinerules", "# Cline's Memory Bank\nRead it all."),
        (rule_files.cursor_rule, "a.mdc", "---\nalwaysApply: true\n---\n"),
        (note_files.serena_memory, "session_2026_03_01.md", "Fixed the cart."),
        (note_files.serena_memory, "_archive/build.md", "Use make."),
        (note_files.memory_bank, "activeContext.md", "Fixing the cart."),
    ],
)
def test_what_is_left_out_has_a_reason(reader, path, text):
    memory, why, _ = reader(text, PurePath(path))
    assert memory is None and why


PIECES = ["globs", "paths", "applyTo", "description", ": ", "\n", " ", "- ", "---", *"[]{},*\"'#|a"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), st.sampled_from(TEXT_READERS))
def test_any_header_gives_a_harmless_note_or_a_cause(head, reader):
    text = headed(f"type: user\nguard: true\ncheck: {{command: git}}\n{head}")
    try:
        memory, why, _ = reader(text, PurePath("techContext.md"))
    except BadMemoryFile as error:
        assert str(error)
    else:
        assert why or (memory.type, memory.guard, memory.check) == ("project", False, None)


def test_of_claude_mem_only_this_projects_decisions_and_traps_are_kept():
    content = (SAMPLES / "claude-mem.json").read_bytes()
    assert [(m.description, m.body) for m, _, _ in exports.read(content, ["shop"]) if m] == [
        ("Prices are kept in cents", "- Floats lost a cent on refunds"),
        ("The tax service rounds down", "- Round before calling it"),
    ]
    with pytest.raises(BadMemoryFile, match="several projects"):
        exports.read(content, ["other"])


def test_of_mem0_only_what_outlasts_a_run_is_kept():
    document = json.loads((SAMPLES / "mem0.json").read_text())
    assert exported(document) == exported(document["results"])
    assert [(m.body, m.until) for m, _, _ in exported(document) if m] == [
        ("Releases are cut from tags", None),
        ("The staging database is frozen", date(2026, 4, 1)),
    ]
    assert exported([{"id": "1", "memory": "Frozen", "expiration_date": "1/4/26"}])[0].why_left_out


def test_openmemorys_archive_gives_its_active_memories():
    records = [{"id": s, "content": f"It is {s}", "state": s} for s in ("active", "deleted")]
    found = exports.read(zipped(json.dumps({"memories": records})), [])
    assert [memory and memory.body for memory, _, _ in found] == ["It is active", None]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b'[{"user_id": "a", "memory": "x"}, {"user_id": "b", "memory": "y"}]', "several users"),
        (b'[{"name": "db", "memory": "512Mi"}]', "holds no memories"),
        (b'{"results": [', "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" + b"{}," * 1_000_000, "parts"),
        (b"PK\x03\x04", "no archive"),
        (zipped(b" " * (exports.MAX_BYTES + 1)), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_export_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadMemoryFile, match=cause):
        exports.read(content, [])


FIELDS = [
    *("id", "memory", "content", "state", "metadata", "created_at"),
    *("type", "title", "facts", "concepts", "project"),
]
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["decision", '["gotcha"]']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=2,
)


@given(
    st.lists(st.dictionaries(st.sampled_from(FIELDS), VALUES), max_size=3),
    st.sampled_from(["observations", "results"]),
)
def test_every_record_of_an_export_is_kept_or_accounted_for(records, field):
    usual = {"id": "a", "memory": "Text", "type": "decision", "title": "Text"}
    try:
        found = exported({field: [usual | record for record in records]})
    except BadMemoryFile as error:
        assert str(error).startswith("it holds")
    else:
        assert len(found) == len(records) and all(bool(m) != bool(why) for m, why, _ in found)
