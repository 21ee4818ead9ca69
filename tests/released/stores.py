"""Put a data folder and a checkout that the release wrote where a test can open them.

    released = unpack(tmp_path)  # `released.home` is then the `home` fixture's folder
    with released.open() as memory: ...

`story.py` tells what is in them, and names the memories.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from oldhand import Oldhand
from tests.commands import run_forked
from tests.sessions import git

FIXTURES = Path(__file__).with_name("fixtures")
ROOT, PYTHON = "@ROOT@", "@PYTHON@"


@dataclass(frozen=True)
class Machine:
    """A user's folder, a data folder and a checkout, side by side under `root`."""

    root: Path

    @classmethod
    def new(cls, root):
        machine = cls(root.resolve())
        for folder in (machine.repo, machine.user, machine.root / "bin"):
            folder.mkdir(parents=True, exist_ok=True)
        machine.home.mkdir(mode=0o700, exist_ok=True)
        (machine.root / "bin/git").symlink_to(shutil.which("git"))
        git(machine.repo, "init", "-q")
        git(machine.repo, "commit", "-q", "--allow-empty", "-m", "Start")
        return machine

    @property
    def home(self):
        return self.root / "home"

    @property
    def repo(self):
        return self.root / "shop"

    @property
    def user(self):
        return self.root / "user"

    @property
    def team(self):
        return self.repo / ".oldhand/memory"

    @property
    def state(self):
        """The project's private folder."""
        [card] = self.home.glob("projects/*/project.json")
        return card.parent

    @property
    def rule_folders(self):
        return {
            "user": self.home / "rules",
            "repository": self.repo / ".oldhand/rules",
            "project": self.state / "rules",
        }

    def environment(self, **variables):
        """No coding client of the developer's is within its reach."""
        own = {"HOME": self.user, "PATH": self.root / "bin", "OLDHAND_HOME": self.home}
        kept = {k: v for k, v in os.environ.items() if k in ("PYTHONPATH", "LD_LIBRARY_PATH")}
        return kept | {
            k: str(v) for k, v in (own | {"OLDHAND_EMBEDDINGS": "off"} | variables).items()
        }

    def open(self):
        return Oldhand(self.repo, home=self.home)

    def run(self, *arguments, events=(), status=0, **variables):
        """With a `status` of None, any will do."""
        lines = "".join(json.dumps(event) + "\n" for event in events)
        with mock.patch.dict(os.environ, self.environment(**variables), clear=True):
            done = run_forked(list(map(str, arguments)), lines.encode(), self.repo)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert status in (None, done.returncode) and "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def told(self, request, session="asking"):
        """What a new session is told with this request."""
        events = [{"kind": "session_start"}, {"kind": "task", "text": request}]
        done = self.run("ingest", events=[{"session": session, **event} for event in events])
        return "".join(json.loads(line)["context"] for line in done.stdout.splitlines())

    @contextmanager
    def serving(self, *arguments, **variables):
        """A command that runs until it is ended. Yields what it prints, on either stream."""
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "oldhand", *arguments],
            cwd=self.repo,
            env=self.environment(**variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                yield process.stdout
            finally:
                process.terminate()
                process.communicate(timeout=60)

    def read(self, fixture):
        """A fixture's text, with the paths of this machine."""
        text = (FIXTURES / fixture).read_text("utf-8")
        return text.replace(ROOT, str(self.root)).replace(PYTHON, sys.executable)

    def lay_out(self, fixture, folder):
        """`NAME.sql` becomes the database `NAME`, and `NAME.txt` the file `NAME`."""
        for source in sorted(p for p in (FIXTURES / fixture).rglob("*") if p.is_file()):
            file, text = folder / source.relative_to(FIXTURES / fixture), self.read(source)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if file.suffix == ".sql":
                with closing(sqlite3.connect(file.with_suffix(""))) as database:
                    database.executescript(text)
            else:
                file.with_name(file.name.removesuffix(".txt")).write_text(text, "utf-8")


def unpack(root, *, rules=False):
    """Nothing of today's has opened it yet. With `rules`, every built-in rule is overridden."""
    machine = Machine.new(root)
    machine.lay_out("home", machine.home)
    machine.lay_out("team", machine.team)
    # The repository is made anew, so its card gets the first commit that the release would see.
    card, first = machine.state / "project.json", git(machine.repo, "rev-parse", "HEAD").strip()
    card.write_text(json.dumps({**json.loads(card.read_text()), "first_commit": first}))
    for origin, folder in machine.rule_folders.items() if rules else ():
        machine.lay_out(f"rules/{origin}", folder)
    return machine
