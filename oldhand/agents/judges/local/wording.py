"""Write a lesson from its findings.

The earliest finding speaks wherever it can, so that a plain repeat leaves the text as it is.
"""

import re
from collections import Counter
from collections.abc import Sequence

from oldhand.agents.judges.local.causes import blend, same_symptom
from oldhand.agents.reading import areas, symptoms
from oldhand.models.evidence import Finding, Fix, leading_fixes
from oldhand.models.memory import Memory, Triggers
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule
from oldhand.text.terms import slug
from oldhand.text.trim import code, shorten

_MAX_DESCRIPTION = 200
_MAX_QUOTED_SYMPTOM = 90
_LABELS = re.compile(
    r"^((?i:(fatal )?\S*(error|exception)|fatal) ?(\[\w+\])?: +|(\w+(\.|::))+[A-Z]\w+: +)+"
)


def write_lesson(findings: Sequence[Finding]) -> Memory:
    findings = [finding for finding in findings if not finding.doubtful]
    (best, most), *others = leading_fixes(findings)
    backing = [finding for finding in findings if finding.fix.signature == best]
    lead = _typical(backing)
    errors = _symptoms(findings)
    symptom = next((error for error in errors if same_symptom(error, lead.symptom)), lead.symptom)
    commands = list(dict.fromkeys(finding.trigger for finding in findings if finding.trigger))
    scope = areas.common_folder({finding.scope for finding in findings} - {""})

    advice = _advice(lead, commands, scope)
    paragraphs = [
        f"{advice}. Otherwise: {code(shorten(_unlabelled(symptom), _MAX_QUOTED_SYMPTOM))}"
    ]
    if reason := next((finding.reason for finding in (lead, *backing) if finding.reason), ""):
        paragraphs.append(f"**Why:** {reason}")
    paragraphs.append(f"**How to apply:** {_occasion(lead, [e for e in errors if e != symptom])}")
    alternatives = [
        next(f.fix for f in findings if f.fix.signature == signature)
        for signature, votes in others[:2]
        if votes >= min(load(LessonRule).recurrences, most / 3)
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
            errors=tuple(error for error in errors if not symptoms.is_any_failing_test(error)),
            unless=tuple(dict.fromkeys(signs)),
        ),
        stacks=tuple(sorted({stack for finding in findings for stack in finding.stacks})),
        scope=scope,
        source=f"session {findings[0].session}, events {findings[0].events[0]} and "
        f"{findings[0].events[1]}, {findings[0].day}",
    )


def _typical(findings: Sequence[Finding]) -> Finding:
    """The first finding with the usual symptom, and no set-up that others did without."""
    usual = Counter(symptoms.pattern(finding.symptom) for finding in findings)

    def oddness(finding: Finding) -> tuple[int, int]:
        extra_steps = 0 if finding.fix.kind == "setup" else len(finding.fix.setup)
        return extra_steps, -usual[symptoms.pattern(finding.symptom)]

    return min(findings, key=oddness)


def _symptoms(findings: Sequence[Finding]) -> list[str]:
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
            if (shared := blend(known, symptom)) and not in_fix:
                kept[position] = shared
                break
        else:
            kept.append(symptom)
    return kept[: load(LessonRule).symptoms_kept]


def _advice(lead: Finding, commands: Sequence[str], scope: str) -> str:
    fix, failed = lead.fix, code(lead.failed)
    changes = " ".join(fix.change)
    preparation = _preparation(fix)
    if fix.kind == "program":
        wrong = sorted({c for c in commands if c != lead.trigger and c not in fix.signs}, key=len)
        advice = f"run {code(fix.command)}, not {' or '.join([failed, *map(code, wrong[:1])])}"
    elif fix.kind == "directory":
        where = "the project's top folder" if changes == "." else code(changes.rstrip("/") + "/")
        advice = f"run {code(fix.command)} from {where}"
    elif fix.kind == "variable":
        advice = f"set {_listed([v.split('=')[0] for v in fix.change])}: {code(fix.command)}"
    elif fix.kind == "flag":
        advice = f"{'pass' if fix.signs else 'leave out'} {code(changes)}: {code(fix.command)}"
    elif fix.kind == "edit":
        target = _listed(fix.files) or "a script of your own"
        advice = f"put {_listed(fix.change)} in {target}" if fix.change else f"change {target}"
        advice += f" before {code(fix.command)}" if fix.files else ""
    else:
        advice, preparation = f"{preparation} before {code(fix.command)}", ""
    if preparation:
        advice = f"{preparation}, then {advice}"
    if scope and fix.kind != "directory" and scope not in advice:
        advice = f"in {code(scope + '/')}, {advice}"
    return advice[0].upper() + advice[1:]


def _preparation(fix: Fix) -> str:
    if fix.setup:
        return f"run {code(' && '.join(fix.setup))}"
    return f"create {_listed(fix.files)}" if fix.files and fix.kind == "setup" else ""


def _occasion(lead: Finding, more_symptoms: Sequence[str]) -> str:
    occasion = f"Before running {code(lead.trigger)} here."
    if not lead.trigger:
        occasion = "When you write and run a script of your own here."
    if more_symptoms:
        occasion += f" The same trap also shows as {_listed(more_symptoms, 'or')}."
    return occasion


def _in_brief(fix: Fix) -> str:
    if fix.kind in ("edit", "setup"):
        return _listed([" && ".join(fix.setup)] if fix.setup else fix.change or fix.files)
    where = f" from {code(fix.change[0])}" if fix.kind == "directory" else ""
    return code(" && ".join([*fix.setup, fix.command])) + where


def _listed(items: Sequence[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(map(code, items))


def _name(symptom: str) -> str:
    """A lesson is named for its trap, since its fix may change with the evidence."""
    words = symptoms.PLACEHOLDER.sub("", _unlabelled(symptom)).replace("'t ", "t ")
    return slug(re.sub(r"\b\d+\b", "", words))


def _unlabelled(symptom: str) -> str:
    """Without an opening such as `app.db.OperationalError:`, which costs tokens and says little."""
    rest = _LABELS.sub("", symptom)
    return rest if len(rest.split()) >= 3 else symptom
