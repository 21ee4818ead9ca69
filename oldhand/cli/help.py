"""The list of commands in `--help`: in groups, the everyday ones first."""

from typing import Any

from typer.core import TyperGroup

GROUPS = {
    "Everyday": "setup list recall show remember edit forget why ui doctor",
    "Learning": "backfill replay reflect review log undo audit rules",
    "Looking closer": "stats topics",
    "Privacy and your data": "pause resume ignore projects export import repair",
    "Sharing through git": "init share skill",
    "A team's server": "connect push pull stack token worker",
    "For other programs": "ingest mcp hook serve stop",
}


class GroupedCommands(TyperGroup):
    # Typer's releases take these two types from different packages.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        column = max(map(len, left))
        for title, names in {**GROUPS, "Other": " ".join(left)}.items():
            rows = [
                (name.ljust(column), left.pop(name).get_short_help_str(limit=200))
                for name in names.split()
                if name in left
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
