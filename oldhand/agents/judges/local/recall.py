"""The local judge's answers to the recall agent."""

from oldhand.agents.judges.local.placing import MAX_QUERY, Placer
from oldhand.agents.judges.questions import Attention, Candidate, Situation, Verdict
from oldhand.agents.reading import areas, symptoms
from oldhand.agents.reading.session import commands_of
from oldhand.models.evidence import Record
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.store.store import Store
from oldhand.text.terms import terms
from oldhand.text.trim import one_line


class LocalRecallJudge:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._placer = Placer(store)

    def attend(self, situation: Situation) -> list[Attention]:
        event, scores = situation.event, load(RecallRule).attention
        if event.output:
            runs = [command for command in commands_of(event) if command.role == "run"]
            lines = symptoms.candidates(event.output, lambda _: False) if runs else []
            if not lines:
                return []
            use_case, recall = "a command failed", f"{' '.join(runs[-1].head)}: {lines[0].text}"
            score = scores["tool_failure"]
        else:
            use_case, recall, score = event.kind, event.text, scores.get(event.kind, 0)
        if not score or not recall.strip():
            return []
        recall = one_line(recall, MAX_QUERY)
        return [
            Attention(background=situation.request, use_case=use_case, recall=recall, score=score)
        ]

    def applies(self, candidate: Candidate, situation: Situation) -> Verdict:
        memory, cue = candidate.memory, candidate.cue
        if cue == "common":
            return self._is_due(memory, situation)
        if cue == "search":
            return self._is_relevant(candidate, situation)
        if memory.scope and areas.covers(memory, situation.area) is False:
            return Verdict(applies=False, why="the work is in another part of the project")
        record = self._record(memory)
        if cue in ("command", "plan") and record.harmless > record.hit + record.heeded:
            return Verdict(applies=False, why="the command usually does no harm")
        return Verdict(applies=True, why=f"its {cue} trigger matched")

    def _record(self, memory: Memory) -> Record:
        return self._store.evidence.record(memory.key, last=load(RecallRule).window)

    def _is_due(self, lesson: Memory, situation: Situation) -> Verdict:
        record = self._record(lesson)
        met = record.hit + record.heeded
        if not record.sessions and not lesson.is_learned:
            return Verdict(applies=False, why="no session here has met it")
        if met < load(RecallRule).common_share * record.sessions:
            return Verdict(applies=False, why="few sessions meet it")
        if situation.event.kind == "task":
            concerned = self._placer.concerns(lesson, situation.event.text)
        else:
            concerned = bool(areas.covers(lesson, situation.area))
        if not concerned:
            return Verdict(
                applies=False, why="the work is not known to be in its part of the project"
            )
        return Verdict(applies=True, why=f"{met} of the last {record.sessions} sessions met it")

    def _is_relevant(self, candidate: Candidate, situation: Situation) -> Verdict:
        rule, memory, similarity = load(RecallRule), candidate.memory, candidate.similarity
        if memory.type != "task" and areas.covers(memory, situation.area) is False:
            return Verdict(applies=False, why="the work is in another part of the project")
        asked = set(terms(candidate.query, query=True))
        about = set(terms(" ".join([memory.name, memory.description, *memory.keywords])))
        shared = len(asked & about)
        if memory.type == "task":
            near = similarity is not None and similarity >= rule.similar_task
        elif similarity is None:
            near = shared >= min(rule.shared_words, max(2, len(about) // 2))
        else:
            shared = len(asked & {*about, *terms(memory.body)})
            enough_words = shared >= rule.shared_words and similarity >= rule.similar_with_words
            near = enough_words or similarity >= rule.similar_note
        found = "no embeddings" if similarity is None else f"similarity {similarity:.2f}"
        return Verdict(applies=near, why=f"{found}, {shared} shared words")
