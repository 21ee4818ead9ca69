"""Write the fixtures anew with the release's own code: `python -m tests.released.regenerate`.

It needs the commit in this clone, and Postgres.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "1c03e94"
CHECKOUT = Path(__file__).parents[2]


def main():
    with tempfile.TemporaryDirectory() as release:
        git = ["git", "archive", RELEASE, "oldhand"]
        archive = subprocess.run(git, cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "x", "-C", release], input=archive, check=True)
        variables = {k: v for k, v in os.environ.items() if not k.startswith("OLDHAND_")}
        variables["PYTHONPATH"] = os.pathsep.join([release, str(CHECKOUT)])
        # Under `-m`, every forked command would import the writer again.
        writer = [sys.executable, "-P", "-c", "from tests.released.writer import main; main()"]
        sys.exit(subprocess.run(writer, env=variables).returncode)


if __name__ == "__main__":
    main()
