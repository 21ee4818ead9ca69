"""`ui`."""

import contextlib
import logging
import threading
import webbrowser
from pathlib import Path

from oldhand.cli.projects import take_in_spool
from oldhand.settings import Settings
from oldhand.ui.server import Server

_log = logging.getLogger(__name__)


def run(directory: Path | None, port: int, *, opens_browser: bool) -> None:
    take_in_spool()
    with contextlib.closing(Server(directory or Path(), Settings.from_environment(), port)) as page:
        print(page.address, flush=True)
        _log.info("the address holds the page's key, so keep it to yourself; Ctrl-C ends it")
        if opens_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[page.address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            page.run()
