"""The commands that decide what is recorded and where it goes, and their flags."""

from pathlib import Path
from typing import Annotated

import typer

from oldhand.cli.flags.common import AsJson, Yes

app = typer.Typer()


@app.command()
def pause() -> None:
    """Record and recall nothing, in any project, until `resume`."""
    from oldhand.cli.commands import privacy

    privacy.set_paused(True)


@app.command()
def resume() -> None:
    """End a pause."""
    from oldhand.cli.commands import privacy

    privacy.set_paused(False)


@app.command()
def ignore(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...", help="A project, folder or file; or a glob such as '*.pem'."
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop ignoring these.")] = False,
) -> None:
    """Record nothing that touches these paths. With none, list what is ignored."""
    from oldhand.cli.commands import privacy

    privacy.ignore(context.obj, paths or [], remove)


@app.command()
def projects(
    context: typer.Context,
    remove: Annotated[
        str, typer.Option(metavar="NAME", help="Erase this project's memories and sessions.")
    ] = "",
    use: Annotated[
        str, typer.Option(metavar="NAME", help="Give this checkout that project's memory.")
    ] = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """List the projects in the data folder, or remove one."""
    from oldhand.cli.commands import projects

    if remove and use:
        raise typer.BadParameter("give either --remove or --use")
    if remove:
        raise typer.Exit(projects.remove(remove, yes))
    if use:
        projects.use(context.obj, use)
    else:
        projects.list_all(as_json)


@app.command()
def export(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None,
    events: Annotated[
        bool, typer.Option("--events", help="The journal instead, as input for `ingest`.")
    ] = False,
) -> None:
    """Write the project's memories and their evidence as one JSON file."""
    from oldhand.cli.commands import privacy

    privacy.export(context.obj, file, events)


@app.command("import")
def import_memories(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="From `export`; `-` reads standard input.")],
) -> None:
    """Add exported memories to this project. Nothing is overwritten."""
    from oldhand.cli.commands import privacy

    raise typer.Exit(privacy.import_memories(context.obj, file))
