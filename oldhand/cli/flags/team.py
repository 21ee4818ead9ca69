"""The commands for a team's server and the machines that connect to it, and their flags."""

from pathlib import Path
from typing import Annotated

import typer

from oldhand.cli.flags.common import AsJson

app = typer.Typer()
tokens = typer.Typer(no_args_is_help=True, help="Create, list and revoke the server's tokens.")
app.add_typer(tokens, name="token")

Concurrency = Annotated[
    int, typer.Option(metavar="N", min=1, max=64, help="Sessions that each worker reads at a time.")
]


@app.command()
def connect(
    context: typer.Context,
    url: Annotated[
        str, typer.Argument(help="With none, say where this project is connected.")
    ] = "",
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Accept an address without encryption.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Go back to this machine's store.")
    ] = False,
) -> None:
    """Use the team's server for this project. The token is OLDHAND_TOKEN, or is asked for."""
    from oldhand.cli.commands import team

    if remove and url:
        raise typer.BadParameter("--remove takes no URL")
    if remove:
        raise typer.Exit(team.disconnect(context.obj))
    raise typer.Exit(
        team.connect(context.obj, url, allow_http) if url else team.status(context.obj)
    )


@app.command()
def push(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Also lessons about this machine, and personal summaries.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Retire the memories and rules whose files are gone.")
    ] = False,
    force_rules: Annotated[
        bool, typer.Option("--force-rules", help="Replace the server's rules even if newer.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Send this machine's and the repository's memory files to the team's server."""
    from oldhand.cli.commands import team

    raise typer.Exit(team.push(context.obj, everything, prune, force_rules, as_json))


@app.command()
def pull(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Also task summaries, and lessons about one machine.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the server's memories into the repository, as files to review and commit."""
    from oldhand.cli.commands import team

    raise typer.Exit(team.pull(context.obj, everything, as_json))


@app.command()
def worker(concurrency: Concurrency = 4) -> None:
    """Reflect on a team's sessions, from the server's queue."""
    from oldhand.cli.commands import server

    server.work(concurrency)


@app.command()
def stack(
    project: Annotated[str, typer.Argument(help="Print a new token for this project.")] = "",
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For its data. Default: in the data folder.")
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65_535)] = 8750,
    replicas: Annotated[int, typer.Option(metavar="N", min=1, max=16)] = 2,
    workers: Annotated[int, typer.Option(metavar="N", min=1, max=16)] = 2,
) -> None:
    """Run a whole team server on this machine: Postgres, Chroma, replicas and workers."""
    from oldhand.cli.commands import server

    server.run_stack(project, folder, port, replicas, workers)


@tokens.command("create")
def create_token(
    project: Annotated[str, typer.Argument(help="It begins with its first token.")] = "",
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Its sessions are told, and teach nothing.")
    ] = False,
    monitor: Annotated[
        bool, typer.Option("--monitor", help="For /health and /metrics, and no project.")
    ] = False,
    label: Annotated[str, typer.Option(help="Whose it is.")] = "",
    rate: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**9, help="Requests a minute.")
    ] = 12_000,
    as_json: AsJson = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from oldhand.cli.commands import server

    if monitor == bool(project):
        raise typer.BadParameter("give either a PROJECT or --monitor")
    server.create_token(project, read_only, label, rate, as_json)


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, by id."""
    from oldhand.cli.commands import server

    server.list_tokens(as_json)


@tokens.command("revoke")
def revoke_token(identity: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Refuse a token from its next request on."""
    from oldhand.cli.commands import server

    server.revoke_token(identity)
