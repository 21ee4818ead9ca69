"""What a person's decisions on the page do to the store."""

import httpx
import pytest

from oldhand.agents.reflection.upkeep.merging import merged
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, retiring
from tests.sessions import fail, lessons, note, play, session, wrong_runner

LESSON = "pytest-command-not-found"
TABLE = (
    "# Ours\r\n\r\n- [Days](project_days.md) — when\r\n- [Tags](project_tags.md) — how\r\n\r\nEnd"
)


def shown(api, name):
    listed = api.get("/api/memories").json()["memories"]
    [ref] = [each["ref"] for each in listed if each["name"] == name]
    return api.get("/api/memory", params={"ref": ref}).json()


def retire(api, name):
    memory = shown(api, name)
    body = {"ref": memory["ref"], "version": memory["version"]}
    return api.post("/api/memory/retire", json=body).json()["run"]


def edit(api, name, old, new):
    memory = shown(api, name)
    assert old in memory["text"]
    body = {**memory, "text": memory["text"].replace(old, new, 1)}
    api.post("/api/memory/save", json=body).raise_for_status()


def undo(api, run):
    api.post("/api/undo", params={"number": run}).raise_for_status()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("order", [[0], [1, 0], [0, 1]], ids=["one", "last first", "first first"])
def test_undo_restores_a_persons_own_table_byte_for_byte(team, api, encoding, order):
    note(team, "days", "Deploy on weekdays")
    note(team, "tags", "Deploy from tags")
    (team / "MEMORY.md").write_bytes(TABLE.encode(encoding))
    before = {file: file.read_bytes() for file in team.iterdir()}
    runs = [retire(api, name) for name in ("days", "tags")[: len(order)]]
    assert "Days" not in (team / "MEMORY.md").read_text(encoding)
    for place in order:
        undo(api, runs[place])
    if order == [0, 1]:  # the second run never saw the first one's line, nor so where it stood
        lines = (team / "MEMORY.md").read_text(encoding).splitlines()
        assert sorted(lines[2:4]) == TABLE.splitlines()[2:4] and lines[4:] == ["", "End"]
    else:
        assert {file: file.read_bytes() for file in team.iterdir()} == before


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_a_decision_is_undone_with_the_hold_that_it_lifted(team, store, api, decision):
    note(team, "days", "Deploy on weekdays")
    store.refresh()
    [memory] = store.memories
    store.ledger.hold(memory, "superseded", "another was said later")
    store.proposals.add(Proposal(kind="conflict", summary="Drop it", steps=[retiring(memory)]))
    api.post(f"/api/{decision}?number=1").raise_for_status()
    undo(api, 1)
    assert [each["id"] for each in api.get("/api/review").json()["open"]] == [1]
    assert shown(api, "days")["held"] == "another was said later"


def test_a_retired_lesson_stays_retired_and_new_evidence_goes_to_review(memory, api):
    play(memory, wrong_runner())
    retire(api, LESSON)
    play(memory, *(wrong_runner() for _ in range(5)))
    assert lessons(memory) == []
    [proposal] = api.get("/api/review").json()["open"]
    assert f"you retired {LESSON}" in proposal["summary"]
    api.post("/api/accept", params={"number": proposal["id"]}).raise_for_status()
    assert "bin/test" in play(memory, wrong_runner())[0][1] and len(lessons(memory)) == 1


@pytest.mark.parametrize("on_the_page", [True, False])
def test_a_lessons_new_description_is_what_is_told(memory, api, on_the_page):
    play(memory, wrong_runner())
    [lesson] = lessons(memory)
    change = lesson.description, "Run `make check` instead"
    if on_the_page:
        edit(api, LESSON, *change)
    else:
        lesson.file.write_text(lesson.file.read_text().replace(*change, 1))
    told = memory.observe(session(task="Speed up the ledger")[1]).context
    assert "make check" in told and "bin/test" not in told
    assert shown(api, LESSON)["told_as"] in told


def test_an_accepted_merge_keeps_every_fact(cli, memory, team, api):
    rule = "Use pnpm to install, update, audit and remove third-party packages in every workspace."
    note(team, "one", rule, f"{rule}\n\n**Why:** CI reads only the lockfile that it writes itself.")
    note(team, "two", rule, f"{rule} Ask before adding a dependency.")
    cli("reflect")
    [proposal] = api.get("/api/review").json()["open"]
    api.post("/api/accept", params={"number": proposal["id"]}).raise_for_status()
    [kept] = memory.memories()
    assert "Ask before adding a dependency." in kept.body and "CI reads only" in kept.body
    assert kept.body.count("Use pnpm") == 1


def test_a_merge_keeps_code_and_reasons_whole():
    more = (
        "Use pnpm.\n\n```sh\npnpm install\n\npnpm test\n```\n\n**Why:** It is quick. We like that."
    )
    kept, other = (
        Memory(name="a", type="project", description="Use pnpm", body=body)
        for body in ("Use pnpm.", more)
    )
    assert merged(kept, other).body == more


@pytest.mark.parametrize("on_the_page", [True, False])
def test_history_and_counts_follow_a_new_name(cli, memory, api, on_the_page):
    cli("remember", "Deploy from tags", "--name", "tags", "--always")
    play(memory, session())
    if on_the_page:
        edit(api, "tags", "name: tags", "name: releases")
    else:
        [file] = [each.file for each in memory.memories() if each.name == "tags"]
        file.write_text(file.read_text().replace("name: tags", "name: releases"))
        cli("list")
    renamed = shown(api, "releases")
    assert renamed["told"] == 1 and renamed["history"][-1]["cause"] == "remember"
    if on_the_page:
        cli("undo")
        assert shown(api, "tags")["told"] == 1


def test_a_name_that_is_taken_is_refused(team, api):
    note(team, "days", "Deploy on weekdays")
    note(team, "tags", "Deploy from tags")
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        edit(api, "tags", "name: tags", "name: days")
    assert shown(api, "tags")


def test_silence_at_an_error_has_one_reason_if_its_lesson_was_told(memory, api):
    play(memory, wrong_runner())
    error = fail("pytest tests/test_tax.py", "bash: line 1: pytest: command not found", 127)
    assert [kind for kind, _ in play(memory, session(error, name="now"))] == ["task"]
    [trace] = api.get("/api/timeline?name=now").json()["entries"][3]["passes"]
    reasons = [each["why"] for each in trace["memories"] if each["memory"]["name"] == LESSON]
    assert reasons == ["it was already told"]
    assert all("already told" in item for item in trace["short_circuited"])
