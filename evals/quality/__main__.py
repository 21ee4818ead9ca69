"""Score the fixed pipeline and oldhand's judges on generation, recall and curation.

Exits with 1 if a suite could not be scored, or if the local judge had to answer for the model.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import asdict
from pathlib import Path

from evals.quality.data import SHIPPED
from evals.quality.results import as_text, measure
from evals.quality.suites import SUITES
from evals.quality.systems import NAMES, System


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.quality", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=SHIPPED, metavar="DATA")
    parser.add_argument("--suites", type=_some_of(SUITES), help=",".join(SUITES))
    parser.add_argument("--systems", type=_some_of(NAMES), help=",".join(NAMES))
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    has_model = os.environ.get("OLDHAND_MODEL", "").lower() not in ("", "off", "false")
    names = options.systems or [name for name in NAMES if name != "model" or has_model]
    if "model" in names and not has_model:
        parser.error("the model system needs OLDHAND_MODEL")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")

    systems, results = list(map(System, names)), []
    for suite in options.suites or SUITES:
        for system in systems:
            print(f"scoring {suite}: {system.name}", file=sys.stderr)
            results.append(measure(suite, system, options.data.resolve()))
    print(json.dumps(list(map(asdict, results)), indent=2) if options.json else as_text(results))
    return 0 if all(result.is_sound for result in results) else 1


def _some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return names

    return parse


if __name__ == "__main__":
    sys.exit(main())
