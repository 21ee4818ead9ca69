"""A day's work on the page, in a real browser: with two projects, a team's server, and a model."""

import pytest
from playwright.sync_api import expect

from oldhand import Oldhand
from oldhand.models.cues import Check, Cues, Triggers
from oldhand.models.review import Proposal, retiring
from tests.model_server import ModelServer
from tests.sessions import edit, note, play, session, wrong_runner
from tests.ui.test_browser import button, link


def test_a_double_click_decides_once_and_a_rejection_is_undone(team, store, page, address):
    for name in ("days", "tags"):
        note(team, name, f"Deploy by {name}")
    store.refresh()
    for memory in store.memories:
        store.proposals.add(Proposal(kind="stale", summary=memory.name, steps=[retiring(memory)]))
    page.goto(address)
    link(page, "Review 2").click()
    button(page, "Reject").first.hover()
    for clicks, left in ((1, 1), (2, 1)):  # slowly enough for the next card to have moved up
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(button(page, "Reject")).to_have_count(left)
    button(page, "Undo run 1").click()
    expect(button(page, "Reject")).to_have_count(2)
    assert [run.cause for run in store.changes.runs(5)] == ["undo 1", "rejected proposal 1"]


def test_a_summary_is_found_by_topic_and_leads_to_its_session(memory, page, address):
    tasks = ["Round invoice totals", "Number each invoice", "Tidy the header", "Speed up search"]
    play(memory, *(session(edit("a.py"), task=task, name=f"s{n}") for n, task in enumerate(tasks)))
    page.goto(address)
    page.get_by_role("button", name="invoice").click()
    expect(page.get_by_text("2 memories in invoice")).to_be_visible()
    link(page, "Number each invoice").click()
    page.get_by_role("link", name="s1", exact=True).click()
    expect(page.get_by_role("heading", name="s1")).to_be_visible()
    page.get_by_label("Search sessions").fill("HEADER tidy")
    expect(page.locator(".picker strong")).to_have_text(["s2"])


def test_open_views_follow_the_command_line(cli, team, page, address):
    note(team, "tags", "Deploy from tags")
    page.goto(address)
    link(page, "tags").click()
    expect(page.locator(".lead")).to_have_text("Deploy from tags")
    note(team, "tags", "Deploy from signed tags")
    expect(page.locator(".lead")).to_have_text("Deploy from signed tags")
    link(page, "Plots").click()
    expect(page.get_by_text("No sessions in this time")).to_be_visible()
    cli("ingest", input=session())
    expect(page.get_by_role("img", name="Repeated failures by day")).to_be_visible()
    link(page, "Review").click()
    expect(page.get_by_text("Waiting for a model: 1 unread session. None is set")).to_be_visible()
    cli("remember", "Amounts are in cents")
    expect(page.locator(".run", has_text="remember")).to_be_visible()


def test_plots_are_readable_on_a_phone(memory, page, address):
    play(memory, session())
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(address)
    link(page, "Plots").click()
    label = page.locator("svg text").first
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
    assert label.evaluate(size) > 11.5
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_search_is_kept_and_an_edit_is_not_lost_unasked(memory, page, address):
    play(memory, wrong_runner(name="first"))
    memory.remember("I like short replies", type="user")
    page.goto(address)
    page.get_by_label("Search memories").fill("command not found")
    link(page, "pytest-command-not-found").click()
    link(page, "first, event 4").click()
    expect(page.get_by_role("heading", name="first")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Search memories")).to_have_value("command not found")
    page.get_by_label("Search memories").fill("")
    link(page, "short replies").click()
    expect(page.locator(".lead")).to_contain_text("short replies")
    button(page, "Edit").click()
    expect(page.get_by_text("applies in every project")).to_be_visible()
    page.keyboard.type("Very.")
    for answer, boxes in (("dismiss", 1), ("accept", 0)):
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        button(page, "Cancel").click()
        expect(page.locator("textarea")).to_have_count(boxes)


def test_the_page_switches_between_projects(team, page, address, tmp_path):
    note(team, "tags", "Deploy from tags")
    (tmp_path / "blog").mkdir()
    with Oldhand(tmp_path / "blog") as blog:
        blog.remember("Posts are in Markdown")
    page.goto(address)
    expect(link(page, "Deploy from tags")).to_be_visible()
    page.get_by_label("Project").select_option(label="blog")
    expect(link(page, "Posts are in Markdown")).to_be_visible()
    expect(link(page, "Deploy from tags")).to_have_count(0)
    expect(page).to_have_title("blog · oldhand")


@pytest.fixture
def with_a_model(monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OLDHAND_MODEL", "small")
        monkeypatch.setenv("OLDHAND_BASE_URL", server.url)
        yield


def test_with_a_model_its_cues_and_its_backlog_are_shown(
    cli, with_a_model, team, store, page, address
):
    note(team, "pnpm", "Use pnpm, never npm", kind="feedback")
    store.refresh()
    [rule] = store.memories
    foreseen = {"brief": "Only pnpm.", "moments": ("Add a date library",), "when": "commit"}
    exact = {"triggers": Triggers(paths=("package.json",)), "check": Check(command="npm i")}
    with store.run("cues"):
        store.cues.keep(rule.key, Cues(of=rule.wording, **foreseen, **exact))
    cli("ingest", "--no-reflect", input=session()[:1])
    page.goto(address)
    link(page, "pnpm").click()
    for text in ("Only pnpm.", "Add a date library", "Before each commit", "package.json", "npm i"):
        expect(page.locator("article")).to_contain_text(text)
    link(page, "Review").click()
    expect(page.get_by_text("oldhand reflect has small read them")).to_be_visible()
