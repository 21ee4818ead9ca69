"""Check what memories cite against the checkout. See `rules/thresholds/staleness.yaml`."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oldhand.audit.branches import Branch
from oldhand.audit.cited import Citation, Kind, citations
from oldhand.audit.paths import Paths
from oldhand.audit.symbols import Names
from oldhand.audit.tree import Tree
from oldhand.models.evidence import Binding
from oldhand.models.memory import Memory, Triggers
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.text.trim import code

_EDGES = {
    "path": (r"(?:(?<![\w./\\@-])|(?<=(?<![\w.])\./))", r"(?![\w-]|\.\w)"),
    "symbol": (r"(?<![\w/-])", r"(?![\w/-]|\.(?:py|[jt]sx?|go|rs|rb|java)\b)"),
    "command": (r"(?<![\w-])", r"(?![\w-]|[:.]\w)"),
}


@dataclass(frozen=True)
class Gone:
    kind: Kind
    text: str
    renamed_to: str = ""


@dataclass(frozen=True)
class Report:
    present: frozenset[str]
    """To be added to what later checks are given as seen."""
    gone: tuple[Gone, ...]
    bindings: tuple[Binding, ...] = ()


@dataclass(frozen=True)
class _Missing:
    citation: Citation
    scope: str


class Checkout:
    """A view of one moment: make a new one after the files change."""

    def __init__(self, root: Path, rules: RuleBook) -> None:
        self._tree = Tree(root, rules)
        self._paths = Paths(self._tree)

    def check(
        self, memories: Sequence[Memory], seen: Mapping[str, Collection[str]]
    ) -> dict[str, Report]:
        # What is said of the user holds in all their projects, whatever this one has.
        cited = [(m, {} if m.type == "user" else citations(m, self._tree.rules)) for m in memories]
        present = {m.key: {c for c in found if self._is_present(c, m.scope)} for m, found in cited}
        missing: dict[_Missing, bool] = {}
        for memory, found in cited:
            for citation in found.keys() - present[memory.key]:
                item, was_seen = _Missing(citation, memory.scope), seen.get(memory.key, ())
                missing[item] = missing.get(item, False) or citation.key in was_seen
        fates = self._fates(missing) if missing and self._tree.is_known else {}
        reports, branch = {}, Branch(self._tree, self._names)
        for memory, found in cited:
            named = {citation.text for citation in found}
            gone = [
                Gone(citation.kind, citation.text, new)
                for citation, needed in found.items()
                if (new := fates.get(_Missing(citation, memory.scope))) or (new == "" and needed)
                if needed or new not in named  # "run `new`, not `old`" is about the rename itself
            ]
            here = sorted(present[memory.key], key=lambda citation: citation.key)
            bindings = branch.alone_has((c for c in here if found[c]), memory.scope)
            reports[memory.key] = Report(
                frozenset(citation.key for citation in here), tuple(gone), tuple(bindings)
            )
        return reports

    @cached_property
    def _names(self) -> Names:
        return Names(self._tree)

    @cached_property
    def _tips(self) -> list[str] | None:
        """None if they cannot all be searched."""
        if not self._tree.in_git:
            return []
        refs = ("refs/heads", "refs/remotes", "refs/stash")
        answer = self._tree.git("for-each-ref", "--format=%(objectname)", *refs)
        tips = sorted(set(answer.text.split()))
        return tips if answer.whole and len(tips) <= self._tree.rules.staleness.branches else None

    def _is_present(self, citation: Citation, scope: str) -> bool:
        if citation.kind == "path":
            return self._paths.is_present(citation.name, scope)
        return self._names.is_defined(citation.key)

    def _fates(self, missing: Mapping[_Missing, bool]) -> dict[_Missing, str]:
        """Those that are gone, with their new text. `missing` says which were seen before."""
        paths = {m: seen for m, seen in missing.items() if m.citation.kind == "path"}
        names = {m: seen for m, seen in missing.items() if m not in paths}
        return self._path_fates(paths) | self._name_fates(names)

    def _path_fates(self, missing: Mapping[_Missing, bool]) -> dict[_Missing, str]:
        paths = self._paths
        lost: dict[_Missing, list[str]] = {}
        only_seen: dict[_Missing, list[str]] = {}
        for item, was_seen in missing.items():
            name, scope = item.citation.name, item.scope
            if paths.may_exist(name, scope):
                continue
            if places := paths.lost(name, scope):
                if not any(map(self._tree.may_exist, places)):
                    lost[item] = places
            elif was_seen and self._tips is not None:
                only_seen[item] = paths.earlier_places(name, scope)
        asked = {place for places in only_seen.values() for place in places}
        excused = paths.on_branches(asked, self._tips or []) if asked else set()
        excused |= paths.ignored(asked.union(*lost.values()))
        fates = {item: "" for item, places in only_seen.items() if excused.isdisjoint(places)}
        for item, places in lost.items():
            if excused.isdisjoint(places):
                new = paths.successor(places[0]) if len(places) == 1 else ""
                fates[item] = _as_cited(new, places[0], item.citation.name)
        return fates

    def _name_fates(self, missing: Mapping[_Missing, bool]) -> dict[_Missing, str]:
        absent = [item for item in missing if not self._names.may_exist(item.citation.key)]
        fates = self._names.fates({item.citation.key for item in absent})
        only_seen = {item.citation.key for item in absent if missing[item]} - fates.keys()
        if only_seen and self._tips is not None:
            fates |= dict.fromkeys(only_seen - self._names.on_branches(only_seen, self._tips), "")
        return {
            item: _called(item.citation, fates[item.citation.key])
            for item in absent
            if item.citation.key in fates
        }


def reports_on(memories: Sequence[Memory], store: Store, rules: RuleBook) -> dict[str, Report]:
    """By key. A task summary is history, and a memory about the user belongs to no one checkout."""
    checked = {m.key: m for m in memories if m.type not in ("task", "user")}
    seen = {key: store.ledger.citations_seen(key) for key in checked}
    return Checkout(store.project.root, rules).check([*checked.values()], seen) if checked else {}


def why_stale(memories: Sequence[Memory], store: Store, rules: RuleBook) -> dict[str, str]:
    """By key. It changes nothing."""
    reports = reports_on(memories, store, rules)
    return {key: describe(report.gone) for key, report in reports.items() if report.gone}


def describe(gone: Sequence[Gone]) -> str:
    return "; ".join(
        f"{code(g.text)} is " + (f"now {code(g.renamed_to)}" if g.renamed_to else "gone")
        for g in gone
    )


def follow_renames(memory: Memory, gone: Sequence[Gone]) -> Memory:
    # In one pass, longest first: a file that left its folder does not follow the folder too.
    renames = sorted((g for g in gone if g.renamed_to), key=lambda g: -len(g.text))
    if not renames:
        return memory
    pattern = re.compile("|".join(f"({_pattern(rename)})" for rename in renames), re.A)

    def follow(text: str) -> str:
        return pattern.sub(lambda found: renames[(found.lastindex or 1) - 1].renamed_to, text)

    triggers = {field: tuple(map(follow, texts)) for field, texts in memory.triggers}
    fields = {name: follow(getattr(memory, name)) for name in ("description", "body", "scope")}
    check = memory.check
    check = check and check.model_copy(update={"paths": tuple(map(follow, check.paths))})
    return memory.model_copy(update={**fields, "triggers": Triggers(**triggers), "check": check})


def _pattern(gone: Gone) -> str:
    before, after = _EDGES[gone.kind]
    text = re.escape(gone.text).replace("/", r"[/\\]")
    if gone.kind == "path" and not re.search(r"[./]|file$", gone.text):
        # A folder called `api` is also a word. Alone in a field, it is the scope.
        return rf"{before}{text}(?=[/\\])|\A{text}\Z|(?<=cd ){text}{after}|(?<=`){text}(?=`)"
    return before + text + after


def _as_cited(new: str, old: str, cited: str) -> str:
    """Leave out the folders that the citation left out, while they still hold."""
    omitted = old.removesuffix(cited)
    return posixpath.relpath(f"/{new}", f"/{omitted}") if new and new.startswith(omitted) else new


def _called(citation: Citation, name: str) -> str:
    if not name:
        return ""
    opening = citation.text.removesuffix(citation.name)
    return ("npm run " if opening == "npm " else opening) + name
