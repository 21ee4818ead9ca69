"""`doctor`."""

import logging
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from oldhand.audit import leaks
from oldhand.cli.output import print_json
from oldhand.cli.projects import client_environment, opened
from oldhand.cli.waiting import notice
from oldhand.engine.screening import is_off
from oldhand.engine.stats.waiting import waiting
from oldhand.errors import OldhandError
from oldhand.harnesses.installer import hooks
from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.spend import Spend
from oldhand.settings import Settings, require_posix
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.disk import explain
from oldhand.store.index.embeddings import load_embedder
from oldhand.store.journal import repair
from oldhand.store.journal.events import MAX_ATTEMPTS
from oldhand.text.counting import count

_SPOOL_SECONDS = _MODEL_SECONDS = 10


@dataclass(frozen=True)
class Finding:
    part: str
    detail: str
    mend: str = ""
    """Empty if all is well."""


def run(directory: Path | None, as_json: bool) -> int:
    require_posix()
    logging.getLogger("oldhand").setLevel(logging.ERROR)  # the findings say the same
    settings = Settings.from_environment()
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "hooks": lambda: _clients(settings),
        "sidecar": lambda: _sidecar(SidecarPaths(settings.home)),
        "search": lambda: _search(settings),
        "judge": lambda: _model(settings),
        "project": lambda: _project(directory),
        "server": lambda: _server(directory),
    }
    findings: list[Finding] = []
    for part, check in checks.items():
        try:
            findings.extend(check())
        except (OldhandError, OSError, sqlite3.Error) as error:
            findings.append(Finding(part, explain(error), "Mend that, and run this again."))
    if as_json:
        print_json([{**asdict(finding), "ok": not finding.mend} for finding in findings])
    for finding in () if as_json else findings:
        print(f"{'PROBLEM' if finding.mend else 'ok':<8}{finding.part}: {finding.detail}")
        print(f"{'':<8}{finding.mend}\n" if finding.mend else "", end="")
    return 1 if any(finding.mend for finding in findings) else 0


def _clients(settings: Settings) -> Iterator[Finding]:
    from oldhand.hook import install

    environment, hooked = client_environment(), False
    present = hooks.found(environment)
    for harness in HARNESSES.values():
        setup = f"Run `oldhand setup {harness.name}`."
        try:
            state = hooks.state(harness, settings.home, environment)
        except OldhandError as error:
            yield Finding(harness.title, str(error), "Mend the file; the client may ignore it.")
            continue
        hooked |= state != "absent"
        if state == "absent":
            if harness in present:
                yield Finding(harness.title, f"no hooks; to add them: oldhand setup {harness.name}")
        elif state == "outdated" or not install.is_current(settings.home):
            yield Finding(harness.title, "its hooks are incomplete or of another install", setup)
        elif problems := harness.hook_problems(environment):
            for problem in problems:
                yield Finding(harness.title, "its hooks will not run", problem)
        else:
            yield Finding(harness.title, "hooks installed")
    if not hooked:
        yield Finding("hooks", "no client has oldhand's hooks", "Run `oldhand setup`.")


def _sidecar(paths: SidecarPaths) -> Iterator[Finding]:
    """Fire a hook as a client would. A sidecar that only this started is stopped again."""
    from oldhand.hook import install
    from oldhand.sidecar import control

    if is_off(paths.home, Path.cwd()):
        yield Finding(
            "privacy", "paused, or ignored here", "See `oldhand resume` and `oldhand ignore`."
        )
        return
    was_running = control.is_held(paths.lock)
    client = next(iter(HARNESSES))
    installed = ["sh", "-c", install.command(paths.home, client)]
    direct = [sys.executable, "-m", "oldhand", "hook", client]
    subprocess.run(
        installed if install.is_current(paths.home) else direct, input=b"{}", check=False
    )
    control.wait_for_start(paths)
    status = control.ping(paths, timeout=5)
    deadline = time.monotonic() + _SPOOL_SECONDS
    while status and paths.spooled() and time.monotonic() < deadline:
        time.sleep(0.1)
    if status is None:
        yield Finding("sidecar", f"a hook did not start it: {_last_words(paths)}", _see(paths))
    elif (status["python"], status["version"]) != (sys.executable, version("oldhand")):
        other = f"version {status['version']} of {status['python']} answers the hooks"
        yield Finding("sidecar", other, "Run `oldhand setup`, then `oldhand stop`.")
    elif spooled := len(paths.spooled()):
        detail = f"cannot record {count(spooled, 'hook call')}: {_last_words(paths)}"
        yield Finding("sidecar", detail, f"They wait in {paths.spool}. {_see(paths)}")
    else:
        yield Finding("sidecar", "running" if was_running else "a hook starts it")
    if not was_running:
        control.stop(paths)
    if paths.home.stat().st_mode & 0o077 and paths.run.stat().st_mode & 0o077:
        yield Finding("privacy", "other users can reach it", f"Run `chmod 700 {paths.home}`.")


