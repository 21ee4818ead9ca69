"""The tools by which a model changes memories. They only stage: nothing is written until commit."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from oldhand.llm.fence import fenced
from oldhand.models.evidence import AGAIN, Assessment, Saying
from oldhand.models.memory import Memory, NoteType, Triggers
from oldhand.rules.book import RuleBook
from oldhand.signals import symptoms
from oldhand.signals.digest import Digest
from oldhand.signals.session import has_failed
from oldhand.signals.traps import harm
from oldhand.text.stems import stems
from oldhand.text.terms import slug
from oldhand.text.trim import one_line, shorten
from oldhand.tools import citing
from oldhand.tools.citing import Cited
from oldhand.tools.update import stable_id

_WISHES = ("user", "feedback")
_MAX_BODY = 2_000
_MAX_CHANGES = 120
_MAX_CUES = 6


@dataclass(frozen=True)
class Staged:
    action: Literal["create", "revise", "merge", "retire"]
    old: Memory | None = None
    """As the model saw it."""
    new: Memory | None = None
    other: Memory | None = None
    """What a merge keeps, or what replaces a retired memory."""
    why: str = ""
    sayings: Sequence[Saying] = ()
    sure: bool = True
    overruled_by: str = ""
    """An instruction file's name."""


@dataclass
class Stage:
    digests: Sequence[Digest]
    memories: dict[str, Memory]
    """By name, as they will be after the commit. With those that wait."""
    rules: RuleBook
    instructions: Mapping[str, str] = field(default_factory=dict)
    """The text of each instruction file, by name."""
    waiting: Collection[str] = ()
    """The keys of those that wait."""
    read: set[str] = field(default_factory=set)
    """The keys of those whose whole body the model has been shown."""
    changes: list[Staged] = field(default_factory=list)
    verdicts: dict[tuple[str, int], Assessment] = field(default_factory=dict)
    """By a memory's key and a session's place in `digests`."""
    repeats: list[tuple[str, Saying]] = field(default_factory=list)
    """Each with a memory's key."""

    def tools(self) -> list[BaseTool]:
        methods = (self.create, self.revise, self.merge, self.retire, self.again, self.verdict)
        return [StructuredTool.from_function(method) for method in methods]

    def create(
        self,
        type: NoteType,
        name: str,
        description: str,
        body: str,
        use_case: str,
        evidence: list[str],
        quote: str = "",
        commands: Sequence[str] = (),
        paths: Sequence[str] = (),
        errors: Sequence[str] = (),
        until: date | None = None,
        sure: bool = True,
    ) -> str:
        """Keep a new memory."""
        cited = citing.cited(self.digests, evidence)
        if not cited or not description.strip() or not body.strip():
            raise ToolException("Give a description, a body, and at least one event as evidence.")
        if (name := _name_from(name or description)) in self.memories:
            raise ToolException(
                f"There is a memory {name} already: revise it, or take another name."
            )
        if type in _WISHES:
            sure &= citing.is_the_users_wish(description, quote, cited, self.digests, self.rules)
        triggers = triggers_from(commands, paths, errors)
        if type == "lesson":
            triggers = _with_its_failure(triggers, cited, self.rules)
        sure &= not harm.is_advised_in(body, self.rules)
        first, last = cited[0], cited[-1]
        day = last.digest.day_of(last.number)
        memory = Memory(
            id=stable_id("model", first.digest.session.name, first.number, name),
            name=name,
            # Only its triggers bring a lesson up.
            type="project" if type == "lesson" and not triggers else type,
            description=one_line(description, 150),
            body=shorten(body.strip(), _MAX_BODY),
            use_case=one_line(use_case, 400),
            triggers=Triggers() if type == "user" else triggers,
            source=f"session {first.digest.session.name}, event {first.number}, {day}",
            updated=day,
            until=until,
        )
        return self._add(
            Staged("create", new=memory, sayings=citing.sayings_of(cited, quote), sure=sure)
        )

    def revise(
        self,
        name: str,
        evidence: Sequence[str] = (),
        quote: str = "",
        description: str = "",
        body: str = "",
        use_case: str = "",
        commands: Sequence[str] | None = None,
        paths: Sequence[str] | None = None,
        errors: Sequence[str] | None = None,
    ) -> str:
        """Replace the given fields of a memory. A waiting one is thereby kept."""
        old, cited, sure = self.named(name), citing.cited(self.digests, evidence), True
        is_waiting = old.key in self.waiting
        if description or body or is_waiting:
            if not cited:
                raise ToolException(
                    "To change what it says, or keep one that waits, give `evidence`."
                )
            if old.type in _WISHES:
                wish = description or one_line(body, 150) or old.description
                sure = citing.is_the_users_wish(wish, quote, cited, self.digests, self.rules)
            sure &= not harm.is_advised_in(body or old.body * is_waiting, self.rules)
        if body:
            self._require_read(old)
        given = {
            # Plain code names a candidate for its first words, and nothing refers to it yet.
            "name": slug(description) if is_waiting and description and not old.use_case else "",
            "description": one_line(description, 150),
            "body": shorten(body.strip(), _MAX_BODY),
            "use_case": one_line(use_case, 400),
            "updated": cited[-1].digest.day_of(cited[-1].number) if cited and body else None,
        }
        fields: dict[str, object] = {name: value for name, value in given.items() if value}
        fields["triggers"] = _revised_triggers(old, commands, paths, errors)
        new = old.model_copy(update=fields)
        return self._add(
            Staged("revise", old, new, sayings=citing.sayings_of(cited, quote), sure=sure)
        )

    def merge(self, name: str, into: str, body: str = "", sure: bool = True) -> str:
        """Fold a memory into one that says the same, with a joint `body` if need be."""
        old, kept = self.named(name), self.named(into)
        if old == kept or "task" in (old.type, kept.type):
            raise ToolException("Name two different memories, neither of them a task summary.")
        if body.strip():
            self._require_read(old, kept)
        new = (
            kept.model_copy(update={"body": shorten(body.strip(), _MAX_BODY)})
            if body.strip()
            else kept
        )
        # A wish must not take in words that no user said.
        sure &= not (body and kept.type in _WISHES and not citing.is_made_of(body, (old, kept)))
        return self._add(Staged("merge", old, new, kept, "they say the same", sure=sure))

    def retire(
        self,
        name: str,
        why: str,
        evidence: Sequence[str] = (),
        replaced_by: str = "",
        sure: bool = True,
    ) -> str:
        """Stop telling a memory that is wrong, withdrawn or useless.
        `replaced_by` names the memory or instruction file that it conflicts with."""
        old, cited = self.named(name), citing.cited(self.digests, evidence)
        is_overruled = replaced_by in self.instructions
        other = self.named(replaced_by) if replaced_by and not is_overruled else None
        if other == old:
            raise ToolException("A memory cannot replace itself.")
        if old.type in _WISHES and old.key not in self.waiting:
            rival = other.description if other else self.instructions.get(replaced_by, "")
            is_on_it = len(set(stems(old.description)) & set(stems(rival))) > 1
            sure &= is_on_it or any(each.users_words for each in cited)
        why = one_line(why, 200)
        sayings, file = citing.sayings_of(cited, ""), replaced_by * is_overruled
        return self._add(Staged("retire", old, None, other, why, sayings, sure, file))

    def again(self, name: str, evidence: list[str]) -> str:
        """Record that the user had to say it again, or that its trap was hit again."""
        key, cited = self.named(name).key, citing.cited(self.digests, evidence)
        repeats = (s.model_copy(update={"signs": (AGAIN,)}) for s in citing.sayings_of(cited, ""))
        self.repeats += [(key, saying) for saying in repeats]
        return "Staged."

    def verdict(
        self, name: str, session: int, effect: Literal["helped", "hurt", "unused"], why: str
    ) -> str:
        """Say what became of a note that a session was told."""
        digest = citing.digest_numbered(self.digests, session)
        memory = self.memories.get(name) or next(
            (c.old for c in self.changes if c.old and c.old.name == name), None
        )
        if memory is None or memory.key not in digest.told:
            raise ToolException(f"Session {session} was not told {name}; see its TOLD lines.")
        faults: Mapping[str, Literal["none", "content", "use case"]] = {
            "hurt": "content",
            "unused": "use case",
        }
        found = Assessment(effect=effect, fault=faults.get(effect, "none"), why=one_line(why, 200))
        self.verdicts[memory.key, session - 1] = found
        return "Staged."

    def named(self, name: str) -> Memory:
        if name.strip() not in self.memories:
            raise ToolException(
                f"There is no memory {name[:80]!r}. Copy the name as listed, or search."
            )
        return self.memories[name.strip()]

    def note_shown(self, text: str) -> None:
        """The model has been given this text, and so has read each body that is whole in it."""
        shown = " ".join(text.split())
        self.read.update(m.key for m in self.memories.values() if " ".join(m.body.split()) in shown)

    def _require_read(self, *memories: Memory) -> None:
        """A body written from a description or an excerpt would lose the rest."""
        own = {change.new.key for change in self.changes if change.new}
        unread = [
            m
            for m in memories
            if m.key not in {*self.read, *own, *self.waiting} and m.type != "task"
        ]
        if unread:
            self.read.update(memory.key for memory in unread)
            bodies = "\n".join(fenced(m.name, shorten(m.body, 3 * _MAX_BODY)) for m in unread)
            raise ToolException(
                f"Your body replaces all of this. Call again, keeping what still holds.\n{bodies}"
            )

    def _add(self, change: Staged) -> str:
        if len(self.changes) >= _MAX_CHANGES:
            raise ToolException("That is too many changes for one run. Call `finish`.")
        self.changes.append(change)
        if change.old and change.action in ("merge", "retire"):
            del self.memories[change.old.name]
        if change.new:
            self.memories[change.new.name] = change.new
        return "Staged."


