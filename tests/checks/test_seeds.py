from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from oldhand.agents.checks.seeds import seeds
from oldhand.agents.checks.systems import pointers

TODAY = date(2099, 1, 1)
README = """[![CI](https://shields.io/x.svg)](https://buildkite.com/acme/shop)
Built on [Flask](https://flask.readthedocs.io). See the Flask docs at https://flask.test.
Start with https://acme.atlassian.net/browse/SHOP-12.
Latency: https://grafana.acme.test/d/shop?token=hunter2
Errors: https://user:hunter2@sentry.acme.test/1
Documentation: https://docs.acme.test/
"""


def test_systems_are_seeded_unless_the_instructions_name_them(repo, commit):
    commit({"README.md": README, "AGENTS.md": "Docs: docs.acme.test"})
    assert [m.description for m in seeds(repo, [repo / "AGENTS.md"], TODAY)] == [
        "Issues are tracked at https://acme.atlassian.net/browse/SHOP",
        "Dashboards are at https://grafana.acme.test/d/shop",
    ]


def test_only_standing_choices_with_a_reason_are_seeded(repo, commit, git):
    for message in (
        "Switch from npm to yarn\n\nBecause npm is slow.",
        "build: switch from yarn to pnpm (#4)\n\nMara likes it because it is new. Yarn cannot\n"
        "share packages.\n\nSigned-off-by: Mara Quill <mara@shop.test>",
        "fix: use floor instead of round\n\nBecause totals were off.",
        "Adopt black",
        "Store money as cents instead of floats because floats round",
    ):
        commit(message=message)
    commit({"a": "a"}, "Replace Redis with Memcached\n\nBecause it is simpler.")
    git("revert", "--no-edit", "HEAD")
    money, pnpm = seeds(repo, [], TODAY)
    assert "**Why:** Because floats round" in money.body
    assert "to pnpm.\n\n**Why:** Yarn cannot share packages.\n" in pnpm.body
    assert pnpm.source.startswith("commit ")
    (repo / "AGENTS.md").write_text("Money is in cents, never floats.")
    assert seeds(repo, [repo / "AGENTS.md"], TODAY) == [pnpm]


def test_no_evidence_no_seeds(repo, tmp_path):
    assert seeds(repo, [], TODAY) == seeds(tmp_path, [tmp_path / "AGENTS.md"], TODAY) == []


@given(st.lists(st.sampled_from([*"[]()?@#\n ", "https://", "a.test", "Docs: "])))
def test_no_address_keeps_a_query_or_a_login(parts):
    assert not any({"?", "@"} & set(address) for _, address in pointers("".join(parts)))
