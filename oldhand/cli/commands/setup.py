"""`setup`."""

import logging
import shlex
import sqlite3
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from oldhand.cli import first_lessons, model
from oldhand.cli.asking import on_terminal
from oldhand.cli.output import print_json
from oldhand.cli.projects import client_environment
from oldhand.errors import OldhandError
from oldhand.harnesses import copilot_convention
from oldhand.harnesses.base import Environment, Harness
from oldhand.harnesses.installer import chat, hooks, lasting, record
from oldhand.harnesses.installer import repository as shared_files
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.registry import HARNESSES
from oldhand.settings import Settings
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.disk import explain
from oldhand.store.project import find_checkout, has_team_memories

_log = logging.getLogger(__name__)


@dataclass
class _Outcome:
    harness: Harness
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user must still do or know."""
    undo: str = ""
    error: str = ""


def run(
    directory: Path | None,
    client: str | None,
    remove: bool,
    repository: bool,
    capture: bool,
    as_json: bool,
    model_name: str | None = None,
    hooks_only: bool = False,
) -> int:
    repository = repository or capture
    settings = Settings.from_environment()
    if mistake := _wrong_call(client, repository) or _wrong_model(settings, model_name, remove):
        _log.error("%s", mistake)
        return 2
    if not remove:
        lasting.require_lasting_python()
    environment = client_environment()
    root = _checkout(directory or Path()) if repository else None
    harnesses = [HARNESSES[client]] if client else _choose(remove, settings.home, environment)

    outcomes = [_Outcome(harness) for harness in harnesses]
    for outcome in outcomes:
        try:
            if remove:
                _remove(outcome, settings.home, environment, root)
            else:
                _install(outcome, settings.home, environment, root, capture, hooks_only)
        except OldhandError as error:
            outcome.error = str(error)
        if not as_json:
            _print(outcome)
        if outcome.error:
            _log.error("%s", outcome.error)
    if as_json:
        print_json([_fields(outcome) for outcome in outcomes])
    if model_name:
        model.choose(settings, model_name)

    if not outcomes and remove:
        _log.info("no client has oldhand's hooks, so there is nothing to remove")
    elif not outcomes:
        _log.error("found no coding client; name yours: oldhand setup %s", "|".join(HARNESSES))
        return 1
    if remove:
        _after_removal(settings, environment, as_json)
    else:
        _ready_first_prompt(directory or Path(), settings)
    if not remove and (done := [outcome for outcome in outcomes if outcome.changes]):
        _fetch_model(settings)
        _retire_other_sidecar(settings)
        may_ask = not (as_json or model_name)
        if may_ask:
            model.offer(settings, harnesses)
        has_read = may_ask and on_terminal() and _offer_the_past(directory or Path())
        if not as_json:
            _print_next_steps(done, has_read=has_read)
    return 1 if any(outcome.error for outcome in outcomes) else 0


def _wrong_call(client: str | None, repository: bool) -> str:
    if client is not None and client not in HARNESSES:
        return f"unknown client {client!r}; choose from {', '.join(HARNESSES)}"
    if repository and client not in copilot_convention.CLIENTS:
        return f"--repository and --capture are for {' or '.join(copilot_convention.CLIENTS)}"
    return ""


def _wrong_model(settings: Settings, name: str | None, remove: bool) -> str:
    if name is None:
        return ""
    return "--model does not go with --remove" if remove else model.wrong_name(settings, name)


def _checkout(directory: Path) -> Path:
    root, git_folder = find_checkout(directory)
    if root == git_folder:
        raise OldhandError(f"{root} is not in a git repository; run this in one, or pass -C DIR")
    return root


def _choose(remove: bool, home: Path, environment: Environment) -> list[Harness]:
    if not remove:
        return hooks.found(environment)
    return [
        harness for harness in HARNESSES.values() if _may_have_hooks(harness, home, environment)
    ]


def _may_have_hooks(harness: Harness, home: Path, environment: Environment) -> bool:
    try:
        return hooks.state(harness, home, environment) != "absent"
    except OldhandError:
        return True  # The attempt to remove them reports the cause.


def _install(
    outcome: _Outcome,
    home: Path,
    environment: Environment,
    root: Path | None,
    capture: bool,
    hooks_only: bool,
) -> None:
    harness = outcome.harness
    with record.opened(home) as kept:
        outcome.changes.append(hooks.install(harness, home, environment, kept))
        outcome.changes += (chat.remove if hooks_only else chat.install)(
            harness, home, environment, kept
        )
        outcome.notes += [f"Still to do: {line}" for line in harness.hook_problems(environment)]
        if harness.after_setup and not outcome.notes and outcome.changes[0].action != "unchanged":
            outcome.notes.append(harness.after_setup)
        if root:
            outcome.changes += shared_files.install(root, capture, kept)
            outcome.notes.append("Commit the files in the repository to give them to your team.")
    flag = " --repository" if root else ""
    outcome.undo = f"oldhand setup {harness.name} --remove{flag}"


def _remove(outcome: _Outcome, home: Path, environment: Environment, root: Path | None) -> None:
    with record.opened(home) as kept:
        from_chat = chat.remove(outcome.harness, home, environment, kept)  # it came last
        outcome.changes += [hooks.remove(outcome.harness, home, environment, kept), *from_chat]
        if root:
            outcome.changes += shared_files.remove(root, kept)


def _print(outcome: _Outcome) -> None:
    if outcome.changes:
        print(outcome.harness.title)
    for change in outcome.changes:
        print(f"  {change.action} {change.file}{': ' if change.detail else ''}{change.detail}")
    sys.stdout.flush()


def _offer_the_past(directory: Path) -> bool:
    """The hooks are in place, whatever is wrong with this one project."""
    try:
        return first_lessons.offer(directory)
    except (OldhandError, OSError, sqlite3.Error) as error:
        _log.warning("could not learn from earlier sessions: %s", explain(error))
        return False


def _print_next_steps(done: list[_Outcome], *, has_read: bool) -> None:
    print("\nNext:")
    for outcome in done:
        title = outcome.harness.title
        for note in outcome.notes:
            print(f"  {note}" if title in note else f"  {title}: {note}")
    print("  Work as usual. oldhand learns from each session, and tells the next.")
    if not has_read:
        print("  To learn from a project's earlier sessions, run there: oldhand backfill")
    print("  To correct or forget a note, say so in the chat, or use /oldhand there.")
    print("  To see what it knows: oldhand list, or oldhand ui")
    print("  To check that it works: oldhand doctor")
    print(f"  To undo: {(len(done) == 1 and done[0].undo) or 'oldhand setup --remove'}")


def _after_removal(settings: Settings, environment: Environment, as_json: bool) -> None:
    """With the last client, end the background work too, and say what stays."""
    from oldhand.sidecar import control

    if _choose(True, settings.home, environment) or not settings.home.is_dir():
        return
    paths = SidecarPaths(settings.home)
    control.wait_for_start(paths)
    if (status := control.ping(paths)) and status["for_hooks"]:
        control.stop(paths)
    if as_json:
        return
    print("\nRestart any client that is open: it may keep its hooks until then.")
    with record.opened(settings.home) as kept:
        checkouts = shared_files.checkouts(kept)
    for root in checkouts:
        command = f"oldhand -C {shlex.quote(str(root))} setup {copilot_convention.CLIENTS[0]}"
        print(f"The team's Copilot files stay. To delete them: {command} --remove --repository")
    print(f"Your memories, recorded sessions and settings stay in {settings.home}")
    print("To erase them, delete that folder. `oldhand forget NAME` erases one memory.")


def _fields(outcome: _Outcome) -> dict[str, object]:
    return {
        "client": outcome.harness.name,
        "changes": [{**vars(change), "file": str(change.file)} for change in outcome.changes],
        "notes": outcome.notes + ([f"To undo: {outcome.undo}"] if outcome.undo else []),
        "error": outcome.error or None,
    }


def _retire_other_sidecar(settings: Settings) -> None:
    """The hooks now belong to this install."""
    from oldhand.sidecar import control

    status = control.ping(SidecarPaths(settings.home))
    if status and status["for_hooks"] and status["python"] != sys.executable:
        control.stop(SidecarPaths(settings.home))


def _ready_first_prompt(directory: Path, settings: Settings) -> None:
    """A CI job sets up in a fresh checkout, and has one prompt, which finds no sidecar."""
    from oldhand.service import Service

    with suppress(OldhandError, OSError, sqlite3.Error):  # `doctor` reports a project's troubles
        if has_team_memories(find_checkout(directory)[0], settings):
            Service(directory, settings).close()  # which writes the ready notes


def _fetch_model(settings: Settings) -> None:
    """Now, so that the first session does not wait for it."""
    from oldhand.store.index.embeddings import load_embedder

    try:
        load_embedder(settings.embeddings)
    except OldhandError as error:
        _log.warning("%s", error)
