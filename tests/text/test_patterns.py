"""Many patterns at once give what each would give alone."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.text.patterns import Globs, Patterns, compiled, fits, lines_matching


def joined(*parts, by="", least=1):
    return st.lists(st.sampled_from(parts), min_size=least, max_size=5).map(by.join)


PATTERNS = joined("a", "b", "c+", "(a|bc)", "[ab]", " ", r"\bb", "c$")
TEXTS = joined("a", "b", "c", " ", "\n", "é", least=0)
GLOBS = joined("src", "*", "**", "a.py", "*.py", "*.p?", "test_*", "[ab].go", "x.y", "", by="/")
PATHS = joined("src", "a.py", "b.go", "test_a.py", "x.y", "lib", by="/")


@given(st.lists(PATTERNS, max_size=6), TEXTS, st.booleans())
def test_a_set_agrees_with_pythons_own_matcher(patterns, text, at_start):
    find = re.match if at_start else re.search
    together = Patterns([(pattern, pattern) for pattern in patterns], at_start=at_start)
    assert together.matching(text) == [p for p in patterns if find(p, text, re.M | re.A)]


@given(PATTERNS, TEXTS)
def test_the_lines_that_match_are_whole(pattern, text):
    expected = {line for line in text.split("\n") if re.search(pattern, line, re.A)}
    assert set(lines_matching(pattern, text)) == expected


@given(st.lists(GLOBS, max_size=8), PATHS)
def test_filing_globs_loses_none(globs, path):
    assert Globs((g, g) for g in globs).matching(path) == [g for g in globs if fits(path, g)]


@given(st.text(r"a\()[]{}*+?|^$.<=!1,é", max_size=12))
def test_any_text_is_a_pattern_or_a_value_error(text):
    try:
        assert compiled(text).pattern.endswith(text)
    except ValueError as error:
        assert "RE2" in str(error)


@pytest.mark.parametrize("pattern", ["(?<!no )npm", r"(a)\1", "a" * 401, "(a{900}){900}"])
def test_what_cannot_be_matched_in_linear_time_is_refused(pattern):
    with pytest.raises(ValueError, match=r"look-around|longer than"):
        compiled(pattern)


@pytest.mark.parametrize(
    "glob, inside, outside",
    [
        ("*.py", "src/a.py", "src/a.pyc"),
        ("gen/", "api/gen/a/b.go", "api/general/b.go"),
        ("src/**/*.ts", "src/a.ts", "lib/a.ts"),
        ("Makefile", "tools/Makefile", "NotMakefile"),
    ],
)
def test_what_a_glob_covers(glob, inside, outside):
    assert fits(inside, glob) and not fits(outside, glob)
