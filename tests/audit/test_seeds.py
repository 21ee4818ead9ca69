from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from oldhand.audit.commits import explained_commits
from oldhand.audit.systems import pointers, references
from oldhand.audit.tree import Tree
from tests.rules import RULES

TODAY = date(2099, 1, 1)
README = """[![CI](https://shields.io/x.svg)](https://buildkite.com/acme/shop)
Built on [Flask](https://flask.readthedocs.io). See the Flask docs at https://flask.test.
Start with https://acme.atlassian.net/browse/SHOP-12.
Latency: https://grafana.acme.test/d/shop?token=hunter2
Errors: https://user:hunter2@sentry.acme.test/1
Documentation: https://docs.acme.test/
"""


def seeds(root, instructions):
    return references(Tree(root, RULES), instructions, TODAY)


def test_systems_are_seeded_unless_the_instructions_name_them(repo, commit):
    commit({"README.md": README, "AGENTS.md": "Docs: docs.acme.test"})
    assert [m.description for m in seeds(repo, [repo / "AGENTS.md"])] == [
        "Issues are tracked at https://acme.atlassian.net/browse/SHOP",
        "Dashboards are at https://grafana.acme.test/d/shop",
    ]


def test_only_standing_commits_that_explain_something_are_read(repo, commit, git):
    commit(message="Adopt black")
    commit(message="Switch to pnpm\n\nYarn cannot share packages.\n\nSigned-off-by: Mara Quill")
    commit({"a": "a"}, "Replace Redis with Memcached\n\nBecause it is simpler.")
    git("revert", "--no-edit", "HEAD")
    [read] = explained_commits(Tree(repo, RULES))
    assert (read.subject, read.body) == ("Switch to pnpm", "Yarn cannot share packages.")


def test_no_evidence_no_seeds(repo, tmp_path):
    assert seeds(repo, []) == seeds(tmp_path, [tmp_path / "AGENTS.md"]) == []


@given(st.lists(st.sampled_from([*"[]()?@#\n ", "https://", "a.test", "Docs: "])))
def test_no_address_keeps_a_query_or_a_login(parts):
    assert not any({"?", "@"} & set(address) for _, address in pointers("".join(parts), RULES))
