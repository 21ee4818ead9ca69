import shutil
import sys
from pathlib import Path

import pytest

from tests.clients.drivers import DRIVERS
from tests.clients.machine import Machine
from tests.sessions import git

# Never the PATH: a developer's own client must not be run by a test.
PROGRAMS = (Path(__file__).parents[2] / ".clients").resolve() / "node_modules/.bin"

# It lingers, because Qwen Code sometimes loses the output of a command that ends at once.
CHECK = """#!/bin/sh
trap "sleep 0.5" EXIT
if [ -z "$SHOP_REGION" ]; then
    echo "error: environment variable SHOP_REGION is not set" >&2
    exit 1
fi
echo "4 checks passed"
"""


@pytest.fixture(scope="session")
def clients_cache(tmp_path_factory):
    """Shared, because Copilot CLI unpacks 235 MB into it."""
    folder = tmp_path_factory.mktemp("cache")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def machine(tmp_path, clients_cache):
    """Its repository has a trap: `./check` needs a variable."""
    if not shutil.which("node") or not all((PROGRAMS / d.program).exists() for d in DRIVERS):
        pytest.fail(f"needs Node.js and the clients in {PROGRAMS}: run scripts/install-clients")
    machine = Machine(tmp_path, PROGRAMS, clients_cache)
    machine.write("shop/check", CHECK).chmod(0o755)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(machine.repo, *arguments)
    for driver in DRIVERS:
        driver.prepare(machine)
    yield machine
    machine.run(sys.executable, "-m", "oldhand", "stop")