def _search(settings: Settings) -> Iterator[Finding]:
    if load_embedder(settings.embeddings):
        if _sidecar_lacks_the_model(SidecarPaths(settings.home)):
            detail = "the running sidecar has no embedding model, and searches by words only"
            yield Finding("search", detail, "Run `oldhand stop`; the next hook starts a new one.")
        else:
            yield Finding("search", "by words and meaning")
    elif settings.embeddings.lower() == "off":
        yield Finding("search", "by words only, as OLDHAND_EMBEDDINGS asks")
    else:
        mend = "Go online once, or set OLDHAND_EMBEDDINGS to the model's folder or to `off`."
        yield Finding("search", "the embedding model cannot be fetched", mend)


def _sidecar_lacks_the_model(paths: SidecarPaths) -> bool:
    """Asking makes it look for the model again."""
    from oldhand.sidecar import control

    deadline = time.monotonic() + _MODEL_SECONDS
    while (status := control.ping(paths, timeout=5)) and not status.get("has_embeddings", True):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.2)
    return False


def _model(settings: Settings) -> Iterator[Finding]:
    if settings.model is None:
        yield Finding("judge", "local; no model is used")
        return
    spend = Spend(settings.home)
    used = f"{spend.today():,} of {settings.model.daily_tokens:,} tokens used today"
    if failure := spend.last_error():
        yield Finding(
            "judge", f"{failure.cause}; {used}", "Until that is mended, the local judge answers."
        )
    else:
        yield Finding("judge", f"{settings.model.name}, {used}")


def _project(directory: Path | None) -> Iterator[Finding]:
    with opened(directory) as service:
        store = service.store
        for file in filter(repair.is_damaged, (store.project.state / n for n in repair.DATABASES)):
            yield Finding("project", f"{file} is damaged", "Run `oldhand repair`.")
        seen = store.journal.last_live_event()
        last = f"last event {datetime.fromtimestamp(seen):%Y-%m-%d %H:%M}" if seen else "no events"
        memories = count(len(store.memories), "memory", "memories")
        yield Finding("project", f"{store.project.root}: {memories}, {last}")
        if not os.access(store.project.state, os.W_OK):
            yield Finding("project", f"cannot write to {store.project.state}", "Make it writable.")
        for problem in store.index.problems:
            yield Finding("memory file", str(problem), "Mend or delete it; it is skipped.")
        for leak in leaks.leaks(store):
            yield Finding("memory file", leak.detail, leaks.ADVICE)
        for broken in service.engine.rules.problems:
            yield Finding("rule file", broken, "Mend or delete it; it is ignored.")
        for outdated in service.engine.rules.warnings:
            yield Finding("rule file", f"{outdated}; the rest of it is in force")
        # A connected project learns on its server, of which `stats` tells.
        if not service.link and (lines := notice(waiting(service.engine))):
            yield Finding("learning", " ".join(lines))
        for session in store.journal.unread(by_model=service.settings.model is not None):
            if session.problem or session.attempts >= MAX_ATTEMPTS:
                cause = session.problem or "the process died while reading it"
                tries = count(session.attempts, "time")
                detail = f"session {session.name} failed {tries}: {cause}"
                yield Finding("reflection", detail, "`oldhand reflect` tries again.")


def _server(directory: Path | None) -> Iterator[Finding]:
    with suppress(OldhandError, OSError, sqlite3.Error), opened(directory) as service:
        if not (link := service.link):
            return
        try:
            link.relay.flush()
            progress, connection = link.client.progress(), link.client.connection
        except OldhandError as error:
            unsent = count(link.unsent_events(), "event waits", "events wait")
            yield Finding(
                "server", str(error), f"{unsent} here. A new token needs `oldhand connect`."
            )
            return
        access = "reads and writes" if progress.can_write else "reads"
        yield Finding("server", f"this machine {access} {connection.project} at {connection.url}")
        if not progress.workers:
            yield Finding(
                "server", "it has no worker, and learns nothing", "Start `oldhand worker`."
            )


def _last_words(paths: SidecarPaths) -> str:
    lines = paths.log.read_text(errors="replace").splitlines() if paths.log.is_file() else []
    return lines[-1] if lines else "it left no message"


def _see(paths: SidecarPaths) -> str:
    return f"See {paths.log}, or run `oldhand serve` to watch it."
