"""The commands that show, approve and reverse what reflection does, and their flags."""

from pathlib import Path
from typing import Annotated

import typer

from oldhand.cli.flags.common import AsJson

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    fix: Annotated[
        bool, typer.Option("--fix", help="Mend what is safe; propose the rest for review.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find duplicates, conflicts, stale citations and badly kept memories."""
    from oldhand.cli.commands import curation

    raise typer.Exit(curation.audit(context.obj, fix, as_json))


@app.command()
def review(
    context: typer.Context,
    accept: Annotated[list[int] | None, typer.Option(metavar="N", help="Make this change.")] = None,
    reject: Annotated[list[int] | None, typer.Option(metavar="N", help="Drop it for good.")] = None,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="Show the doubtful candidates instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """See proposed changes as diffs, and accept or reject them."""
    from oldhand.cli.commands import curation

    curation.review(context.obj, accept or [], reject or [], waiting, as_json)


@app.command()
def log(
    context: typer.Context,
    run: Annotated[int | None, typer.Argument(help="Show this run's diff.")] = None,
    limit: Annotated[int, typer.Option("-n", min=1, help="At most this many runs.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the changes to the memories, newest first."""
    from oldhand.cli.commands import curation

    curation.log(context.obj, run, limit, as_json)


@app.command()
def repair(context: typer.Context) -> None:
    """Save what can be read of a damaged journal or evidence database."""
    from oldhand.cli.commands import repair

    repair.run(context.obj)


@app.command()
def undo(
    context: typer.Context,
    run: Annotated[int | None, typer.Argument(help="From `log`. Default: the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Reverse one run of changes, byte for byte."""
    from oldhand.cli.commands import curation

    curation.undo(context.obj, run, as_json)


@app.command()
def rules(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Print this rule's files.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the rules and thresholds, when a model is given each, and who has changed it."""
    from oldhand.cli.commands import curation

    raise typer.Exit(curation.rules(context.obj, name, as_json))


@app.command()
def skill(
    context: typer.Context,
    name: str,
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The skills folder. Default: .agents/skills here."),
    ] = None,
) -> None:
    """Export a skill as an Agent Skills SKILL.md."""
    from oldhand.cli.commands import curation

    curation.skill(context.obj, name, to)
