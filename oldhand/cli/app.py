"""The commands and their flags. Each imports its work only when run, so `--help` is instant."""

import logging
import os
import sqlite3
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oldhand.cli import terminal
from oldhand.cli.flags import clients, curation, insight, privacy, team
from oldhand.cli.flags.common import AsJson, Names, Yes
from oldhand.cli.help import GroupedCommands
from oldhand.errors import OldhandError

app = typer.Typer(
    cls=GroupedCommands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(clients.app)
app.add_typer(curation.app)
app.add_typer(insight.app)
app.add_typer(privacy.app)
app.add_typer(team.app)


class Depth(StrEnum):
    direct = "direct"
    shallow = "shallow"
    deep = "deep"
    topics = "topics"


class Type(StrEnum):
    user = "user"
    feedback = "feedback"
    project = "project"
    reference = "reference"
    lesson = "lesson"
    skill = "skill"
    task = "task"


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"oldhand {version('oldhand')}")
        raise typer.Exit


@app.callback()
def oldhand(
    context: typer.Context,
    directory: Annotated[
        Path | None,
        typer.Option(
            "-C",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="The project. Default: the working directory.",
        ),
    ] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Use only this machine's store, though it is connected.")
    ] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Memory for coding agents: learns from their sessions, and warns the next one in time."""
    context.obj = directory
    if local:
        os.environ["OLDHAND_LOCAL"] = "1"


@app.command()
def ingest(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="JSON Lines events. Default: standard input."),
    ] = None,
    no_reflect: Annotated[
        bool, typer.Option("--no-reflect", help="Do not learn when a session ends.")
    ] = False,
) -> None:
    """Feed events in, and print for each the text to inject."""
    from oldhand.cli.commands import sessions

    raise typer.Exit(sessions.ingest(context.obj, files or [Path("-")], not no_reflect))


@app.command()
def reflect(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show a diff, and change nothing.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Let the model reread all old sessions.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Learn from finished sessions, then check the store."""
    from oldhand.cli.commands import sessions

    raise typer.Exit(sessions.reflect(context.obj, dry_run, again, yes, as_json))


@app.command()
def replay(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Event files or transcripts, or folders of them. Default: this project's history.",
        ),
    ] = None,
    each: Annotated[
        bool, typer.Option("--each", help="Each file is a project of its own.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what recorded sessions would have taught, and saved.

    It works in a scratch store: your memories are neither read nor changed.
    """
    from oldhand.cli.commands import replay as replay_report

    raise typer.Exit(replay_report.run(context.obj, files or [], each, as_json))


@app.command()
def recall(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option("-k", min=1, max=10_000, help="At most this many.")] = 5,
    depth: Annotated[
        Depth, typer.Option(help="By title, by one search, by a wide one, or by the topic tree.")
    ] = Depth.shallow,
    as_json: AsJson = False,
) -> None:
    """Search the memories."""
    from oldhand.cli.commands import memories

    memories.recall(context.obj, " ".join(query), limit, depth.value, as_json)


@app.command()
def topics(
    context: typer.Context,
    topic: Annotated[str, typer.Argument(help="Such as `tests/mocks`. Default: the top.")] = "",
    as_json: AsJson = False,
) -> None:
    """Browse the memories by topic, a level at a time."""
    from oldhand.cli.commands import memories

    memories.topics(context.obj, topic, as_json)


@app.command()
def why(
    context: typer.Context,
    subject: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SESSION|REQUEST]", help="Default: the latest session."),
    ] = None,
    session: Annotated[str | None, typer.Option(help="Take it as a session's name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what was in focus, what was injected, and why the rest was not."""
    from oldhand.cli.commands import why

    why.run(context.obj, " ".join(subject or []), session, as_json)


@app.command("list")
def list_memories(
    context: typer.Context,
    kind: Annotated[Type | None, typer.Option("--type", help="Only this type.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the memories."""
    from oldhand.cli.commands import memories

    memories.list_all(context.obj, kind, as_json)


@app.command()
def show(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Print one memory, with its evidence."""
    from oldhand.cli.commands import memories

    memories.show(context.obj, name, as_json)


@app.command()
def remember(
    context: typer.Context,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="`-` reads standard input.")],
    kind: Annotated[
        Type, typer.Option("--type", help="`user` holds in every project.")
    ] = Type.project,
    name: Annotated[str, typer.Option(help="Default: its first words.")] = "",
    description: Annotated[str, typer.Option(help="Default: its first sentence.")] = "",
    always: Annotated[bool, typer.Option("--always", help="Open every context with it.")] = False,
    guard: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMAND", help="Hold a command with these words, once a session."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save a memory in your own words."""
    from oldhand.cli.commands import memories

    options = memories.Wishes(name, description, always, tuple(guard or ()))
    memories.remember(context.obj, " ".join(text), kind.value, options, as_json)


@app.command()
def edit(context: typer.Context, name: str) -> None:
    """Open a memory in your editor ($VISUAL or $EDITOR)."""
    from oldhand.cli.commands import edit

    edit.run(context.obj, name)


@app.command()
def forget(
    context: typer.Context,
    names: Names,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Also the sessions that taught or quote them.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Erase memories and their evidence, for good."""
    from oldhand.cli.commands import memories

    memories.forget(context.obj, names, everywhere, as_json)


@app.command()
def share(
    context: typer.Context,
    names: Names,
    force: Annotated[
        bool, typer.Option("--force", help="Also lessons about this machine, and personal rules.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Move memories into the repository, for the team."""
    from oldhand.cli.commands import memories

    memories.share(context.obj, names, force, as_json)


def main() -> None:
    terminal.guard()
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("oldhand: %(message)s"))
    log = logging.getLogger("oldhand")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(args=_project_first(sys.argv[1:]), prog_name="oldhand")
    except (OldhandError, OSError, sqlite3.Error) as error:
        from oldhand.store.disk import explain

        sys.exit(f"oldhand: {explain(error)}")


def _project_first(arguments: list[str]) -> list[str]:
    """Let `-C DIR` and `--local` follow the command's name too."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--local" in options:
        at = options.index("--local")
        return ["--local", *_project_first([*arguments[:at], *arguments[at + 1 :]])]
    if "-C" not in options[:-1]:
        return arguments
    at = options.index("-C")
    return [*arguments[at : at + 2], *arguments[:at], *arguments[at + 2 :]]
