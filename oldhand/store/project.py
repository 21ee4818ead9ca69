"""Which project a folder belongs to, and where its memories are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.store import git, identity
from oldhand.store.cards import CARD, Card, all_cards
from oldhand.store.disk import is_folder, make_private_folder
from oldhand.store.files.folders import stamp_of

_SHARING_MARK = "share-by-default"
_TEAM_FOLDERS = (".oldhand/memory", ".github/memory")


@dataclass(frozen=True)
class Project:
    root: Path
    """The checkout."""
    state: Path
    """Private to this user: journal, index and learned memories."""
    user_folder: Path
    team_folders: tuple[Path, ...]
    label: str = ""
    """Empty for the project's first checkout. Each clone has its own."""

    @property
    def stamp(self) -> str:
        """Changes whenever the checkout may have become another project's."""
        return f"{stamp_of(f'{self.root}/.git/config')} {stamp_of(f'{self.state}/{CARD}')}"

    @property
    def private_folder(self) -> Path:
        return self.state / "memory"

    @property
    def folders(self) -> tuple[Path, ...]:
        return (*self.team_folders, self.private_folder, self.user_folder)

    @property
    def sharing_folder(self) -> Path:
        return next((f for f in self.team_folders if f.is_dir()), self.team_folders[0])

    @property
    def connection_file(self) -> Path:
        """Each clone connects by itself."""
        return self.connection_file_of(self.label)

    def connection_file_of(self, label: str) -> Path:
        return self.state / (f"server-{label}.json" if label else "server.json")

    @property
    def is_connected(self) -> bool:
        return self.connection_file.exists()

    @property
    def shares_by_default(self) -> bool:
        return (self.state / _SHARING_MARK).exists()

    def set_shares_by_default(self, wanted: bool) -> None:
        if wanted:
            (self.state / _SHARING_MARK).touch()
        else:
            (self.state / _SHARING_MARK).unlink(missing_ok=True)

    @property
    def rule_folders(self) -> dict[Literal["user", "repository", "project"], Path]:
        """Each outranks those before it."""
        shared = self.root / ".oldhand" / "rules"
        folders: dict[Literal["user", "repository", "project"], Path] = {
            "user": self.user_folder.parent / "rules",
            "repository": shared,
            "project": self.state / "rules",
        }
        if not _stays_inside(shared, self.root):
            del folders["repository"]
        return folders

    def is_teams(self, file: Path | None) -> bool:
        return bool(file) and str(file).startswith(tuple(f"{f}/" for f in self.team_folders))

    def folder_of(self, file: Path) -> Path:
        return next(folder for folder in self.folders if file.is_relative_to(folder))


def locate(directory: Path, settings: Settings, wanted: Card | None = None) -> Project:
    """Subfolders, worktrees and clones of a repository are one project; so is any other folder."""
    root, anchor = find_checkout(directory)
    make_private_folder(settings.home)
    make_private_folder(settings.home / "projects")
    make_private_folder(settings.home / "user")
    with FileLock(settings.home / "projects" / ".lock"):
        state, label = identity.identify(settings.home / "projects", root, anchor, wanted)
    named = [(root / settings.team_folder).resolve()] if settings.team_folder else []
    team_folders = tuple(dict.fromkeys([*named, *_usual_folders(root)]))
    if not team_folders:
        raise OldhandError(f"the memory folders in {root} are links to somewhere outside it")
    return Project(root, state, settings.home / "user", team_folders, label)


def find_checkout(directory: Path) -> tuple[Path, Path]:
    """The top of the checkout, and the git folder that all its worktrees share."""
    if not directory.is_dir():
        raise OldhandError(f"{directory} is not a folder")
    # Git's own search would believe a config file in any subfolder that looks like a repository.
    here = directory.resolve()
    top = next((up for up in (here, *here.parents) if os.path.lexists(up / ".git")), None)
    found = git.lines(top, "rev-parse", "--git-common-dir") if top else []
    return (top, (top / found[0]).resolve()) if top and len(found) == 1 else (here, here)


def has_team_memories(root: Path, settings: Settings) -> bool:
    return any((root / f).is_dir() for f in (*_TEAM_FOLDERS, settings.team_folder) if f)


def every_project(home: Path) -> list[Project]:
    """Each checkout's. One whose checkout is gone has a root that does not exist."""
    found = []
    for card in all_cards(home):
        there = {each.label: folder for each in card.checkouts if (folder := each.folder)}
        for label, root in (there or {"": card.state / "gone"}).items():
            found.append(Project(root, card.state, home / "user", _usual_folders(root), label))
    return found


def folder_named(path: str, home: Path) -> Path | None:
    """For a folder in a worktree that has been removed, the main checkout."""
    if is_folder(path):
        return Path(path)
    return _main_checkout_of(Path(path), home) if path.startswith("/") else None


def tracked_files(root: Path) -> list[str]:
    return git.lines(root, "ls-files")


def _main_checkout_of(gone: Path, home: Path) -> Path | None:
    for checkout in (each for card in all_cards(home) for each in card.checkouts):
        if any(map(gone.is_relative_to, checkout.worktrees)):
            return checkout.folder
    return None


def _usual_folders(root: Path) -> tuple[Path, ...]:
    """A cloned repository must not lead us out of itself through a link."""
    return tuple(root / f for f in _TEAM_FOLDERS if _stays_inside(root / f, root))


def _stays_inside(folder: Path, root: Path) -> bool:
    real = Path(os.path.realpath(folder))  # unlike `resolve`, it takes a loop of links
    return real.is_relative_to(root) and not real.is_relative_to(root / ".git")
