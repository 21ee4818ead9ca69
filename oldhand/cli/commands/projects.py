"""`projects`."""

import os
import shutil
import sys
from datetime import datetime
from pathlib import Path

import typer

from oldhand.cli.output import print_json
from oldhand.cli.projects import take_in_spool
from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.cards import CARD, Card, Checkout, all_cards
from oldhand.store.files.contents import is_contents
from oldhand.store.project import locate
from oldhand.text.counting import count


def list_all(as_json: bool) -> None:
    cards = all_cards(Settings.from_environment().home)
    if as_json:
        print_json(list(map(_fields, cards)))
    else:
        print("\n".join(map(_line, cards)) or "No projects yet.")


def use(directory: Path | None, name: str) -> None:
    settings = Settings.from_environment()
    project = locate(directory or Path(), settings, _named(name, settings))
    print(f"{project.root} now has the memory of {project.state.name}.")
    print("What it had before is not erased: `oldhand projects` lists it.")


def remove(name: str, yes: bool) -> int:
    settings = Settings.from_environment()
    card = _named(name, settings)
    if not (yes or sys.stdin.isatty()):
        raise OldhandError(f"this erases {card.state.name} for good; add --yes to go on")
    if not (yes or typer.confirm(f"{_line(card)}\nErase its memories and sessions for good?")):
        return 1
    if os.name == "posix":
        from oldhand.sidecar import control

        control.stop(SidecarPaths(settings.home))  # it has the files open
    take_in_spool()
    # The card goes last, so that a removal that was cut short can be repeated.
    for part in sorted(card.state.iterdir(), key=lambda part: part.name == CARD):
        if part.is_dir() and not part.is_symlink():
            shutil.rmtree(part)
        else:
            part.unlink(missing_ok=True)
    card.state.rmdir()
    print(f"Removed {card.state.name}. Files in its checkout, and memories about you, stay.")
    return 0


def _named(name: str, settings: Settings) -> Card:
    cards, path = all_cards(settings.home), os.path.realpath(Path(name).expanduser())
    found = [card for card in cards if card.state.name == name] or [
        card for card in cards if path in (each.place for each in card.checkouts)
    ]
    if len(found) != 1:
        names = ", ".join(card.state.name for card in found)
        cause = f"{names} have all been at {path}" if found else f"no project {name!r}"
        raise OldhandError(f"{cause}; give a name that `oldhand projects` lists")
    return found[0]


def _fields(card: Card) -> dict[str, object]:
    return {
        "name": card.state.name,
        "remote": card.remote or None,
        "checkouts": [{"path": c.place, "gone": not c.folder} for c in card.checkouts],
        "memories": _memories(card),
        "last_used": _last_used(card),
        "folder": str(card.state),
    }


def _line(card: Card) -> str:
    places = ", ".join(each.place + _fate(each) for each in card.checkouts)
    memories = count(_memories(card), "memory", "memories")
    return f"{card.state.name}  {places}: {memories}, last used {_last_used(card)}"


def _fate(checkout: Checkout) -> str:
    return " (uses another project)" if checkout.has_left else " (gone)" * (not checkout.folder)


def _memories(card: Card) -> int:
    return sum(not is_contents(file.name) for file in card.state.glob("memory/**/*.md"))


def _last_used(card: Card) -> str:
    files = [card.state / CARD, *card.state.glob("*.sqlite")]
    return datetime.fromtimestamp(max(file.stat().st_mtime for file in files)).date().isoformat()
