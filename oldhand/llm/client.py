"""Ask through the coding client that the user is logged in to."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oldhand.harnesses.base import Harness, Question
from oldhand.hook.fallback import sidecar_environment
from oldhand.llm.backend import Allowance, Reply
from oldhand.llm.conversation import Conversation
from oldhand.llm.errors import Unreachable
from oldhand.llm.process import run_watched
from oldhand.llm.prompt import Prompt, most_tokens
from oldhand.text.trim import count_tokens, one_line

_LOGIN_SECONDS = 10


class Client:
    """Not retried: a client retries by itself."""

    def __init__(self, harness: Harness, model: str = "") -> None:
        self._harness, self._model = harness, model

    def is_logged_in(self) -> bool:
        if not self._harness.login_check:
            return False
        try:
            with self._scratch() as scratch:
                command = [self._program(), *self._harness.login_check]
                return run_watched(command, "", scratch, _environment(), _LOGIN_SECONDS).status == 0
        except Unreachable:
            return False

    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        with self._scratch() as scratch:
            instructions = scratch / "instructions.md"
            instructions.write_text(prompt.system, encoding="utf-8")
            question = Question(instructions, self._model, prompt.reply_tokens)
            if not (run := self._harness.headless(question, _environment())):
                raise Unreachable(f"{self._harness.title} cannot serve as the model")
            command, seconds = [self._program(), *run.arguments], allowance.seconds_left()
            environment = {**_environment(), **run.variables}
            with allowance.reserve(
                most_tokens(prompt.text, prompt.reply_tokens) + run.added_tokens
            ) as charge:
                done = run_watched(command, prompt.user, scratch, environment, seconds)
                answer = run.read(done.output)
                failed = bool(answer.error or done.status)
                charge.tokens = answer.tokens or (
                    0 if failed and not answer.text else charge.tokens
                )
        if failed:
            cause = answer.error or done.errors.strip()[-300:] or "no reason given"
            failure = f"`{self._harness.program}` failed (status {done.status})"
            raise Unreachable(f"{failure}: {one_line(cause, 300)}", answer.retry_after)
        written = min(int(count_tokens(answer.text)), charge.tokens)
        return Reply(answer.text, tokens=charge.tokens, written=written)

    def converse(self, conversation: Conversation, allowance: Allowance) -> None:
        return None

    def _program(self) -> str:
        if os.name != "posix":
            raise Unreachable("a client can be the model only on Linux or macOS")
        if not (found := shutil.which(self._harness.program)):
            raise Unreachable(f"`{self._harness.program}` is not on the PATH")
        return str(Path(found).absolute())

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A private folder for one run. What goes wrong with the run becomes `Unreachable`."""
        try:
            with tempfile.TemporaryDirectory(prefix="oldhand-", ignore_cleanup_errors=True) as name:
                yield Path(name)
        except subprocess.TimeoutExpired as error:
            late = f"`{self._harness.program}` gave no answer in {error.timeout:.0f} s"
            raise Unreachable(late) from None
        except OSError as error:
            raise Unreachable(f"cannot run `{self._harness.program}`: {error}") from None


def _environment() -> dict[str, str]:
    """No keys, so a command and the sidecar use the same login. Our hooks heed OLDHAND_ASKING."""
    kept = {k: v for k, v in sidecar_environment("").items() if not k.startswith("OLDHAND_")}
    return {**kept, "OLDHAND_ASKING": "1"}
