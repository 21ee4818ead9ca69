import subprocess

import pytest

from tests.released.regenerate import CHECKOUT, RELEASE, in_the_release

# The protocol needs every module that has moved, and a command needs the fork server.
TRIAL = """
import pathlib, tempfile
from tests.commands import run_forked

assert not pathlib.Path(writer.oldhand.__file__).is_relative_to(writer.CHECKOUT)
promised = (writer.FIXTURES / "promises/protocol.txt").read_text().splitlines()
assert set(writer.probes.protocol(only_required=True)) == set(promised)
assert run_forked(["--version"], b"", tempfile.gettempdir()).returncode == 0
"""


@pytest.mark.only_with_all
def test_the_writer_still_runs_on_the_releases_code():
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=CHECKOUT).returncode:
        pytest.skip(f"this clone lacks the commit {RELEASE}")
    assert in_the_release(TRIAL) == 0
