"""Write the fixtures anew with the release's own code: `python -m tests.released.regenerate`.

It needs the commit in this clone, and Postgres.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "1c03e94"
CHECKOUT = Path(__file__).parents[2]

# The writer shares its helpers with the tests, so they import today's names.
_NAMES_IN_THE_RELEASE = {
    "oldhand.engine.operations": "oldhand.operations",
    "oldhand.engine.registry": "oldhand.team.wire",
    "oldhand.team.server": "oldhand.fleet",
    "oldhand.team.server.postgres": "oldhand.fleet.postgres",
    "oldhand.team.server.stack": "oldhand.fleet.stack",
}


def in_the_release(code):
    """Run `code` with `writer` imported against the release's package. Returns the exit status."""
    with tempfile.TemporaryDirectory() as release:
        git = ["git", "archive", RELEASE, "oldhand"]
        archive = subprocess.run(git, cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "x", "-C", release], input=archive, check=True)
        variables = {k: v for k, v in os.environ.items() if not k.startswith("OLDHAND_")}
        variables["PYTHONPATH"] = os.pathsep.join([release, str(CHECKOUT)])
        # Under `-m`, every forked command would import the writer again.
        start = "from tests.released.regenerate import import_writer; writer = import_writer()"
        command = [sys.executable, "-P", "-c", f"{start}\n{code}"]
        return subprocess.run(command, env=variables).returncode


def import_writer():
    for today, then in _NAMES_IN_THE_RELEASE.items():
        sys.modules[today] = importlib.import_module(then)
    return importlib.import_module("tests.released.writer")


if __name__ == "__main__":
    sys.exit(in_the_release("writer.main()"))
