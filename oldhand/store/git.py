"""Ask git about a repository that may be anyone's: nothing that it configures is run."""

import os
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules", "--relative")

_MAX_BYTES = 64_000_000
_SETTINGS = (
    "core.fsmonitor=false",
    "safe.bareRepository=explicit",
    "core.quotePath=false",
    "log.showSignature=false",
    "log.showRoot=true",
    "log.mailmap=false",
    "submodule.recurse=false",
    "diff.orderFile=/dev/null",
    "i18n.logOutputEncoding=UTF-8",
)


@dataclass(frozen=True)
class Answer:
    text: str = ""
    whole: bool = False
    """A part of an answer proves what is in it, but not what is absent."""

    @property
    def fields(self) -> list[str]:
        return self.text.split("\0")[:-1]


def ask(root: Path, *arguments: str, feed: str = "", seconds: float = 20) -> Answer:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    # A partial clone would fetch what it lacks, through a command of the repository's choice.
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    if os.path.lexists(root / ".git"):
        environment["GIT_WORK_TREE"] = str(root.absolute())  # `core.worktree` may name any folder
    if arguments[0] != "check-ignore":  # which takes only literal paths, and refuses the option
        environment["GIT_LITERAL_PATHSPECS"] = "1"
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        process = subprocess.Popen(
            ["git", "--no-pager", *settings, *arguments],
            cwd=root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
    except OSError:
        return Answer()
    feeder = threading.Thread(target=_feed, args=(process, os.fsencode(feed)))
    timer = threading.Timer(seconds, process.kill)
    output = bytearray()
    with process:
        assert process.stdout
        feeder.start()
        timer.start()
        while chunk := process.stdout.read(1 << 16):
            output += chunk
            if len(output) > _MAX_BYTES:
                process.kill()
                break
        process.wait()
        timer.cancel()
        feeder.join()
    no_match = process.returncode == 1 and arguments[0] in ("grep", "check-ignore")
    return Answer(os.fsdecode(bytes(output)), process.returncode == 0 or no_match)


def lines(root: Path, *arguments: str) -> list[str]:
    """None unless the answer is whole."""
    answer = ask(root, *arguments)
    return answer.text.splitlines() if answer.whole else []


def _feed(process: subprocess.Popen[bytes], content: bytes) -> None:
    assert process.stdin
    try:
        with process.stdin:
            while content:
                content = content[process.stdin.write(content) :]
    except BrokenPipeError:
        return
