from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.audit.contents import contents_flaws, links, mended
from oldhand.audit.hygiene import flaws
from oldhand.store.files.memory_file import parse
from tests.rules import RULES

TODAY = date(2026, 6, 1)


def audit(body, description="Releasing the shop", extra="", instructions=(), type="project"):
    content = f"---\nname: n\ndescription: {description}\ntype: {type}\n{extra}---\n{body}".encode()
    return flaws(parse(content, Path("n.md")), content, TODAY, instructions, RULES)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("Merges are frozen until 2026-03-05.", "passed-date"),
        ("The migration must land by March 5, 2026.", "passed-date"),
        ("Merges are frozen until 2026-09-05.", None),
        ("We used Travis until 2024-01-02.", None),
        ("The freeze starts tomorrow.", "relative-date"),
        ("Tokens expire in 3 days. Never deploy on Friday. Call `today()`.", None),
        ("We are currently debugging the login test.", "one-conversation"),
        ("Always fix bugs in this session.", None),
        ("`load` is defined in `db.py`. `db.py` imports `os`.", "belongs-elsewhere"),
        ("`load` returns None on a miss, so never index it.", None),
    ],
)
def test_wording(body, problem):
    assert [flaw.problem for flaw in audit(body)] == [problem] * bool(problem)


def test_frontmatter_and_description():
    memory = parse(b"Deploy with the blue script.", Path("n.md"))
    assert [f.fixed for f in flaws(memory, b"Deploy with the blue script.", TODAY, [], RULES)] == [
        memory
    ]
    assert [f.problem for f in audit("Use tabs.", "Some important notes")] == ["vague"]
    assert not audit("It broke yesterday.", "Fix", "id: a\nformat: 1\n", type="task")


def test_a_date_is_fixed_once_and_only_from_the_memorys_own():
    body = "Ship by Friday.\n```\ndate -d tomorrow\n```"
    assert audit(body)[0].fixed is None
    fixed = audit(body, extra="updated: 2026-06-02\n")[0].fixed.body
    assert fixed == body.replace("Friday", "Friday 2026-06-05")
    assert not audit(fixed)


def test_instructions_must_say_the_same(tmp_path):
    file = tmp_path / "AGENTS.md"
    file.write_text("- Squash feature branches before merging.\n")
    assert audit("Squash feature branches before merging.", instructions=[file])
    assert not audit("Never squash feature branches before merging.", instructions=[file])


def test_contents_are_mended_and_the_rest_is_kept(tmp_path):
    names = ("a b", "wiki", "paged", "feedback_run_tests", "zoo")
    for name in names:
        (tmp_path / f"{name}.md").write_text("A note")
    memories = [parse(b"A note", tmp_path / f"{name}.md") for name in names]
    (tmp_path / "MEMORY.project.md").write_text("- [P](paged.md)\n")
    kept = '\ufeff* [A](./a%20b.md#x "t"), [[wiki]], [W](https://a.test/x.md)\r\n'
    kept += "- [All](MEMORY.project.md) `[T](example.md)`\r\n"
    top = tmp_path / "MEMORY.md"
    top.write_bytes(f"{kept}- [Lost](lost.md)\r\n- [T](run-tests.md) — mine".encode())
    problems = [problem for problem, _, _ in contents_flaws(tmp_path, memories)]
    assert problems == ["broken-link"] * 2 + ["orphan"] * 2
    top.write_bytes(mended(tmp_path, memories, RULES))
    added = "- [T](feedback_run_tests.md) — mine\r\n- [Zoo](zoo.md) — A note\r\n"
    assert top.read_bytes().decode() == kept + added
    assert (contents_flaws(tmp_path, memories), mended(tmp_path, memories, RULES)) == ([], None)


@given(st.lists(st.sampled_from([*'[]()<>`#"\n /', "a.md", "..", "until ", "2026-01-01", "today"])))
def test_any_text_is_read(parts):
    text = "".join(parts)
    audit(text, extra="updated: 2026-01-01\n")
    assert not any(link.target.startswith(("/", "../")) for link in links(text))
