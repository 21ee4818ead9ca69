"""Record event streams by really running the sessions scripted in scenarios/*.toml.

A scenario has a `style`, the project's `files` and its `sessions`. A session has a `task` and a
`script`; it may add `files`, plant a `bug` ("PATH :: right :: wrong") and be `flaky` (each command
is repeated, unrecorded, until it ends as scripted). A script has one step a line; lines indented
by two spaces continue a step:

    $ COMMAND                 must exit 0
    ! COMMAND                 must fail
    > TEXT                    the agent says something
    = TEXT                    the agent's closing words
    read PATH                 paths are relative to the project's root
    search PATTERN
    edit PATH :: OLD :: NEW
    append PATH               the text follows, indented
    fix [TEXT]                undo the planted bug, or put TEXT in its place

Styles: `shell` does everything in a fresh shell; `tools` has read, edit and search tools and keeps
its working directory; `patch` wraps commands in `bash -lc`, edits by patch and gives no exit code.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
NEUTRAL_HOME = "/home/dev"
FLAKY_TRIES = 40


class ScenarioError(Exception):
    """What happened is not what the scenario says."""


def environment(home: Path) -> dict[str, str]:
    """Leaves out the caller's settings, and keeps every toolchain off the network."""
    return {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_NET_OFFLINE": "true",
        "GOPATH": str(home / ".go"),
        "GOPROXY": "off",
        "GRADLE_USER_HOME": str(home / ".gradle"),
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }


def run(script: str, cwd: Path, home: Path) -> tuple[int, str]:
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=cwd,
        env=environment(home),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=180,
    )
    return done.returncode, done.stdout


def replace_once(text: str, old: str, new: str) -> str:
    if text.count(old) != 1:
        raise ScenarioError(f"{old!r} occurs {text.count(old)} times")
    return text.replace(old, new)


