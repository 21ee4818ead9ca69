"""Write a lesson from its findings.

The earliest finding speaks wherever it can, so that a plain repeat leaves the text as it is.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from oldhand.models.evidence import Finding, Fix, leading_fixes
from oldhand.models.memory import Memory, Triggers
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, symptoms
from oldhand.signals.traps.causes import blend, same_symptom
from oldhand.text.terms import slug
from oldhand.text.trim import code, shorten

_MAX_DESCRIPTION = 200
_MAX_QUOTED_SYMPTOM = 90


def write_lesson(findings: Sequence[Finding], rules: RuleBook) -> Memory:
    findings = [finding for finding in findings if finding.is_proven]
    (best, most), *others = leading_fixes(findings)
    backing = [finding for finding in findings if finding.fix.signature == best]
    lead = _typical(backing)
    errors = _symptoms(findings, rules)
    symptom = next((error for error in errors if same_symptom(error, lead.symptom)), lead.symptom)
    commands = list(dict.fromkeys(finding.trigger for finding in findings if finding.trigger))
    scope = areas.common_folder({finding.scope for finding in findings})

    advice = _advice(lead, backing, scope, rules)
    quoted = code(shorten(symptoms.unlabelled(symptom), _MAX_QUOTED_SYMPTOM))
    paragraphs = [f"{advice}. Otherwise: {quoted}"]
    paragraphs.append(f"**How to apply:** {_occasion(lead, [e for e in errors if e != symptom])}")
    alternatives = [
        next(f.fix for f in findings if f.fix.signature == signature)
        for signature, votes in others[:2]
        if votes >= min(rules.lessons.recurrences, most / 3)
    ]
    if alternatives:
        paragraphs.append(f"**Also worked:** {'; '.join(map(_in_brief, alternatives))}.")
    signs = (sign for fix in (*(f.fix for f in backing), *alternatives) for sign in fix.signs)
    return Memory(
        name=_name(symptom),
        type="lesson",
        description=shorten(advice, _MAX_DESCRIPTION),
        body="\n\n".join(paragraphs),
        triggers=Triggers(
            commands=tuple(commands),
            errors=tuple(e for e in errors if not symptoms.is_any_failing_test(e, rules)),
            unless=tuple(dict.fromkeys(signs)),
        ),
        stacks=tuple(sorted({stack for finding in findings for stack in finding.stacks})),
        scope=scope,
        source=f"session {findings[0].session}, events {findings[0].events[0]} and "
        f"{findings[0].events[1]}, {findings[0].day}",
    )


def _typical(findings: Sequence[Finding]) -> Finding:
    """The first finding with the usual symptom, among those with the least set-up."""
    usual = Counter(symptoms.pattern(finding.symptom) for finding in findings)

    def oddness(finding: Finding) -> tuple[int, int]:
        return len("".join(finding.fix.setup)), -usual[symptoms.pattern(finding.symptom)]

    return min(findings, key=oddness)


def _symptoms(findings: Sequence[Finding], rules: RuleBook) -> list[str]:
    """The distinct symptoms. A name that differs each time, and not in the fix, is the task's."""
    kept: list[str] = []
    for finding in findings:
        symptom = finding.symptom
        if any(same_symptom(symptom, known) for known in kept):
            continue
        remedy = " ".join([*finding.fix.setup, *finding.fix.change, *finding.fix.files])
        for position, known in enumerate(kept):
            varying = set(symptom.split()) - set(known.split())
            in_fix = any(word.strip("'\"`.,:") in remedy for word in varying)
            if (shared := blend(known, symptom, rules)) and not in_fix:
                kept[position] = shared
                break
        else:
            kept.append(symptom)
    return kept[: rules.lessons.symptoms_kept]


def _advice(lead: Finding, backing: Sequence[Finding], scope: str, rules: RuleBook) -> str:
    """Where the trap showed in several commands, it names only what they share."""
    fix, changes = lead.fix, " ".join(lead.fix.change)
    worked = _shared((f.fix.command for f in backing), rules)
    failed = _shared((f.failed for f in backing), rules)
    example = (
        f": {code(worked)}"
        if worked and all(c.split()[0].split("=")[0] in worked for c in fix.change)
        else ""
    )
    if fix.kind == "program":
        rest = fix.command.split()[1:]
        is_swap = rest == lead.failed.split()[1:] and not all(w.startswith("<") for w in rest)
        new = changes if is_swap or not worked else worked
        olds = [
            f.failed.split()[0] if is_swap else failed or f.trigger or f.failed for f in backing
        ]
        old = _listed(list(dict.fromkeys(olds))[:2], "or")
        # Only a command that is not there is advised against.
        is_absent = all(
            f.proof == "replacement" or symptoms.is_unavailable(f.symptom, rules) for f in backing
        )
        advice = f"run {code(new)}, not {old}" if is_absent else f"run {old} as {code(new)}"
    elif fix.kind == "directory":
        advice = f"run {code(worked or lead.trigger)} from {code(changes.rstrip('/') + '/')}"
    elif fix.kind == "variable":
        names = [variable.split("=")[0] for variable in fix.change]
        advice = f"set {_listed(names)}{example}" if example else f"set {_listed(fix.change)}"
    elif fix.kind == "flag":
        advice = f"{'pass' if fix.signs else 'leave out'} {code(changes)}"
        advice += example if fix.signs else f": {code(worked)}" * bool(worked)
    else:
        usual = Counter(f.trigger or f.fix.command for f in backing).most_common(2)
        checks = code(worked) if worked else _listed([check for check, _ in usual], "or")
        advice = f"run {code(' && '.join(fix.setup))} before {checks}"
    if fix.setup and fix.kind != "setup" and all(f.fix.setup == fix.setup for f in backing):
        advice = f"run {code(' && '.join(fix.setup))}, then {advice}"
    if scope and fix.kind != "directory" and scope not in advice:
        advice = f"in {code(scope + '/')}, {advice}"
    return advice[0].upper() + advice[1:]


def _shared(commands: Iterable[str], rules: RuleBook) -> str:
    """The opening words that all have, with an ellipsis if some go on. One word says too little."""
    split = [command.split() for command in commands]
    columns = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*split, strict=False))
    words = [column[0] for column in columns]
    if all(each == words for each in split):
        return " ".join(words)
    is_bare = (
        len(words) == 1
        and words[0] in rules.commands.with_subcommands | rules.commands.interpreters
    )
    return " ".join([*words, "…"]) if words and not is_bare else ""


def _occasion(lead: Finding, more_symptoms: Sequence[str]) -> str:
    occasion = f"Before running {code(lead.trigger)} here."
    if not lead.trigger:
        occasion = "When you write and run a script of your own here."
    if more_symptoms:
        occasion += f" The same trap also shows as {_listed(more_symptoms, 'or')}."
    return occasion


def _in_brief(fix: Fix) -> str:
    if fix.kind == "setup":
        return code(" && ".join(fix.setup))
    where = f" from {code(fix.change[0])}" if fix.kind == "directory" else ""
    return code(" && ".join([*fix.setup, fix.command])) + where


def _listed(items: Sequence[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(map(code, items))


def _name(symptom: str) -> str:
    """A lesson is named for its trap, since its fix may change with the evidence."""
    words = symptoms.PLACEHOLDER.sub("", symptoms.unlabelled(symptom)).replace("'t ", "t ")
    return slug(re.sub(r"\b\d+\b", "", words))
