import pytest

from evals.faults import forks
from tests.sessions import note


@pytest.fixture
def command(repo):
    """The command line, in a fork of this process."""

    def run(*arguments, status=0, given=None):
        done = forks.command(repo, *arguments, given=given)
        assert done.status == status and "Traceback" not in done.err, done.err
        return done.out + done.err

    forks.warm_up()
    return run


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    note(tmp_path / "outside", "theirs", "Not for this repository")
    return tmp_path / "outside"
