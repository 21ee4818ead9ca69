import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.audit import tree as asking
from oldhand.audit.cited import citations
from oldhand.audit.staleness import Checkout, Gone, follow_renames
from oldhand.audit.symbols import hunks
from oldhand.models.memory import Memory, Triggers
from tests.rules import RULES

CODE = "def charge_card(order):\n    return order.total\n"
FILES = {
    "src/pay/card.py": CODE,
    "Makefile": "seed:\n\techo seed\n",
    "package.json": '{"scripts": {\n"e2e": "playwright test"\n}}\n',
}
ALL = "Call `charge_card()` in `src/pay/card.py`, after `make seed` and `npm run e2e`."


def note(body, **fields):
    return Memory(**{"name": "n", "type": "project", "description": "d", "body": body} | fields)


def check(root, memory, seen=()):
    return Checkout(root, RULES).check([memory], {memory.key: seen})[memory.key]


def test_only_what_once_existed_is_gone(repo, commit):
    commit(FILES | {"app.js": "useEffect()\n"})
    memory = note(f"{ALL} See `never/was.py`, `useEffect` and `make docs`.")
    assert len(check(repo, memory).present) == 4
    commit(dict.fromkeys([*FILES, "app.js"]) | {"CHANGELOG.md": "def charge_card is gone"})
    assert set(check(repo, memory).gone) == {
        Gone("path", "src/pay/card.py"),
        Gone("symbol", "charge_card"),
        Gone("command", "make seed"),
        Gone("command", "npm run e2e"),
    }


def test_chains_of_renames_are_followed(repo, commit, git):
    commit(FILES)
    for old, new in (("pay", "cash"), ("cash", "billing")):
        git("mv", f"src/{old}", f"src/{new}")
        commit()
    for name in ("take_card", "bill_card"):
        commit({"src/billing/card.py": CODE.replace("charge_card", name)})
    commit({"Makefile": "fill:\n\techo seed\n"})
    memory = note(ALL, scope="src/pay", triggers=Triggers(paths=("src/pay/**",)))
    moved = follow_renames(memory, check(repo, memory).gone)
    assert moved.body == (
        "Call `bill_card()` in `src/billing/card.py`, after `make fill` and `npm run e2e`."
    )
    assert (moved.scope, moved.triggers.paths) == ("src/billing", ("src/billing/**",))
    assert not check(repo, moved).gone


def test_a_rename_leaves_lookalikes_alone():
    memory = note("The api: `./api/a.py`, `web/api/a.py`, `api/a.pyi`.", scope="api")
    moved = follow_renames(memory, [Gone("path", "api", "v2"), Gone("path", "api/a.py", "b.py")])
    assert (moved.body, moved.scope) == ("The api: `./b.py`, `web/api/a.py`, `v2/a.pyi`.", "v2")


def test_switching_branches_retires_nothing(repo, commit, git):
    commit({"README": "shop"})
    git("checkout", "-b", "feature")
    commit(FILES)
    memory = note(f"{ALL} Mind `card.py`.")
    seen = check(repo, memory).present
    git("checkout", "trunk")
    assert not check(repo, memory, seen).gone
    git("branch", "-D", "feature")
    assert len(check(repo, memory, seen).gone) == 5


@pytest.mark.parametrize(
    ("body", "stale"),
    [
        ("`src/pay/card.py` was removed; use Stripe.", False),
        ("We deleted `charge_card` in May.", False),
        ("Run `tox`, not `make seed`.\n\n**Why:** `make seed` wipes the database.", False),
        ("Don't use `make seed`.", False),
        ("Don't forget `make seed`.", True),
        ("Never push without `make seed`.", True),
        ("Use `make seed` instead of `psql`.", True),
    ],
)
def test_what_the_memory_gives_up_on_is_not_missed(repo, commit, body, stale):
    commit(FILES)
    commit(dict.fromkeys(FILES))
    assert bool(check(repo, note(body)).gone) == stale


def test_a_learned_lesson_depends_only_on_its_fix(repo, commit):
    commit(FILES)
    body = "Run `npm run e2e`, not `make seed`. Otherwise: `cannot open src/pay/card.py`"
    lesson = note(body, type="lesson", id="l1", triggers=Triggers(commands=("make seed",)))
    commit(dict.fromkeys(FILES))
    assert check(repo, lesson).gone == (Gone("command", "npm run e2e"),)


def test_build_output_comes_and_goes(repo, commit):
    commit({"gen/app.js": "x"})
    commit({"gen/app.js": None, ".gitignore": "gen/\n"})
    assert not check(repo, note("See `gen/app.js` in `gen/`."), {"path:gen/app.js"}).gone


def test_outside_git_earlier_checks_decide(tmp_path):
    (tmp_path / "card.py").write_text(CODE)
    (tmp_path / "other.py").touch()
    memory = note("`charge_card` is in `card.py`.")
    seen = check(tmp_path, memory).present
    (tmp_path / "card.py").unlink()
    assert not check(tmp_path, memory).gone
    assert len(check(tmp_path, memory, seen).gone) == 2


def test_links_and_configured_programs_are_left_alone(repo, commit, git, tmp_path):
    (tmp_path / "outside.py").write_text("def far_away(): ...")
    (repo / "link.py").symlink_to(tmp_path / "outside.py")
    commit(FILES | {".gitattributes": "* diff=own\n"})
    commit(dict.fromkeys(FILES))
    for setting in ("diff.external", "diff.own.textconv", "core.fsmonitor", "core.pager"):
        git("config", setting, f"touch {tmp_path}/ran; cat")
    report = check(repo, note(f"{ALL} `far_away` `../outside.py`"))
    assert (len(report.gone), report.present) == (4, frozenset())
    assert not (tmp_path / "ran").exists()


def test_git_is_asked_a_bounded_number_of_times(repo, commit, monkeypatch):
    commit(FILES)
    calls, ask = [], asking.ask
    monkeypatch.setattr(asking, "ask", lambda *a, **k: calls.append(a) or ask(*a, **k))
    notes = [note(f"`a/{n}.py` `do_{n}`", name=str(n)) for n in range(300)]
    seen = {m.key: {f"path:a/{m.name}.py", f"symbol:do_{m.name}"} for m in notes}
    assert all(len(r.gone) == 2 for r in Checkout(repo, RULES).check(notes, seen).values())
    assert len(calls) <= 13


@given(st.lists(st.sampled_from([*"`/\\.*\n a_-+", "..", "make ", "diff --git \n", "@@ \n"])))
def test_any_text_is_read_and_no_path_leads_out(parts):
    list(hunks("".join(parts)))
    for citation in citations(note("".join(parts)), RULES):
        assert citation.kind != "path" or not {"", ".."} & set(citation.name.split("/"))
