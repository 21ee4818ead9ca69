import re

from hypothesis import given
from hypothesis import strategies as st

from oldhand.text.terms import slug, terms
from oldhand.text.trim import clean, head_and_tail, shorten


def test_identifiers_and_paths_are_searchable_whole_and_in_parts():
    found = set(terms("parseHTTPHeader in src/order_total.py"))
    assert {"parsehttpheader", "http", "header", "src", "ordertotal", "total"} <= found


@given(st.text())
def test_stored_text_holds_every_term_that_it_would_ask_for(text):
    assert set(terms(text, query=True)) <= set(terms(text))


@given(st.text())
def test_a_slug_is_a_safe_file_name(text):
    assert re.fullmatch(r"[\w-]{1,36}", slug(text))


@given(st.text(), st.integers(2, 80))
def test_shortened_text_fits(text, limit):
    assert len(shorten(text, limit)) <= limit


def test_long_text_keeps_its_head_and_tail():
    cut = head_and_tail("first" + "x" * 5000 + "last", 200)
    assert cut.startswith("first") and cut.endswith("last") and len(cut) <= 200


def test_terminal_codes_and_half_characters_are_cleaned():
    assert clean("\x1b[31mred\x1b[0m\r\n\ud83d\x00") == "red\n\ufffd"
