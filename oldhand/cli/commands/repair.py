"""`repair`."""

import os
from pathlib import Path

from filelock import FileLock

from oldhand.settings import Settings
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.journal import repair
from oldhand.store.project import locate
from oldhand.text.counting import count


def run(directory: Path | None) -> None:
    settings = Settings.from_environment()
    state = locate(directory or Path(), settings).state
    damaged = [name for name in repair.DATABASES if repair.is_damaged(state / name)]
    if not damaged:
        print("The journal and the evidence are sound.")
        return
    if os.name == "posix":
        from oldhand.sidecar import control

        control.stop(SidecarPaths(settings.home))  # it would go on writing to the old file
    with FileLock(state / "write.lock"):
        for name in damaged:
            saved, aside = repair.salvage(state / name, repair.DATABASES[name])
            print(f"Rebuilt {name} with the {count(saved, 'record')} that could be read.")
            print(f"The damaged file is now {aside}; delete it when you like.")
    print("The memory files were not touched.")
