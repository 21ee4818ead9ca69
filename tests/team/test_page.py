"""The page of a connected project, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.sessions import note, wrong_runner
from tests.ui.conftest import address as address
from tests.ui.conftest import browser as browser
from tests.ui.conftest import page as page
from tests.ui.test_browser import button, link


@pytest.fixture
def connected(cli, stack, token, team, monkeypatch):
    monkeypatch.setenv("OLDHAND_TOKEN", token)
    cli("connect", stack.url)
    note(team, "tags", "Deploy from tags", extra="always: true\n")
    cli("push")
    cli("ingest", input=wrong_runner(name="monday"))
    cli("remember", "--type", "user", "I like short replies")


def test_the_servers_memories_and_the_users_own_are_worked_on(connected, cli, page, address):
    page.goto(address)
    expect(page.get_by_text("4 memories")).to_be_visible()
    for name in ("short replies", "pytest-command-not-found"):
        link(page, name).click()
        expect(page.locator("article")).to_contain_text(name)
        button(page, "Retire").click()
        expect(page.get_by_text("3 memories")).to_be_visible()
        button(page, "Undo").click()
        expect(page.get_by_text("4 memories")).to_be_visible()
    link(page, "Deploy from tags").click()
    expect(page.locator(".lead")).to_have_text("Deploy from tags")
    button(page, "Edit").click()
    box = page.locator("textarea")
    box.fill(box.input_value().replace("name: tags", "name: releases"))
    button(page, "Save").click()
    expect(page.get_by_role("heading", name="releases")).to_be_visible()
    assert "Injected in 1 session" in cli("show", "releases").stdout
    link(page, "Sessions").click()
    page.get_by_label("Search sessions").fill("nothing like it")
    expect(page.get_by_text("No session has these words")).to_be_visible()
    page.get_by_label("Search sessions").fill("rounding")
    link(page, "monday").click()
    expect(page.locator(".injection")).to_contain_text("Deploy from tags")
    link(page, "Review").click()
    expect(page.locator(".run", has_text="edited by hand")).to_be_visible()
