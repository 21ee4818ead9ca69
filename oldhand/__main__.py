"""The `oldhand` command. A hook is answered here, before the command line's library is loaded."""

import os
import sys


def main() -> None:
    arguments, project = sys.argv[1:], ""
    if "-C" in arguments[:-1]:
        at = arguments.index("-C")
        project, arguments = arguments[at + 1], arguments[:at] + arguments[at + 2 :]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        _hook(arguments[1:], project)
    else:
        from oldhand.cli import app

        app.main()


def _hook(arguments: list[str], project: str) -> None:
    """Never fails: to a client, a hook's exit status can mean "block the prompt"."""
    try:
        from oldhand.settings import find_home, require_posix

        require_posix()
        from oldhand.hook.forward import forward

        if not arguments:
            raise ValueError("usage: oldhand hook CLIENT [EVENT]")
        if "OLDHAND_ASKING" not in os.environ:
            chosen = os.path.realpath(project) if project else ""
            forward(str(find_home()), arguments[0], "".join(arguments[1:2]), chosen)
    except Exception as error:
        print(f"oldhand: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
