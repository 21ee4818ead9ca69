"""The commands that put oldhand beside a coding client, and their flags."""

from pathlib import Path
from typing import Annotated

import typer

from oldhand.cli.flags.common import AsJson, Yes

app = typer.Typer()

_CLIENTS = (
    "claude-code, codex, gemini-cli, copilot-cli, opencode, qwen-code, vscode-copilot or cursor."
)


@app.command()
def setup(
    context: typer.Context,
    client: Annotated[
        str | None, typer.Argument(help=f"{_CLIENTS} Default: all that are installed.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Undo it; keep the memories.")] = False,
    repository: Annotated[
        bool, typer.Option("--repository", help="Also write Copilot's memory files in .github/.")
    ] = False,
    capture: Annotated[
        bool, typer.Option("--capture", help="Those, and a hook that asks the agent to save notes.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Learn with claude-code, codex or an endpoint's model; or off."
        ),
    ] = None,
    hooks_only: Annotated[
        bool, typer.Option("--hooks-only", help="Leave out /oldhand and its MCP server.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start here: hook into your clients, and learn from their past.

    On a terminal it offers a model, and to read this project's old sessions.
    Elsewhere it asks nothing, and only sets up the clients.
    """
    from oldhand.cli.commands import setup

    raise typer.Exit(
        setup.run(context.obj, client, remove, repository, capture, as_json, model, hooks_only)
    )


@app.command()
def init(
    context: typer.Context,
    share: Annotated[
        bool | None,
        typer.Option("--share/--no-share", help="Write new memories into the repository."),
    ] = None,
    backfill: Annotated[
        bool | None, typer.Option(help="Learn from old sessions. Default: ask, on a terminal.")
    ] = None,
    seed: Annotated[
        bool, typer.Option(help="Learn outside systems and decisions from the repository.")
    ] = True,
) -> None:
    """Give the repository a folder for the team's memories."""
    from oldhand.cli.commands import history

    raise typer.Exit(history.init(context.obj, share, backfill, seed))


@app.command()
def backfill(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Transcripts or memory folders. Default: this project's."
        ),
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Learn from the clients' old transcripts."""
    from oldhand.cli.commands import history

    raise typer.Exit(history.backfill(context.obj, paths or [], yes, as_json))


@app.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the whole path from hook to memory, and say how to mend it."""
    from oldhand.cli.commands import doctor

    raise typer.Exit(doctor.run(context.obj, as_json))


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Also serve HTTP on TCP, with a token.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address for --port.")] = "127.0.0.1",
    fleet: Annotated[
        bool, typer.Option("--fleet", help="Be a replica of a team's server, by default on 8750.")
    ] = False,
    for_hooks: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run the sidecar in the foreground. Hooks start one by themselves."""
    if fleet:
        from oldhand.cli.commands.server import serve

        serve(host, 8750 if port is None else port)
    else:
        from oldhand.cli.commands import sidecar

        sidecar.serve(context.obj, host, port, for_hooks)


@app.command()
def stop() -> None:
    """End the sidecar, if it runs. The next hook starts another."""
    from oldhand.cli.commands import sidecar

    sidecar.stop()


@app.command()
def hook(
    client: Annotated[str, typer.Argument(help=_CLIENTS)],
    event: Annotated[str, typer.Argument(help="The hook's name, if the payload lacks it.")] = "",
) -> None:
    """Answer one hook: the client's payload in, its reply out. Always exits 0."""
    # Declared for the help text. `__main__` answers hooks before this module is loaded.


@app.command()
def mcp(
    context: typer.Context,
    chat: Annotated[
        bool,
        typer.Option("--chat", help="Only the tools behind /oldhand, as `setup` registers it."),
    ] = False,
) -> None:
    """Serve tools to search and change memories over MCP, on standard input and output."""
    from oldhand.cli.projects import take_in_spool
    from oldhand.integrations import mcp

    mcp.serve(context.obj or Path(), for_chat=chat, before_call=take_in_spool)
