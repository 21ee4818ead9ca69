"""Curation: how `audit` sorts pairs of memories that all lie in one store."""

from pathlib import Path

from evals.quality.data import records
from evals.quality.figures import Figure, Figures, share
from evals.quality.systems import System

_ANOMALIES = ("duplicate", "conflict")


def score(system: System, data: Path) -> Figures:
    cases = records(data / "pairs.jsonl")
    couples = [(_name(2 * n), _name(2 * n + 1)) for n in range(len(cases))]
    with system.project() as project:
        for case, couple in zip(cases, couples, strict=True):
            for name, memory in zip(couple, (case["old"], case["new"]), strict=True):
                description = memory["description"]
                project.plant_memory(name, case["type"], memory["body"], description=description)
        report = project.ask("audit")
    findings = [(f["problem"], set(f["memories"])) for f in report if f["problem"] in _ANOMALIES]
    outcomes: dict[str, list[bool]] = {relation: [] for relation in (*_ANOMALIES, "distinct")}
    for case, couple in zip(cases, couples, strict=True):
        reported = {problem for problem, names in findings if names.issuperset(couple)}
        outcomes[case["relation"]].append(reported == {case["relation"]} - {"distinct"})
    crossing = [names for _, names in findings if not any(map(names.issubset, couples))]
    figures = {relation: share(flags) for relation, flags in outcomes.items()}
    return figures | {"across_pairs": Figure(len(crossing))}


def _name(number: int) -> str:
    """Scattered, so that a name gives away neither its partner nor which is newer."""
    return f"note-{number * 7919 % 10007}"
