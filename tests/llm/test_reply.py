import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.llm.errors import BadReply
from oldhand.llm.fence import fenced
from oldhand.llm.prompt import strict_schema
from oldhand.llm.reply import parse
from tests.llm.answers import GOOD, Lesson, Lessons

TEXT = json.dumps(GOOD)
AWKWARD = ["{", "}", '"', "\\", "```", "<think>", "</think>", "\n", "é", "a ", '{"lessons": []}']
titles = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)
answers = st.builds(Lessons, lessons=st.lists(st.builds(Lesson, title=titles), max_size=3))
wrappings = st.sampled_from(
    [
        ("", ""),
        ("```json\n", "\n```"),
        ("Sure! For {this} session:\n", "\nAnything else?"),
        ('<think>Perhaps {"lessons": []}, or {"les</think>\n', ""),
        ('Perhaps {"lessons": []}, or {"les</think>', ""),
        ("The schema is " + json.dumps(strict_schema(Lessons)) + ", so: ", ""),
    ]
)


@given(answers, wrappings, st.sampled_from([None, 2]))
def test_an_answer_is_found_in_any_wrapping(answer, wrapping, indent):
    assert parse(answer.model_dump_json(indent=indent).join(wrapping), Lessons) == answer


@given(answers, wrappings, st.data())
def test_a_cut_off_answer_is_never_accepted(answer, wrapping, data):
    whole = answer.model_dump_json()
    with pytest.raises(BadReply):
        parse(wrapping[0] + whole[: data.draw(st.integers(0, len(whole) - 1))], Lessons)


@given(
    st.lists(st.sampled_from([*AWKWARD, '"lessons":', "[", "]", "\ud800"]) | st.text(max_size=3))
)
def test_noise_raises_nothing_else(pieces):
    try:
        assert parse("".join(pieces), Lessons) == Lessons()
    except BadReply as error:
        assert str(error)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("{}", "none of the fields"),
        ('{"error": "overloaded"}', "none of the fields"),
        ('[{"title": "Use tox"}]', "none of the fields"),
        ("There is nothing to learn.", "no JSON"),
        ("<think>" + TEXT, "never ends"),
        ('{"lessons": []} or rather ' + TEXT, "several"),
        ('{"lessons": [{"title": 3}]}', "lessons.0.title"),
        pytest.param('{"lessons":' * 5000, "broken", id="nested"),
    ],
)
def test_what_is_not_an_answer(text, cause):
    with pytest.raises(BadReply, match=cause):
        parse(text, Lessons)


def test_the_schema_is_inlined_and_strict():
    schema = strict_schema(Lessons)
    lesson = schema["properties"]["lessons"]["items"]
    assert "$" not in json.dumps(schema) and '"default"' not in json.dumps(schema)
    assert lesson["required"] == ["title", "kind"] and lesson["additionalProperties"] is False
    assert lesson["properties"]["title"] == {"description": "A few words", "type": "string"}


@given(st.lists(st.sampled_from(["<", "/", "data", "DATA", ">", " ", "\n", "\0", '"', "</data>"])))
def test_text_cannot_leave_its_fence(pieces):
    text = "".join(pieces)
    block = "".join(fenced(text, text).lower().split())
    assert block.count("</data") == block.count("<data") == 1 and block.endswith("</data>")
