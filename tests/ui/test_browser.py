"""The page, used in a real browser."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from oldhand.models.event import Event
from oldhand.models.evidence import Recap
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring
from tests.sessions import fail, note, play, run, session, wrong_runner

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script> [link](javascript:alert(3))"


def link(page, name):
    return page.get_by_role("link", name=name)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


def press(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def test_every_view_says_when_it_is_empty(page, address):
    page.goto(address)
    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert "token" not in page.url
    for view, text in [
        ("Sessions", "No sessions yet"),
        ("Review", "Nothing to decide"),
        ("Plots", "No sessions in this time"),
    ]:
        press(page, link(page, view))
        expect(page.get_by_text(text)).to_be_visible()
    page.reload()
    expect(page.get_by_text("No sessions in this time")).to_be_visible()


def test_without_the_token_the_page_says_what_to_do(page, address):
    page.goto(address.partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("Open the whole address")


def test_the_theme_follows_the_system_until_one_is_chosen(page, address):
    page.goto(address)
    light, dark = "rgb(248, 247, 244)", "rgb(22, 25, 27)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Theme").select_option("light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_search_edit_retire_and_undo_by_keyboard(team, page, address):
    note(team, "deploy-days", "Deploy on weekdays")
    file = note(team, "deploy-tags", "Deploy from tags")
    note(team, "money", "Amounts are in cents")
    page.goto(address)
    expect(page.get_by_text("3 memories")).to_be_visible()
    page.keyboard.type("/depl")
    expect(page.get_by_text("2 memories")).to_be_visible()
    tab_to(page, link(page, "deploy-days"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="deploy-tags")).to_be_focused()
    press(page, button(page, "Edit"))
    page.keyboard.type("Sign them.")
    page.keyboard.press("Control+Enter")
    press(page, page.locator("summary", has_text="edited by hand"))
    expect(page.locator("ins")).to_have_text("+Sign them.")
    press(page, button(page, "Retire"))
    expect(button(page, "Undo")).to_be_focused()
    assert not file.exists()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="deploy-tags")).to_be_visible()
    assert file.read_text().endswith("Sign them.")


def test_a_conflict_loses_neither_text(team, page, address):
    file = note(team, "deploy", "Deploy from tags")
    page.goto(address)
    link(page, "deploy").click()
    button(page, "Edit").click()
    page.keyboard.type("Mine.")
    note(team, "deploy", "Deploy from tags", "Theirs.")
    button(page, "Save").click()
    expect(page.locator(".editor pre")).to_contain_text("Theirs.")
    assert "Mine." not in file.read_text()
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        link(page, "Plots").click()
    assert asked.value.message == "Discard your changes?"
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert "Mine." in file.read_text()


def test_topics_narrow_the_list_and_holds_are_explained(team, store, page, address):
    note(team, "keys", "Sign with the release key", extra="topic: deploy/signing\n")
    note(team, "tags", "Deploy from tags", extra="topic: deploy\n")
    note(team, "money", "Amounts are in cents")
    store.refresh()
    store.ledger.hold(store.index.catalog.by_key["project:keys"], "stale", "sign.sh is gone")
    page.goto(address)
    press(page, page.get_by_role("button", name="deploy"))
    press(page, page.get_by_role("button", name="signing"))
    expect(page.get_by_text("1 memory in deploy/signing")).to_be_visible()
    press(page, link(page, "held back"))
    expect(page.get_by_text("Held back: sign.sh is gone")).to_be_visible()


def test_from_a_lesson_to_its_evidence_and_the_plots(memory, page, address):
    heeding = session(run("bin/test tests/test_tax.py", "4 passed"))
    play(memory, wrong_runner(name="first"), wrong_runner(), heeding)
    page.goto(address)
    link(page, "lesson").click()
    expect(page.get_by_text("2 sessions hit the trap; 1 took the advice")).to_be_visible()
    link(page, "first, event 4").click()
    expect(page.locator("li:focus")).to_contain_text("pytest tests/test_cart.py")
    link(page, "Plots").click()
    expect(page.get_by_role("img", name="Repeated failures by day")).to_be_visible()
    press(page, page.get_by_text("Table by day").first)
    expect(page.get_by_role("cell")).to_have_text(["3", "1"])


def test_the_holdout_is_reported(store, page, address):
    for number in range(40):
        name, withheld = f"s{number}", number >= 20
        store.journal.append(Event(session=name, kind="session_end"))
        store.journal.enrol(name, withheld=withheld)
        recap = Recap(events=1, steps=(4 if withheld else 1) + number % 2 * 2)
        store.journal.mark_reflected(name, recap, None)
    page.goto(address)
    link(page, "Plots").click()
    expect(page.get_by_text("Sessions with memory had fewer steps.")).to_be_visible()
    cells = page.get_by_role("row", name="Steps per session").get_by_role("cell")
    expect(cells).to_have_text(["2.00", "5.00", "-3.00", "-3.66 to -2.34"])


def test_the_timeline_is_live_and_shows_the_exact_text(memory, page, address):
    play(memory, wrong_runner())
    start, *rest = wrong_runner(name="now & then/#1")
    memory.observe(start)
    page.goto(address)
    link(page, "Sessions").click()
    link(page, "now & then").click()
    expect(page.locator(".timeline > li")).to_have_count(1)
    told = [found.context for event in rest if (found := memory.observe(event))]
    expect(page.locator(".timeline > li")).to_have_count(1 + len(rest))
    assert page.locator(".injection pre").all_text_contents() == told != []
    expect(page.locator(".injection").first).to_contain_text("Why pytest")
    press(page, page.get_by_text("Attention raised").first)
    expect(page.get_by_text("Attention", exact=True).first).to_be_visible()


def test_a_long_session_is_paged_and_outlives_its_events(store, page, address):
    journal = store.journal
    journal.append(Event(session="long", kind="task", text="Go"))
    store.injections.queue("long", "gone", "it matched", "A note", False)
    store.injections.deliver("long")
    journal.append_past([Event(session="long", kind="message", text="On")] * 19_998)
    journal.append(Event(session="long", kind="message", text=f"{'a ' * 900}middle{' z' * 900}"))
    page.goto(address)
    link(page, "Sessions").click()
    link(page, "long").click()
    expect(page.get_by_text("showing 19,901 to 20,000")).to_be_visible()
    button(page, "Show all").click()
    expect(page.get_by_text("a middle z")).to_be_visible()
    for turn, shown in [
        ("Earlier", "19,801 to 19,900"),
        ("First", "1 to 100"),
        ("Later", "101 to"),
    ]:
        button(page, turn).click()
        expect(page.get_by_text(f"showing {shown}")).to_be_visible()
    page.get_by_label("Only injections").check()
    expect(page.locator(".timeline > li")).to_have_count(1)
    with closing(sqlite3.connect(store.project.state / "journal.sqlite")) as database:
        database.executescript("DELETE FROM events")
    expect(page.get_by_text("no longer keeps the text of 20,000 events")).to_be_visible()
    expect(page.locator(".injection")).to_contain_text("A note")


def test_proposals_are_accepted_rejected_and_undone(team, store, page, address):
    file = note(team, "deploy", "Deploy from tags")
    store.refresh()
    store.proposals.add(
        Proposal(kind="stale", summary="Drop it", steps=[retiring(*store.memories)])
    )
    new = Memory(name="tabs", type="feedback", description="Use tabs", body="Always.")
    steps = [Step(action="create", memory=new)]
    store.proposals.add(Proposal(kind="note", summary="Keep it", steps=steps, state="waiting"))
    page.goto(address)
    link(page, "Review 1").click()
    drop, keep = (page.get_by_role("group", name=name) for name in ("Drop it", "Keep it"))
    expect(drop.locator("del").last).to_have_text("-Deploy from tags")
    expect(keep.locator("ins").last).to_have_text("+Always.")
    press(page, button(keep, "Reject"))
    expect(page.get_by_text("No candidates")).to_be_visible()
    press(page, button(drop, "Accept"))
    expect(page.get_by_text("Nothing to decide")).to_be_visible()
    assert not file.exists()
    press(page, button(page, "Undo run 2"))
    expect(page.get_by_text("undone")).to_be_visible()
    assert file.exists() and store.proposals.get(2).state == "rejected"


def test_markup_stays_text(team, memory, store, page, address):
    note(team, "odd", MARKUP, f"**{MARKUP}** `{MARKUP}`")
    store.refresh()
    store.proposals.add(Proposal(kind="stale", summary=MARKUP, steps=[retiring(*store.memories)]))
    for event in session(fail(MARKUP, MARKUP), task=MARKUP, name=MARKUP):
        memory.observe(event)
    page.goto(address)
    for view in ("Memories", "Sessions", "Review"):
        link(page, view).click()
        expect(link(page, view)).to_have_attribute("aria-current", "page")
        if view != "Review":
            page.locator(".picker a").first.click()
        expect(page.locator("article")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script, a:not([href^='#']))").count() == 0
