import os
import shutil
import threading
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from oldhand.engine.core import Engine
from oldhand.settings import Settings
from oldhand.ui.server import Server

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]

expect.set_options(timeout=15_000)


@pytest.fixture
def store(repo):
    with closing(Engine(repo, Settings.from_environment())) as engine:
        yield engine.store


@pytest.fixture
def address(repo):
    with closing(Server(repo, Settings.from_environment(), 0)) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        yield server.address
        server.stop()
        thread.join()


@pytest.fixture
def api(address):
    origin, token = address.split("/#token=")
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=origin, headers=headers, trust_env=False, timeout=30) as client:
        yield client


# Playwright keeps an event loop running, which must be gone before other modules start theirs.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.fail(f"no {' or '.join(BROWSERS)} on the PATH")
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu"], chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def page(browser, address):
    """Any script error, breach of the content policy, or outside request fails the test."""
    origin, faults = address.partition("#")[0], []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        yield page
    assert not faults
