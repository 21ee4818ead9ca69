"""The agent's question tool: what it asked, and what the user answered."""

import re
from collections.abc import Iterator

from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, decoded, mapping, mappings, string, strings

_ONE_ANSWER = re.compile(r"User (?:selected|responded): ")
_NUMBERED = "User responses:"


def question_events(origin: EventOrigin, arguments: Json, result: Json, shown: str) -> list[Event]:
    """Each question with its options as a `message`, then its answer as a `task`."""
    questions = mappings(arguments.get("questions")) or [arguments]
    result = result if "answers" in result else decoded(shown)
    written = _written_answers(shown, questions)
    events = []
    for number, question in enumerate(questions):
        answer = "\n".join(dict.fromkeys(_answers(question, number, result)))
        asked = origin.keyed(number)
        events += asked.says("message", _wording(question))
        events += asked.answer(answer or written.get(number, ""))
    return events


def _wording(question: Json) -> str:
    lines, options = [string(question, "question", "message")], question.get("options")
    lines += [f"- {option}" for option in strings(options or question.get("choices"))]
    for option in mappings(options):
        parts = string(option, "label"), string(option, "description")
        lines.append(f"- {': '.join(filter(None, parts))}")
    return "\n".join(lines)


def _answers(question: Json, number: int, result: Json) -> Iterator[str]:
    """Filed under the question's words, its id, its header or its place."""
    answers = mapping(result.get("answers"))
    keys = (*(string(question, key) for key in ("question", "id", "header")), str(number))
    key = next((key for key in keys if key in answers), "")
    fields = mapping(answers.get(key))
    chosen = strings(fields.get("answers") or fields.get("selected") or answers.get(key))
    yield from (answer.removeprefix("user_note: ") for answer in chosen)
    yield from strings(fields.get("freeText"))
    yield from strings(mapping(mapping(result.get("annotations")).get(key)).get("notes"))


def _written_answers(shown: str, questions: list[Json]) -> dict[int, str]:
    """Where the answers are only in the text that the model got."""
    if opening := _ONE_ANSWER.match(shown):
        return {0: shown[opening.end() :]}
    answers = {}
    if shown.startswith(_NUMBERED):
        rest = shown.partition("\n1. ")[2]
        for number in range(len(questions)):
            answers[number], _, rest = rest.partition(f"\n{number + 2}. ")
    else:
        for number, question in enumerate(questions):
            rest = shown.partition(f'"{string(question, "question")}"="')[2]
            answers[number] = re.split(r'"(?:, "|\. You can now|$)', rest, maxsplit=1)[0]
    return answers
