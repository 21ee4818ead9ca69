"""Count the sessions that saw a shape of failure, and decide whether it is worth telling."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from oldhand.models.footprint import OWN_SCRIPT, Footprint, Sighting
from oldhand.rules.book import RuleBook
from oldhand.text.stems import stems

_MOST = 2 / 3


@dataclass(frozen=True)
class Recurrence:
    hits: list[tuple[Footprint, Sighting]]
    """Oldest first; one for each session, its subagents included."""
    steps: list[str]
    """What the sessions were doing, the commonest first."""
    example: Sighting

    @property
    def shape(self) -> str:
        return self.example.shape


def recurrence_of(
    shape: str, recent: Sequence[Footprint], rules: RuleBook, *, is_known: bool
) -> Recurrence | None:
    """None unless it has come back often enough, at one kind of step."""
    rule, hits = rules.recurrence, _hits(shape, recent)
    if hits and hits[0][1].kind == "rule":
        hits = _alike(hits, rules)
    programs = Counter(_program(sighting.step) for _, sighting in hits)
    if len(hits) < min(rule.sessions, rule.sessions_days_apart):
        return None
    program, count = programs.most_common(1)[0]
    if count < _MOST * len(hits) and hits[0][1].kind != "shell":
        return None  # it strikes anywhere, so no step can be warned of it
    kind = hits[0][1].kind
    # A linter's rule stays in force. Anything else may have been mended since.
    counted = recent if kind == "rule" else recent[-rule.lately :]
    lately = {each.session for each in counted}
    days = [each.day for each, _ in hits if each.session in lately]
    is_apart = _needs_fewer(hits[0][1]) and len(set(days)) > 1
    if not is_known and len(days) < (rule.sessions_days_apart if is_apart else rule.sessions):
        return None
    usual = [s for _, s in hits if _program(s.step) == program]
    steps = [step for step, _ in Counter(s.step for s in usual).most_common()]
    since = recent[max(recent.index(hits[0][0]), len(recent) - rule.lately) :]
    tried = sum(footprint.first(steps) is not None for footprint in since)
    # Pushes are rejected and requests fail in any project, now and then.
    is_everyday = program in rules.commands.everyday_programs
    least = rule.refused_share if is_everyday or kind in ("refusal", "file") else rule.share
    if not is_known and kind != "rule" and len(days) < least * tried:
        return None
    return Recurrence(hits, steps, _typical(usual))


def _needs_fewer(sighting: Sighting) -> bool:
    """The very same message, or a rule with a name of its own, seldom comes twice by chance."""
    if sighting.kind == "rule":
        return sighting.shape == f"rule {sighting.rule}"
    return sighting.kind in ("error", "shell") and sighting.step != OWN_SCRIPT


def seen_again(sessions: Collection[str], recent: Sequence[Footprint]) -> list[tuple[int, str]]:
    """The failures of these sessions that others saw too: in how many, and an example."""
    own = {s.shape: s for each in recent if each.session in sessions for s in each.sightings}
    counted = (
        (len(_hits(shape, recent)), f"{s.rule} {s.example}".strip()) for shape, s in own.items()
    )
    return sorted((found for found in counted if found[0] > 1), reverse=True)


def quiet_tries(shape: str, steps: Sequence[str], recent: Sequence[Footprint]) -> int:
    """How many sessions have taken one of the steps since the failure was last seen."""
    tries = 0
    for footprint in reversed(recent):
        if footprint.saw(shape):
            break
        tries += footprint.first(steps) is not None
    return tries


def _hits(shape: str, recent: Sequence[Footprint]) -> list[tuple[Footprint, Sighting]]:
    hits: dict[str, tuple[Footprint, Sighting]] = {}
    for footprint in recent:
        sighting = footprint.saw(shape)
        if not sighting or (sighting.kind == "file" and sighting.step in footprint.passed):
            continue
        # A resumed or forked session opens with a copy of the original's events.
        if not any(sighting.time and sighting.time == other.time for _, other in hits.values()):
            hits.setdefault(footprint.parent or footprint.session, (footprint, sighting))
    return list(hits.values())


def _alike(
    hits: list[tuple[Footprint, Sighting]], rules: RuleBook
) -> list[tuple[Footprint, Sighting]]:
    """A name under which a tool reports all sorts of things, never twice the same, is no rule."""
    typical = _typical([sighting for _, sighting in hits])
    if _needs_fewer(typical) and rules.lessons.own_mistake.search(typical.example):
        return []  # what any compiler says of unfinished code
    example = _words(typical)
    alike = sum(2 * len(example & _words(sighting)) >= len(example) for _, sighting in hits)
    return hits if alike > 1 else []


def _typical(sightings: Sequence[Sighting]) -> Sighting:
    """The one with the most usual words. Of equals the first, so that the text changes seldom."""
    usual: dict[str, int] = defaultdict(int)
    for word in (word for sighting in sightings for word in _words(sighting)):
        usual[word] += 1

    def usualness(sighting: Sighting) -> float:
        words = _words(sighting)
        return round(sum(usual[word] for word in words) / (len(words) + 1) / len(sightings), 1)

    return max(sightings, key=usualness)


def _words(sighting: Sighting) -> set[str]:
    return set(stems(sighting.example))


def _program(step: str) -> str:
    return step.split(" ")[0]
