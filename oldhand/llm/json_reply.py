"""Find the answer in what a model wrote. When in doubt there is none: a guess would be learned."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from oldhand.llm.errors import BadReply

T = TypeVar("T", bound=BaseModel)

_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_LANDMARK = re.compile(r"""</?think(?:ing)?>|\{\s*(?:["'}]|\Z)""")
_MOST_PROBLEMS = 3


def parse(text: str, answer: type[T]) -> T:
    if not text.strip():
        raise BadReply("the reply is empty")
    objects = _objects(text)
    if not objects:
        raise BadReply("the reply holds no JSON object")
    # Where every field has a default, any stray object would pass for "nothing found".
    names = {field.alias or name for name, field in answer.model_fields.items()}
    fitting = [found for found in objects if names & found.keys()]
    if not fitting:
        raise BadReply(f"the JSON has none of the fields {', '.join(sorted(names))}")
    if any(other != fitting[0] for other in fitting[1:]):
        raise BadReply("the reply holds several different answers")
    try:
        return answer.model_validate_json(json.dumps(fitting[0]))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        listed = "; ".join(problems[:_MOST_PROBLEMS])
        raise BadReply(f"the JSON does not fit the schema ({listed})") from None


def _objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects that follow any reasoning."""
    objects: list[dict[str, Any]] = []
    at = 0
    while mark := _LANDMARK.search(text, at):
        if mark[0].startswith("{"):
            try:
                found, at = _DECODER.raw_decode(text, mark.start())
            except (ValueError, RecursionError):
                pass  # forgiven only as a draft in the reasoning
            else:
                objects.append(found)
                continue
        # A chat template may have opened the reasoning, so its end can come without a start.
        if not (end := _THOUGHT_END.search(text, mark.start())):
            broken = "the JSON is broken or cut off"
            raise BadReply(broken if mark[0].startswith("{") else "the reasoning never ends")
        objects, at = [], end.end()
    return objects
