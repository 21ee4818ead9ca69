"""The documents are model-written or generated."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.harnesses.installer.jsonc import Document, Unreadable

WORDS = st.sampled_from(
    ["a", "é", "//", "/*", "*/", '"', "\\", ",", "]", "}", "http://x", "\u2028"]
)
GAPS = st.sampled_from(["", " ", "\n", "\n\n\t", "\r\n  ", ' // a, "b] \n', "/* , }\n// */"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w-]+|\S')


@st.composite
def documents(draw):
    """A value, its text in a random layout, and the route to one of its containers."""
    value = inner = draw(st.dictionaries(WORDS, VALUES, max_size=4))
    tokens = TOKEN.findall(json.dumps(value, ensure_ascii=False))
    text = draw(st.sampled_from(["", "\ufeff"])) + "".join(draw(GAPS) + t for t in tokens)
    route = ()
    while (deeper := [k for k in keys(inner) if isinstance(inner[k], list | dict)]) and draw(
        st.booleans()
    ):
        route += (draw(st.sampled_from(deeper)),)
        inner = inner[route[-1]]
    return value, text + draw(GAPS), route, inner


def keys(container):
    return list(container) if isinstance(container, dict) else list(range(len(container)))


@given(documents(), VALUES)
def test_remove_undoes_append(drawn, added):
    value, text, route, container = drawn
    document = Document(text)
    assert document.value == value
    empty = document.source(route) if document.is_empty(route) else None

    if isinstance(container, dict):
        document.append(route, added, "new")
        container["new"] = added
    else:
        document.append(route, added)
        container.append(added)
    assert json.dumps(document.value) == json.dumps(value)

    document.remove((*route, keys(container)[-1]))
    if empty:
        document.overwrite(route, empty)
    assert document.text == text


@given(documents(), st.data())
def test_removing_any_entry_leaves_the_others(drawn, data):
    value, text, route, container = drawn
    if container:
        key = data.draw(st.sampled_from(keys(container)))
        document = Document(text)
        document.remove((*route, key))
        del container[key]
        assert document.value == value


@given(st.text('{}[]",:/*\\\n a1', max_size=20))
def test_any_text_is_read_or_refused_with_a_line(text):
    try:
        Document(text)
    except Unreadable as error:
        assert 1 <= error.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    "before, after",
    [
        ('{"a": 1}', '{"a": 1, "b": [2]}'),
        ('{\n\t"a": 1 // one\n}', '{\n\t"a": 1, // one\n\t"b": [\n\t\t2\n\t]\n}'),
        ('{\r\n "a": 1\r\n}\r\n', '{\r\n "a": 1,\r\n "b": [\r\n  2\r\n ]\r\n}\r\n'),
        ("{}\n", '{\n  "b": [\n    2\n  ]\n}\n'),
    ],
)
def test_what_is_added_follows_the_layout(before, after):
    document = Document(before)
    document.append((), [2], "b")
    assert document.text == after
