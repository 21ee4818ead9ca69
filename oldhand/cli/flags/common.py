"""Arguments that several commands share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="Memory names or file names.")]
Yes = Annotated[bool, typer.Option("--yes", help="Spend the model's tokens without asking.")]
