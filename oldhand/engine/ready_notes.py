"""Keep a project's standing notes ready to print, for a first prompt that finds no sidecar.

`hook/ready.py` reads the file, and says nothing once any path stamped in it has changed. What
changes in the databases, such as a hold, changes in a run of the store, and that removes the file.
"""

import functools
import json
import os
from pathlib import Path

import oldhand
from oldhand.engine.core import Engine
from oldhand.engine.screening import choices, is_off
from oldhand.harnesses.registry import HARNESSES
from oldhand.hook import ready
from oldhand.models.injection import delimit
from oldhand.settings import Settings
from oldhand.store.cards import CARD
from oldhand.store.disk import write_atomically

_SESSIONS_LISTED = 500


def renew(engine: Engine) -> None:
    """Unless the file is up to date, or no hook could use it."""
    store, project, home = engine.store, engine.store.project, engine.settings.home
    has_hooks = (home / "hook").is_dir() or (home / "run").is_dir()
    if not (has_hooks and project.state.is_dir()):
        return
    file = project.state / ready.file_name(str(project.root))
    sessions = list(store.journal.lengths())[-_SESSIONS_LISTED:]
    written = ready.read(str(file))
    if written and set(sessions) <= set(written[1]):
        return
    engine.upgrade(slowly=False)
    store.catch_up()
    with store.run("ready notes", dry=True):  # so no other run comes between reading and writing
        stamps = {str(path): ready.stamp(str(path)) for path in _sources(engine)}
        store.refresh()
        fields = {
            "format": ready.FORMAT,
            "root": str(project.root),
            "variables": [engine.settings.variables.get(name, "") for name in ready.VARIABLES],
            "ignores_folders": bool(choices(home).ignored),
            "replies": _replies(engine, stamps) if _may_tell(engine) else {},
            "stamps": stamps,
        }
        write_atomically(file, "\n".join([json.dumps(fields), *sessions]).encode())


def _sources(engine: Engine) -> list[Path]:
    """Beside the memories' own files."""
    project, home = engine.store.project, engine.settings.home
    rule_folders = project.rule_folders.values()
    return [
        Path(oldhand.__file__),  # an upgrade may hold memories back
        home / "privacy.json",
        home / "settings.toml",
        engine.store.ledger.user_holds.file,
        project.connection_file,
        project.root / ".git" / "config",  # another repository in the same place, or a new remote
        project.state / CARD,
        project.private_folder,
        *project.team_folders,
        project.user_folder / "MEMORY.md",  # the folder itself is touched by every project
        *rule_folders,
        *(file for folder in rule_folders for file in folder.rglob("*")),
    ]


def _may_tell(engine: Engine) -> bool:
    """Only the sidecar can draw a session for the holdout, or ask a team's server."""
    project, settings = engine.store.project, engine.settings
    if settings.holdout or project.is_connected or is_off(settings.home, project.root):
        return False
    return settings == Settings.from_environment(settings.home, settings.variables)


def _replies(engine: Engine, stamps: dict[str, str]) -> dict[str, dict[str, str]]:
    """For each client. Adds the files of the memories in them to `stamps`."""
    from oldhand.agents.recall.opening import opening_notes

    store, environment = engine.store, {"HOME": str(Path.home()), **os.environ}
    notes_beside, replies = opening_notes(store, engine.rules, engine.settings), {}
    for harness in HARNESSES.values():
        loaded = functools.partial(harness.loaded_files, store.project.root, environment)
        # One that holds only until some day, or only on some branch, is left to the sidecar.
        notes = [
            note
            for note in notes_beside(loaded)
            if not (note.memory.until or store.ledger.bindings(note.memory.key))
        ]
        call = harness.read_hook({"session_id": "any"}, harness.prompt_hook, environment)
        if notes and call and call.can_inject:
            printed = harness.reply(call, delimit([note.text for note in notes]), "")
            told = [note.memory.key for note in notes]
            replies[harness.name] = {
                "hook": harness.prompt_hook,
                "printed": json.dumps(printed),
                "told": json.dumps(told),
            }
            stamps |= {str(n.memory.file): store.index.catalog.stamp_of(n.memory) for n in notes}
    return replies
