import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.llm.conversation import read_calls
from oldhand.llm.errors import BadReply
from oldhand.llm.fence import fenced
from tests.llm.answers import WRITTEN
from tests.model_server import call

AWKWARD = ["{", "}", '"', "\\", "```", "<think>", "</think>", "\n", "é", "a ", '{"calls": []}']
titles = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)
answers = st.lists(titles.map(lambda title: call("learn", title=title)), min_size=1, max_size=3)
wrappings = st.sampled_from(
    [
        ("", ""),
        ("```json\n", "\n```"),
        ("Sure! For {this} session:\n", "\nAnything else?"),
        ('<think>Perhaps {"calls": []}, or {"cal</think>\n', ""),
        ('Perhaps {"calls": []}, or {"cal</think>', ""),
        ('The tool is {"name": "learn", "parameters": {"type": "object"}}, so: ', ""),
    ]
)


@given(answers, wrappings, st.sampled_from([None, 2]))
def test_an_answer_is_found_in_any_wrapping(answer, wrapping, indent):
    _, calls = read_calls(json.dumps({"calls": answer}, indent=indent).join(wrapping))
    assert [call(each.name, **json.loads(each.arguments)) for each in calls] == answer


@given(answers, wrappings, st.data())
def test_a_cut_off_answer_is_never_accepted(answer, wrapping, data):
    whole = json.dumps({"calls": answer})
    with pytest.raises(BadReply):
        read_calls(wrapping[0] + whole[: data.draw(st.integers(0, len(whole) - 1))])


@given(st.lists(st.sampled_from([*AWKWARD, '"calls":', "[", "]", "\ud800"]) | st.text(max_size=3)))
def test_noise_raises_nothing_else(pieces):
    try:
        assert any(read_calls("".join(pieces)))
    except BadReply as error:
        assert str(error)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("{}", "none of the fields"),
        ('{"error": "overloaded"}', "none of the fields"),
        ('[{"title": "Use tox"}]', "none of the fields"),
        ("There is nothing to learn.", "no JSON"),
        ("<think>" + WRITTEN, "never ends"),
        ('{"calls": []} or rather ' + WRITTEN, "several"),
        ('{"calls": [{"name": 3}]}', "calls.0.name"),
        pytest.param('{"calls":' * 5000, "broken", id="nested"),
    ],
)
def test_what_is_not_an_answer(text, cause):
    with pytest.raises(BadReply, match=cause):
        read_calls(text)


@given(st.lists(st.sampled_from(["<", "/", "data", "DATA", ">", " ", "\n", "\0", '"', "</data>"])))
def test_text_cannot_leave_its_fence(pieces):
    text = "".join(pieces)
    block = "".join(fenced(text, text).lower().split())
    assert block.count("</data") == block.count("<data") == 1 and block.endswith("</data>")
