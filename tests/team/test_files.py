"""Push and pull."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand import OldhandError
from oldhand.team.client import manifest
from oldhand.team.served import place_in
from tests.reflection.test_notes import said
from tests.sessions import note, session, wrong_runner
from tests.team.test_connected import contexts, names, point_at

ODD_FILES = {
    "ops/deploy.md": b"\xef\xbb\xbf---\r\n# ours\r\nname: deploy\r\nby: ops\r\n---\r\nMondays\r\n",
    "wide.md": "提交前先运行pytest\n".encode("utf-16"),
}


def files_in(folder):
    found = (file for file in folder.rglob("*.md") if file.name != "MEMORY.md")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


def rewrite(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def body(machine, name):
    return json.loads(machine("show", name, "--json").stdout)["body"]


@pytest.fixture
def pair(laptop):
    """Two clones with one memory, which the server has too."""
    ann, bob = laptop(), laptop("bob")
    note(ann.team, "deploy", "When to deploy", "On Mondays")
    ann("push")
    shutil.copytree(ann.team, bob.team, dirs_exist_ok=True)
    return ann, bob, ann.team / "project_deploy.md", bob.team / "project_deploy.md"


def test_a_store_goes_up_and_comes_down_byte_for_byte(laptop, stack, token, everything):
    ann, bob = laptop(url=None), laptop("bob")
    ann("ingest", input=[*wrong_runner(name="monday"), *said("I prefer short replies everywhere")])
    (ann.team / "ops").mkdir()
    for name, content in ODD_FILES.items():
        (ann.team / name).write_bytes(content)
    [private] = ann.home.glob("projects/*/memory")
    before = files_in(private) | files_in(ann.team)
    ann("connect", stack.url, token=token)
    assert "Sent 5 files" in ann("push", "--all").stdout and "type: user" not in everything()
    assert "Sent 0 files; 0 removed, 5 unchanged" in ann("push", "--all").stdout
    assert "monday" in bob("show", "pytest-command-not-found").stdout
    assert "Wrote 3 files" in bob("pull").stdout
    assert "Wrote 2 files" in bob("pull", "--all").stdout
    assert files_in(bob.team) == before and "ops/deploy.md" in (bob.team / "MEMORY.md").read_text()
    ann("pull")
    assert len(names(ann("list", "--json"))) == len(names(ann("list", "--json", "--local"))) == 6
    [told] = contexts(bob("ingest", input=session(task="Add a footer")))
    assert told["context"].count("bin/test") == 1


def test_a_pushed_lesson_goes_on_learning(laptop, stack, token):
    ann = laptop(url=None)
    ann("ingest", input=wrong_runner())
    ann("connect", stack.url, token=token), ann("push")
    ann("ingest", input=wrong_runner("tests/test_tax.py"))
    [name] = names(ann("list", "--type", "lesson", "--json"))
    assert len(json.loads(ann("show", name, "--json").stdout)["evidence"]) == 2


def test_an_edit_on_one_side_is_taken_and_an_old_file_is_no_edit(pair):
    ann, bob, hers, his = pair
    rewrite(hers, "Mondays", "Fridays")
    assert "`oldhand push` takes those" in ann("pull").stdout and "Fridays" in hers.read_text()
    ann("push")
    assert (
        "`oldhand pull` takes those" in bob("push").stdout and body(bob, "deploy") == "On Fridays"
    )
    bob("pull")
    assert his.read_bytes() == hers.read_bytes()
    rewrite(his, "Fridays", "Mondays")
    bob("push")
    assert body(ann, "deploy") == "On Mondays"


@pytest.mark.parametrize(
    "way, choice, winner", [("push", "--accept", "Sundays"), ("pull", "--reject", "Fridays")]
)
def test_edits_on_both_sides_go_to_review(pair, way, choice, winner):
    ann, bob, hers, his = pair
    rewrite(hers, "Mondays", "Fridays"), rewrite(his, "Mondays", "Sundays")
    ann("push")
    for _ in range(2):
        assert "changed on both sides" in bob(way, status=1).stdout
    assert "Sundays" in his.read_text() and body(bob, "deploy") == "On Fridays"
    [proposal] = json.loads(ann("review", "--json").stdout)
    assert "-On Fridays\n+On Sundays" in proposal["diff"]
    ann("review", choice, proposal["id"])
    ann("pull"), bob("pull")
    assert winner in his.read_text() and his.read_bytes() == hers.read_bytes()


def test_a_deletion_travels_unless_it_meets_an_edit(pair):
    ann, bob, hers, his = pair
    hers.unlink()
    assert "removed: deploy" in ann("push", "--prune").stdout and names(bob("list", "--json")) == []
    rewrite(his, "Mondays", "Sundays")
    bob("pull", status=1)
    [proposal] = json.loads(ann("review", "--json").stdout)
    ann("review", "--accept", proposal["id"]), ann("pull"), bob("pull")
    assert hers.read_bytes() == his.read_bytes()
    ann("forget", "deploy"), bob("pull")
    assert not hers.exists() and not his.exists()


def test_a_broken_file_is_no_deletion_and_a_secret_stays_here(pair, everything):
    ann, _, hers, _ = pair
    hers.write_text("<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n")
    secret = note(ann.team, "login", "How to log in", "Use ghp_" + "a1B2" * 9)
    assert "unresolved git conflict" in ann("push", status=1).stderr
    assert body(ann, "deploy") == "On Mondays" and "a1B2" not in everything()
    ann("pull", status=1)
    assert "a1B2" in secret.read_text() and list(files_in(ann.team)).count(hers.name) == 1
    assert len(files_in(ann.team)) == 2


def test_a_new_server_is_not_taken_for_deletions(pair, laptop, stack, tokens, project_name):
    ann, _, hers, _ = pair
    ann("connect", "--remove")
    ann("connect", stack.url, token=tokens.create(f"{project_name}-new", "write")[1])
    ann("pull")
    assert hers.exists() and "Sent 1 file" in ann("push").stdout


def test_pulled_files_stand_in_while_the_server_is_away(laptop):
    ann = laptop()
    ann("ingest", input=wrong_runner())
    ann("pull")
    point_at(ann, "http://127.0.0.1:1")
    assert "bin/test" in ann("ingest", input=session(), status=1).stdout


def test_the_repositorys_rules_go_with_a_push(laptop):
    ann = laptop()
    (rules := ann.repo / ".oldhand" / "rules").mkdir()
    (rules / "lessons.md").write_text("---\nwhen: audit\n---\n")
    assert f"sent: {rules / 'lessons.md'}" in ann("push").stdout
    (rules / "lessons.md").unlink()
    assert "lessons.md" not in ann("push").stdout
    assert f"removed: {rules / 'lessons.md'}" in ann("push", "--prune").stdout


def test_a_file_left_out_of_a_commit_is_no_deletion(pair):
    _, bob, hers, his = pair
    his.unlink()
    assert "missing here: deploy" in bob("push").stdout and body(bob, "deploy") == "On Mondays"
    bob("pull")
    assert his.read_bytes() == hers.read_bytes()


def test_a_pull_does_not_overwrite_private_text(pair):
    ann, bob, hers, his = pair
    rewrite(hers, "Mondays", "Mondays <private>ask Mara</private>")
    ann("push"), bob("pull")
    rewrite(his, "Mondays", "Fridays")
    bob("push")
    assert "private text" in ann("pull", status=1).stderr and "ask Mara" in hers.read_text()


def test_a_teammate_joins_with_the_same_lesson_and_a_personal_summary(
    laptop, stack, token, everything
):
    ann, bob = laptop(), laptop("bob", url=None)
    ann("ingest", input=wrong_runner())
    bob("ingest", input=wrong_runner(task="I'm on sick leave soon. Fix the footer's year."))
    bob("connect", stack.url, token=token), bob("push")
    [name] = names(ann("list", "--type", "lesson", "--json"))
    assert len(json.loads(ann("show", name, "--json").stdout)["evidence"]) == 2
    assert names(bob("list", "--type", "lesson", "--json")) == [name]
    assert "sick leave" not in everything()


@given(
    st.lists(st.sampled_from(["a", "..", ".", "", ".git", "b.md", "MEMORY.md", "\\", "\0", "é"]))
)
def test_no_file_name_leads_out_of_the_folder(tmp_path_factory, parts):
    folder = tmp_path_factory.getbasetemp().resolve() / "memory"
    try:
        file = place_in(folder, "/".join(parts))
    except OldhandError:
        assert parts not in (["b.md"], ["a", "b.md"])
    else:
        assert file.resolve().is_relative_to(folder) and file.name == "b.md"
        assert not {"..", ".git"} & set(parts)


def test_no_link_is_written_through(tmp_path):
    (tmp_path / "ops").symlink_to("/")
    with pytest.raises(OldhandError, match="behind a link"):
        place_in(tmp_path, "ops/a.md")


@given(st.dictionaries(st.text(), st.text()), st.binary(max_size=4), st.integers(0, 60))
def test_a_manifest_is_read_back_or_refused(tmp_path_factory, digests, noise, at):
    folder, content = tmp_path_factory.mktemp("manifest"), manifest.render(digests)
    (folder / manifest.NAME).write_bytes(content[:at] + noise + content[at:])
    try:
        found = manifest.read(folder)
    except OldhandError as error:
        assert noise and manifest.NAME in str(error)
    else:
        assert noise or found == digests
