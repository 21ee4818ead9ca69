"""A developer's machine in a scratch folder: its own home, an emptied environment, no network."""

import functools
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SCRIPTED_MODEL = Path(__file__).with_name("scripted_model.py")


@functools.cache
def without_network():
    """A prefix for commands. Without namespaces, the clients are merely aimed at loopback."""
    unshare, ip = (shutil.which(n, path=f"{os.defpath}:/usr/sbin:/sbin") for n in ("unshare", "ip"))
    flags = "-n" if os.geteuid() == 0 else "-rn"
    prefix = [unshare, flags, "sh", "-c", f'{ip} link set lo up && exec "$@"', "sh"]
    works = unshare and ip and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    return prefix if works else []


@dataclass
class Session:
    requests: list[str]
    """What the model was sent, each as JSON text."""
    output: str


class Machine:
    def __init__(self, folder, programs, cache):
        self.programs, self.python = programs, Path(sys.executable)
        self.home = folder / "Zoë O'Neil"
        self.repo, self.data = self.home / "shop", self.home / "oldhand data"
        self.repo.mkdir(parents=True)
        for tool in ("node", "git"):
            (folder / "bin").mkdir(exist_ok=True)
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        (folder / "tmp").mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{folder / 'bin'}:{os.defpath}",
            "TMPDIR": str(folder / "tmp"),
            "XDG_CACHE_HOME": str(cache),
            "USER": "zoe",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "OLDHAND_HOME": str(self.data),
            "OLDHAND_EMBEDDINGS": "off",
        }

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def start(self, command, **pipes):
        command = [*without_network(), *command]
        return subprocess.Popen(command, cwd=self.repo, env=self.environment, text=True, **pipes)

    def run(self, *command, input=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(command, **pipes)
        output, errors = process.communicate(input)
        assert process.returncode == 0, output + errors
        return output

    def oldhand(self, *arguments):
        return self.run(self.python, "-m", "oldhand", *arguments)

    def set_up(self, driver, *flags):
        self.oldhand("setup", driver.name, *flags)
        driver.approve_hooks(self)

    def session(self, driver, prompt, steps, *flags, unused=()):
        command = [str(self.programs / driver.program), *driver.arguments(prompt), *flags]
        job = json.dumps({"command": command, "variables": driver.variables(), "steps": steps})
        done = json.loads(self.run(sys.executable, SCRIPTED_MODEL, input=job))
        assert (done["status"], done["unused"]) == (0, list(unused)), done["output"]
        return Session(done["requests"], done["output"])

    @contextmanager
    def sidecar(self):
        """Our own child, unlike the one that a hook starts, so that a test may signal it."""
        with self.start([self.python, "-m", "oldhand", "serve"]) as process:
            try:
                self._poll((self.data / "run/sidecar.sock").exists)
                yield process
            finally:
                process.kill()

    def lessons(self):
        return json.loads(self.oldhand("list", "--type", "lesson", "--json"))

    def wait_for_lessons(self):
        return self._poll(self.lessons)

    def wait_for(self, kind):
        """Returns the recorded events, once one is of this kind."""

        def ended():
            events = list(map(json.loads, self.oldhand("export", "--events").splitlines()))
            return events if any(event["kind"] == kind for event in events) else None

        return self._poll(ended)

    def _poll(self, look, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := look()):
            assert time.monotonic() < deadline, [f.read_text() for f in self.data.glob("run/*.log")]
            time.sleep(0.5)
        return found
