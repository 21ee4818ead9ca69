"""`serve` and `stop`."""

import logging
from pathlib import Path

from oldhand.settings import Settings, require_posix
from oldhand.sidecar.paths import SidecarPaths


def serve(directory: Path | None, host: str, port: int | None, starting_lock: int | None) -> None:
    require_posix()
    from oldhand.sidecar import control

    for handler in logging.getLogger("oldhand").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    settings = Settings.from_environment()
    # Before the slow imports, so that all but one of the sidecars started at once end early.
    if control.take_over(SidecarPaths(settings.home), for_hooks=starting_lock is not None):
        from oldhand.sidecar import server

        project = str(directory.resolve()) if directory else ""
        server.serve(settings, server.Options(project, host, port, starting_lock))


def stop() -> None:
    require_posix()
    from oldhand.sidecar import control

    was_running = control.stop(SidecarPaths(Settings.from_environment().home))
    print("Stopped the sidecar." if was_running else "The sidecar was not running.")
