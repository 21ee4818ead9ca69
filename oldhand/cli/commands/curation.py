"""`audit`, `review`, `log`, `undo`, `rules` and `skill`."""

import logging
import textwrap
from pathlib import Path

from oldhand.cli.output import comparing, print_json
from oldhand.cli.projects import opened
from oldhand.engine import operations
from oldhand.errors import OldhandError
from oldhand.models.review import State
from oldhand.rules.book import RuleBook
from oldhand.rules.files import RuleFile
from oldhand.text.counting import count
from oldhand.tools import skills

_log = logging.getLogger(__name__)


def audit(directory: Path | None, fix: bool, as_json: bool) -> int:
    """With `fix`, what is listed is what remains."""
    with opened(directory) as service:
        found = service.audit(fix=fix, progress=comparing)
    problems, changed, waiting = found.problems, found.changed, found.proposals
    if as_json:
        print_json([{"problem": p, "memories": names, "detail": d} for p, names, d in problems])
    else:
        for kind, names, detail in problems:
            print(f"{kind}: {', '.join(names)}{': ' * bool(names)}{detail}")
        print(f"{count(len(problems), 'problem')}{' left' * fix}.")
    if changed:
        _log.info("changed %s; `oldhand undo` reverses that", count(changed, "memory", "memories"))
    if fix and waiting:
        _log.info("%s for `oldhand review`", count(waiting, "proposal waits", "proposals wait"))
    return 1 if problems else 0


def review(
    directory: Path | None, accept: list[int], reject: list[int], waiting: bool, as_json: bool
) -> None:
    with opened(directory) as service:
        decided = [("accepted", service.decide(n, accepts=True)) for n in accept]
        decided += [("rejected", service.decide(n, accepts=False)) for n in reject]
        wanted: State = "waiting" if waiting else "open"
        listed = [] if decided else service.proposals(wanted)
    if as_json:
        shown = {"id", "kind", "summary", "time"}
        print_json(
            [{**p.model_dump(mode="json", include=shown), "state": state} for state, p in decided]
            + [
                {**p.model_dump(mode="json", include={*shown, "state"}), "diff": d}
                for p, d in listed
            ]
        )
        return
    for state, proposal in decided:
        print(f"{state.capitalize()} {proposal.id}: {proposal.summary}")
    for proposal, diff in listed:
        print(f"{proposal.id}. {proposal.summary}\n{textwrap.indent(diff, '    ')}\n")
    if not decided:
        print("To decide: oldhand review --accept N --reject N" if listed else "Nothing to review.")


def log(directory: Path | None, number: int | None, limit: int, as_json: bool) -> None:
    with opened(directory) as service:
        runs = service.runs(number, limit)
    if as_json:
        print_json([_run_fields(run, with_diff=number is not None) for run in runs])
        return
    for run in runs:
        print(f"{run.id}  {run.time.astimezone():%Y-%m-%d %H:%M}  {run.cause}")
        print("\n".join(f"    {action} {file}" for action, file in run.changes))
        if number is not None:
            print(run.diff)
    if not runs:
        print("Nothing has been changed yet.")


def undo(directory: Path | None, number: int | None, as_json: bool) -> None:
    with opened(directory) as service:
        run = service.undo(number)
    if as_json:
        print_json(_run_fields(run, with_diff=False))
    else:
        print(f"Undid run {run.id} ({run.cause}):")
        print("\n".join(f"    {action} {file}" for action, file in run.changes))


def rules(directory: Path | None, name: str, as_json: bool) -> int:
    with opened(directory) as service:
        book, folders = service.engine.rules, service.project.rule_folders
    if name and name not in book.layers:
        raise OldhandError(f"no rule is called {name!r}; `oldhand rules` lists them")
    chosen = {name: book.layers[name]} if name else book.layers
    if as_json:
        print_json(
            [
                {"name": rule, "when": book.when(rule), "files": [str(f.path) for f in layers]}
                for rule, layers in chosen.items()
            ]
        )
    elif name:
        for file in chosen[name]:
            print(f"==> {file.path} ({file.origin})\n{file.path.read_text('utf-8', 'replace')}")
    else:
        _list_rules(book)
        print("Yours go in:", *(f"{path} ({who})" for who, path in folders.items()), sep="\n  ")
    return 1 if book.problems else 0


def skill(directory: Path | None, name: str, folder: Path | None) -> None:
    with opened(directory) as service:
        default = service.project.root / ".agents" / "skills"
        if folder is None and not default.resolve().is_relative_to(service.project.root):
            raise OldhandError(f"{default} leads out of the repository; name a folder with --to")
        print(f"Wrote {skills.export(service.details(name).memory, folder or default)}")


def _list_rules(book: RuleBook) -> None:
    print("Rules, which a model is given:")
    for name in book.on_request():
        print(f"  {name:<13} when {book.when(name):<11}{_origins(book.layers[name])}")
    print("\nThresholds, for plain code:")
    for name, layers in book.layers.items():
        if layers[0].path.suffix == ".yaml":
            print(f"  {name:<13} {_origins([layers[0], *(file for file in layers if file.keys)])}")
    print()


def _origins(layers: list[RuleFile]) -> str:
    return " + ".join(dict.fromkeys(file.origin for file in layers))


def _run_fields(run: operations.RunSummary, *, with_diff: bool) -> dict[str, object]:
    changes = [{"action": action, "file": file} for action, file in run.changes]
    fields = {"id": run.id, "time": run.time.isoformat(), "cause": run.cause, "changes": changes}
    return {**fields, "diff": run.diff} if with_diff else fields