class Session:
    """One scripted agent in one fresh checkout."""

    def __init__(self, name: str, style: str, root: Path, spec: dict[str, Any]) -> None:
        self.name, self.style, self.spec = name, style, spec
        self.root = self.cwd = root
        self.home = root.parent
        self.bug_path, self.right, self.wrong = spec.get("bug", " ::  :: ").split(" :: ")
        self.events: list[dict[str, Any]] = []

    def check_out(self, files: dict[str, str]) -> None:
        for name, text in (files | self.spec.get("files", {})).items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            planted = replace_once(text, self.right, self.wrong) if name == self.bug_path else text
            path.write_text(planted)
            if text.startswith("#!/"):
                path.chmod(0o755)
        commit = "git -c user.name=Dev -c user.email=dev@example.com commit -qm Import"
        status, output = run(f"git init -qb main && git add -A && {commit}", self.root, self.home)
        if status:
            raise ScenarioError(output)

    def play(self) -> None:
        self.emit("session_start")
        self.emit("task", text=self.spec["task"])
        for step in re.split(r"\n(?! {2})", self.spec["script"].strip()):
            verb, _, rest = step.replace("\n  ", "\n").partition(" ")
            match verb:
                case "$" | "!":
                    self.shell(rest, succeeds=verb == "$")
                case ">" | "=":
                    self.emit("message" if verb == ">" else "task_done", text=rest)
                case "read":
                    self.read(rest)
                case "search":
                    self.search(rest)
                case "edit":
                    self.edit(*rest.split(" :: "))
                case "append":
                    self.append(*rest.split("\n", 1))
                case "fix":
                    self.edit(self.bug_path, self.wrong, rest or self.right)
                    self.wrong = rest
                case _:
                    raise ScenarioError(f"unknown step {step!r}")
        self.emit("session_end")

    def emit(self, kind: str, **fields: object) -> None:
        where = {"cwd": str(self.cwd)} if self.style == "tools" else {}
        self.events.append({"session": self.name, "kind": kind, **fields, **where})

    def tool(self, call: dict[str, object], output: str, status: int = 0) -> None:
        has_code = call["tool"] == "shell" and self.style != "patch"
        code = {"exit_code": status} if has_code else {}
        self.emit("tool_call", **call)
        self.emit("tool_failure" if status else "tool_result", **call, output=output, **code)

    def shell(self, command: str, succeeds: bool | None = True) -> None:
        if self.style == "patch":
            command = f"bash -lc {shlex.quote(command)}"
        for _ in range(FLAKY_TRIES if self.spec.get("flaky") else 1):
            status, output = run(f"trap 'pwd > ~/.cwd' EXIT; {command}", self.cwd, self.home)
            if succeeds in (None, status == 0):
                break
        else:
            raise ScenarioError(f"{command} exited {status}:\n{output}")
        self.tool({"tool": "shell", "command": command}, output, status)
        if self.style == "tools":
            self.cwd = Path((self.home / ".cwd").read_text().strip())

    def read(self, name: str) -> None:
        if self.style != "tools":
            viewer = "cat" if self.style == "shell" else "sed -n 1,200p"
            self.shell(f"{viewer} {name}", succeeds=None)
            return
        path = self.root / name
        call: dict[str, object] = {"tool": "read", "files": [str(path)]}
        if path.exists():
            self.tool(call, path.read_text())
        else:
            self.tool(call, "File does not exist.", status=1)

    def search(self, pattern: str) -> None:
        quoted = shlex.quote(pattern)
        if self.style != "tools":
            searcher = "git grep -nE" if self.style == "shell" else "rg -n"
            self.shell(f"{searcher} {quoted}", succeeds=None)
            return
        _, output = run(f"rg -n --sort path {quoted}", self.root, self.home)
        call: dict[str, object] = {"tool": "search", "command": pattern, "files": [str(self.root)]}
        self.tool(call, output or "No matches found")

    def edit(self, name: str, old: str, new: str) -> None:
        text = replace_once((self.root / name).read_text(), old, new)
        if self.style == "shell":
            pattern = re.sub(r"[][\\/.*^$]", r"\\\g<0>", old)
            replacement = re.sub(r"[\\/&]", r"\\\g<0>", new)
            self.shell(f"sed -i {shlex.quote(f's/{pattern}/{replacement}/')} {name}")
        else:
            self.write(name, text)

    def append(self, name: str, text: str) -> None:
        if self.style == "shell":
            self.shell(f"cat >> {name} <<'EOF'\n\n{text}\nEOF")
        else:
            self.write(name, f"{(self.root / name).read_text()}\n{text}\n")

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        diff = difflib.unified_diff(path.read_text().splitlines(), text.splitlines(), n=1)
        hunks = "\n".join("@@" if line.startswith("@@") else line for line in list(diff)[2:])
        path.write_text(text)
        if self.style == "tools":
            self.tool({"tool": "edit", "files": [str(path)]}, f"The file {path} has been updated.")
        else:
            patch = f"*** Begin Patch\n*** Update File: {name}\n{hunks}\n*** End Patch"
            call: dict[str, object] = {"tool": "apply_patch", "command": patch, "files": [name]}
            self.tool(call, f"Success. Updated the following files:\nM {name}\n")


def record(project: str) -> None:
    scenario = tomllib.loads((HERE / "scenarios" / f"{project}.toml").read_text())
    events = []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        root = home / project
        # A login shell resets PATH.
        (home / ".bash_profile").write_text(f"PATH={shlex.quote(os.environ['PATH'])}\n")
        try:
            for number, spec in enumerate(scenario["sessions"], 1):
                session = Session(f"{project}-{number:02}", scenario["style"], root, spec)
                try:
                    session.check_out(scenario["files"])
                    session.play()
                except ScenarioError as error:
                    raise SystemExit(f"{session.name}: {error}") from error
                finally:
                    run(scenario.get("after_session", ""), root, home)
                    root.rename(home / f".{session.name}")
                events += session.events
        finally:
            run(scenario.get("after_all", ""), home, home)
    text = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    text = text.replace(str(home), NEUTRAL_HOME).replace(f"{Path.home()}/", f"{NEUTRAL_HOME}/")
    (HERE / "recorded" / f"{project}.jsonl").write_text(text)
    print(f"{project}: {len(scenario['sessions'])} sessions, {len(events)} events")


def main() -> None:
    known = sorted(path.stem for path in (HERE / "scenarios").glob("*.toml"))
    parser = argparse.ArgumentParser(description="Record the scripted sessions again.")
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(known))
    projects = parser.parse_args().projects or known
    if unknown := set(projects) - set(known):
        parser.error(f"no such project: {', '.join(sorted(unknown))}")
    for project in projects:
        record(project)


if __name__ == "__main__":
    main()
