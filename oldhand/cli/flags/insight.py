"""The commands that show what memory did, and their flags."""

from typing import Annotated

import typer

from oldhand.cli.flags.common import AsJson

app = typer.Typer()


@app.command()
def stats(
    context: typer.Context,
    days: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=36_500, help="Only the last N days. Default: all."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count repeated failures, memories that helped or hurt, and tokens; report the holdout."""
    from oldhand.cli.commands import stats

    stats.run(context.obj, days, as_json)


@app.command()
def ui(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any free port.")
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Only print the address; start no browser.")
    ] = False,
) -> None:
    """Browse memories, sessions, proposed changes and plots in a local page."""
    from oldhand.cli.commands import ui

    ui.run(context.obj, port, opens_browser=not no_open)
