"""Linters' and compilers' layouts. The samples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.signals.recurrence.diagnostics import diagnostics
from oldhand.signals.symptoms import without_tags
from tests.rules import RULES

LAYOUTS = {
    "errcheck": "cart/a.go:12:9: Error return value of `f.Close` is not checked (errcheck)",
    "E501": "cart/a.py:3:101: E501 Line too long (105 > 100)",
    "F401": "F401 [*] `os` imported but unused\n --> cart/a.py:1:8\n  |",
    "unused-import": "cart/a.py:1:0: W0611: Unused import os (unused-import)",
    "union-attr": 'cart/a.py:7: error: Item "None" has no attribute "id"  [union-attr]',
    "TS2307": "cart/a.ts(9,8): error TS2307: Cannot find module 'money'.",
    "CS0234": 'cart/a.cs(2,9): error CS0234: O nome "IO" não existe [/home/dev/shop/Shop.csproj]',
    "@typescript-eslint/no-explicit-any": (
        "/home/dev/cart/a.ts\n  4:10  error  Unexpected any  @typescript-eslint/no-explicit-any"
    ),
    "lint/style/noVar": "cart/a.ts:4:1 lint/style/noVar  FIXABLE  ━━━━━\n\n  × Use let or const.",
    "Style/GuardClause": "cart/a.rb:5:3: C: [Correctable] Style/GuardClause: Use a guard clause.",
    "unused-variable": "cart/a.c:3:7: error: unused variable 'n' [-Werror=unused-variable]",
    "SC2086": "cart/a.sh:2:6: note: Double quote to prevent globbing. [SC2086]",
    "clippy::needless_return": (
        "error: unneeded `return` statement\n --> cart/a.rs:2:5\n  |\n"
        "  = note: `#[deny(clippy::needless_return)]` on by default"
    ),
    "E0433": "error[E0433]: failed to resolve: use of undeclared crate `serde`\n --> cart/a.rs:1:5",
    "MagicNumber": "[ERROR] /home/dev/cart/a.java:9:20: '60' is a magic number. [MagicNumber]",
}


@pytest.mark.parametrize("tag", ["", "[lint] ", "web:lint: ", "api-1  | "])
@pytest.mark.parametrize("rule", LAYOUTS)
def test_the_rule_is_found_in_any_layout(rule, tag):
    lines = ["starting", "checking", *LAYOUTS[rule].split("\n")]
    [found] = diagnostics(without_tags("\n".join(tag + line for line in lines), RULES))
    assert found.rule == rule and "cart/a." in found.file and len(found.message) > 8


@pytest.mark.parametrize(
    "output",
    [
        "cart/a.go:12:9: undefined: total",
        "    a_test.go:31: got 9, want 10",
        "    at total (cart/a.js:3:9)",
        "--- FAIL: TestTotal (0.00s)",
    ],
)
def test_other_output_breaks_no_rule(output):
    assert list(diagnostics(output)) == []


@given(st.lists(st.sampled_from([*LAYOUTS.values(), *"\n :()[]-", " --> ", "a.b:1"]) | st.text()))
def test_any_text_is_read_and_every_rule_found_stands_in_it(parts):
    output = "".join(parts)
    assert without_tags(output, RULES).count("\n") == output.count("\n")
    assert all(found.rule in output for found in diagnostics(output))