def _name_from(words: str) -> str:
    is_fit = re.fullmatch(r"[a-z\d][a-z\d-]{0,59}", words)
    return words if is_fit else slug(words)


def triggers_from(commands: Sequence[str], paths: Sequence[str], errors: Sequence[str]) -> Triggers:
    def some(cues: Sequence[str]) -> tuple[str, ...]:
        return tuple(filter(None, (one_line(cue, 180) for cue in cues[:_MAX_CUES])))

    telling = [error for error in errors if symptoms.is_telling(symptoms.pattern(error))]
    narrow = [path for path in paths if path.strip("*/.")]
    # A command is matched word by word, so a piece of a script would never be met.
    plain = [command for command in commands if not re.search(r"""['"]""", command)]
    return Triggers(commands=some(plain), paths=some(narrow), errors=some(telling))


def _revised_triggers(
    old: Memory,
    commands: Sequence[str] | None,
    paths: Sequence[str] | None,
    errors: Sequence[str] | None,
) -> Triggers:
    """An empty list clears that kind. Some models send all three empty to mean no change."""
    given = {"commands": commands, "paths": paths, "errors": errors}
    usable = triggers_from(commands or (), paths or (), errors or ())
    changed = {k: cues for k, cues in usable if cues or (given.get(k) is not None and not given[k])}
    new = old.triggers.model_copy(update=changed)
    is_padding = all(cues is not None and not cues for cues in given.values())
    if old.type == "lesson" and old.triggers and not new and not is_padding:
        raise ToolException("Only its triggers bring a lesson up: leave one, or retire it.")
    return old.triggers if is_padding else new


def _with_its_failure(triggers: Triggers, cited: Sequence[Cited], rules: RuleBook) -> Triggers:
    """A lesson must at least come up at the failure that taught it."""
    outputs = [
        each.event.output for each in cited if each.event.output and has_failed(each.event, rules)
    ]
    patterns = [symptoms.pattern(error) for error in triggers.errors]
    if any(symptoms.shows(p, symptoms.fingerprints(out)) for p in patterns for out in outputs):
        return triggers
    lines = (line.text for output in outputs for line in symptoms.candidates(output, rules)[:1])
    found = (symptoms.first_subject_only(symptoms.generalise(line, (), ())) for line in lines)
    telling = (error for error in found if not symptoms.is_any_failing_test(error, rules))
    return triggers.model_copy(update={"errors": (*triggers.errors, *dict.fromkeys(telling))})
