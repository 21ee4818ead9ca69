"""Which project a folder belongs to, and where its memories are."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.store import git
from oldhand.store.disk import make_private_folder, write_atomically
from oldhand.text.terms import slug

_FORMAT = 1
_SHARING_MARK = "share-by-default"
CONNECTION = "server.json"
_TEAM_FOLDERS = (".oldhand/memory", ".github/memory")


@dataclass(frozen=True)
class Project:
    root: Path
    """The checkout."""
    state: Path
    """Private to this user: journal, index and learned memories."""
    user_folder: Path
    team_folders: tuple[Path, ...]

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
        return self.state / CONNECTION

    @property
    def is_connected(self) -> bool:
        """If so, only the user's own memories are learned here."""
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


def locate(directory: Path, settings: Settings) -> Project:
    """Subfolders and linked worktrees of a repository are one project; so is any other folder."""
    root, anchor = find_checkout(directory)
    make_private_folder(settings.home)
    make_private_folder(settings.home / "projects")
    make_private_folder(settings.home / "user")
    with FileLock(settings.home / "projects" / ".lock"):
        state = _state_folder(settings.home / "projects", root, anchor)
    # A cloned repository must not lead us out of itself through a link.
    usual = [root / f for f in _TEAM_FOLDERS if _stays_inside(root / f, root)]
    named = [(root / settings.team_folder).resolve()] if settings.team_folder else []
    team_folders = tuple(dict.fromkeys([*named, *usual]))
    if not team_folders:
        raise OldhandError(f"the memory folders in {root} are links to somewhere outside it")
    return Project(root, state, settings.home / "user", team_folders)


def find_checkout(directory: Path) -> tuple[Path, Path]:
    """The top of the checkout, and the git folder that all its worktrees share."""
    if not directory.is_dir():
        raise OldhandError(f"{directory} is not a folder")
    # Git's own search would believe a config file in any subfolder that looks like a repository.
    here = directory.resolve()
    top = next((up for up in (here, *here.parents) if os.path.lexists(up / ".git")), None)
    found = _git(top, "rev-parse", "--git-common-dir") if top else []
    return (top, (top / found[0]).resolve()) if top and len(found) == 1 else (here, here)


def has_team_memories(root: Path, settings: Settings) -> bool:
    return any((root / f).is_dir() for f in (*_TEAM_FOLDERS, settings.team_folder) if f)


def is_folder(path: str) -> bool:
    """Whether an event's words are the full path of a folder on this machine."""
    try:
        return Path(path).is_absolute() and Path(path).is_dir()
    except (OSError, ValueError):
        return False


def known_projects(home: Path) -> dict[Path, Path]:
    """Each project's private folder, with a checkout of it that is still there."""
    found = {}
    for path in sorted(home.glob("projects/*/project.json")):
        with contextlib.suppress(OldhandError):
            card = _read_card(path)
            checkouts = (card["root"], card["anchor"].removesuffix("/.git"))
            if checkout := next(filter(is_folder, checkouts), None):
                found[path.parent] = Path(checkout)
    return found


def tracked_files(root: Path) -> list[str]:
    return _git(root, "ls-files")


def _stays_inside(folder: Path, root: Path) -> bool:
    real = Path(os.path.realpath(folder))  # unlike `resolve`, it takes a loop of links
    return real.is_relative_to(root) and not real.is_relative_to(root / ".git")


def _state_folder(projects: Path, root: Path, anchor: Path) -> Path:
    cards = {path.parent: _read_card(path) for path in sorted(projects.glob("*/project.json"))}
    # A folder keeps its memory when `git init` is run in it.
    homes = (str(anchor), str(anchor.parent)) if anchor.name == ".git" else (str(anchor),)
    state = next((s for home in homes for s, card in cards.items() if card["anchor"] == home), None)
    if state and cards[state]["anchor"] == str(anchor) and cards[state]["first_commit"]:
        return state

    commits = _git(root, "rev-list", "--max-parents=0", "HEAD")
    card = {"anchor": str(anchor), "first_commit": "".join(commits[-1:]), "birth": _birth(anchor)}
    card["root"] = str(root)
    state = state or next((s for s, old in cards.items() if _has_moved(old, card)), None)
    if state is None:
        digest = hashlib.sha256(os.fsencode(anchor) + os.urandom(8)).hexdigest()[:10]
        state = projects / f"{slug(root.name)}-{digest}"
        make_private_folder(state)
    if cards.get(state) != card:
        write_atomically(state / "project.json", json.dumps({"format": _FORMAT, **card}).encode())
    return state


def _has_moved(old: dict[str, str], new: dict[str, str]) -> bool:
    same = any(old[mark] and old[mark] == new[mark] for mark in ("first_commit", "birth"))
    return same and not Path(old["anchor"]).exists()


def _birth(git_folder: Path) -> str:
    """Tells a renamed repository before its first commit: git writes this file only once."""
    try:
        status = (git_folder / "description").stat()
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def _read_card(path: Path) -> dict[str, str]:
    try:
        card = json.loads(path.read_bytes())
        return {field: str(card[field]) for field in ("anchor", "first_commit", "birth", "root")}
    except (ValueError, KeyError, TypeError) as error:
        raise OldhandError(f"{path} is damaged ({error}); restore it, or delete it") from None


def _git(directory: Path, *arguments: str) -> list[str]:
    answer = git.ask(directory, *arguments)
    return answer.text.splitlines() if answer.whole else []
