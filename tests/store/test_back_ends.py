"""One suite for the embedded store and the fleet's. `opened()` is another process's view of it."""

import itertools
import threading
from contextlib import closing, suppress
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oldhand import Event, Memory
from oldhand.engine.core import Engine
from oldhand.engine.stats.report import report
from oldhand.models.evidence import Assessment, Finding, Fix, Recap, Relation, Saying
from oldhand.models.footprint import Footprint
from oldhand.models.review import Proposal, retiring
from oldhand.models.trace import Trace
from oldhand.settings import Settings
from oldhand.store.embedded import EmbeddedStore
from oldhand.store.project import locate
from oldhand.team.server.store import FleetStore
from oldhand.tools import curate, review, transfer
from oldhand.tools.forget import forget
from oldhand.tools.update import editing
from tests.model_server import ModelServer
from tests.rules import RULES
from tests.sessions import wrong_runner


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.only_with_all)])
def opened(request, tmp_path, project_name):
    stores = []

    def open_store(embeddings="off", name="shop"):
        if request.param == "fleet":
            postgres, stack = map(request.getfixturevalue, ("postgres", "databases"))
            project = f"{project_name}-{name}"
            stores.append(FleetStore(postgres, project, embeddings, stack.chroma_url, tmp_path))
        else:
            (tmp_path / name).mkdir(exist_ok=True)
            chosen = Settings(tmp_path / "home", embeddings)
            stores.append(EmbeddedStore(locate(tmp_path / name, chosen), chosen))
        return stores[-1]

    yield open_store
    for store in stores:
        store.close()


@pytest.fixture
def store(opened):
    return opened()


def event(session="s", kind="task", **fields):
    return Event(session=session, kind=kind, **fields)


def finding(session, number=1, signature="make"):
    fix = Fix(kind="program", signature=signature, command="make test")
    day = date(2026, 3, 1)
    return Finding(session=session, events=(number, 9), day=day, symptom="no", failed="x", fix=fix)


def bodies(store):
    store.glance()
    return sorted(memory.body for memory in store.memories)


def test_a_late_event_takes_its_place_unless_reflection_has_been_there(store):
    journal = store.journal
    for name in "ace":
        journal.append(event(text=name, id=name))
    store.injections.queue("s", "memory", "why", "note", False)
    store.injections.deliver("s")
    lists = dict.fromkeys(("attention", "short_circuited", "tools", "memories"), ())
    store.injections.save_pass("s", "{}", Trace(number=3, kind="", about="", judge="", **lists))

    def late(name, after):
        return journal.append(event(text=name, id=name, after=after))

    assert (late("b", "a"), late("d", "c"), late("b", "a")) == (2, 4, None)
    assert (store.injections.told("s"), store.injections.traces("s")[0].number) == (
        {"memory": 5},
        5,
    )
    journal.mark_reflected("s", Recap(events=3), None)
    assert (late("x", "a"), late("y", "unknown")) == (4, 7)
    journal.append(event(kind="session_end"))
    journal.mark_attempt("s")
    assert late("z", "d") == 9 and journal.unread()[0].has_ended
    assert journal.append(event(kind="message", id="b", rewound=True)) is None
    assert "".join(each.text for each in journal.events("s")) == "acxdeyz"
    assert journal.rewound("s") == [2]


def test_events_keep_their_order_and_count_once(store, opened):
    journal = store.journal
    sent = [event(text="迁移?", id="1"), event(kind="message"), event(text="again", id="1")]
    assert list(map(journal.append, sent)) == [1, 2, None]
    assert journal.append(event("other", id="1")) == 1
    assert journal.append_past([event("resumed", id="1"), event("resumed", id="2")]) == 1
    theirs = opened().journal
    assert theirs.events("s") == sent[:2] and theirs.events("s", 2, 1) == sent[1:2]
    assert theirs.lengths() == {"s": 2, "other": 1, "resumed": 1}
    assert (theirs.latest(2), theirs.find(""), theirs.find("resume")) == (
        ["other", "resumed"],
        "resumed",
        "resumed",
    )
    assert theirs.live_since("resumed") is None and theirs.last_live_event()


def test_the_journal_says_what_is_due(store):
    journal = store.journal
    for name in ("a", "a", "b"):
        journal.append(event(name, "session_end"))
    journal.mark_reflected("a", Recap(events=2, steps=4), 0)
    journal.mark_reflected("a", Recap(events=1), None)
    journal.mark_attempt("b")
    journal.mark_failed("b", "it broke")
    [due] = journal.unread()
    assert (due.name, due.attempts, due.problem, due.has_ended) == ("b", 1, "it broke", True)
    assert [s.only_for_model for s in journal.unread(by_model=True)] == [True, False]
    assert [s.name for s in journal.unread(by_model=True, only=["a", "z"])] == ["a"]
    journal.mark_read_by_model("a", 2)
    assert journal.unread(by_model=True, only=["a"]) == journal.unread(only=[]) == []


def test_a_note_waits_rides_once_and_can_be_taken_back(store):
    store.journal.append(event())
    notes = store.injections
    notes.queue("s", "one", "why", "First", True)
    notes.queue("s", "two", "why", "Second", False)
    assert notes.is_holding("s") and notes.told("s") == {}
    assert notes.deliver("s") == [("one", "why", "First"), ("two", "why", "Second")]
    assert not notes.deliver("s")
    notes.take_back("s", ["one"])
    store.journal.append(event())
    assert not notes.is_holding("s") and notes.deliver("s") == [("one", "why", "First")]
    assert notes.told("s") == {"one": 2, "two": 1} and notes.sessions_told("one") == 1
    assert [row[0] for row in notes.since("s", 2)] == ["one"]
    assert [(d.number, len(d.notes)) for d in store.figures.deliveries("s")] == [(1, 1), (2, 1)]
    fields = dict.fromkeys(("attention", "short_circuited", "tools", "memories"), ())
    trace = Trace(number=2, kind="task", about="", judge="local", **fields)
    notes.save_pass("s", "{}", trace)
    assert (store.figures.traces("s", [2]), store.figures.traces("s", [1])) == ([trace], [])


def test_evidence_adds_up_and_follows_a_merge(store, opened):
    evidence, theirs = store.evidence, opened()
    assert theirs.evidence.shares() == {}
    with store.run("test"):
        evidence.add(finding("a"), "one")
        evidence.add(finding("b"), None)
        for memory, session, outcome in [
            ("one", "a", "hit"),
            ("one", "a", "untouched"),
            ("one", "b", "untouched"),
            ("two", "a", "harmless"),
            ("two", "c", "heeded"),
        ]:
            evidence.set_outcome(memory, session, outcome, 10)
        for effect in ("helped", "unused"):
            evidence.add_assessment("two", Assessment(effect=effect, why="", session="c"))
        evidence.add_saying("two", Saying(session="d", events=(1,), quote="Use make"))
        evidence.add_noise(["warning", "warning"])
    theirs.glance()
    assert theirs.evidence.shares() == {"one": 0.5, "two": 0.5}
    assert evidence.findings(None) == [finding("b")] and evidence.is_noise("warning")
    assert evidence.lessons_with_fix("make") == ["one"]
    evidence.move("two", "one")
    assert evidence.outcomes("one", -1) == {"a": "hit", "b": "untouched", "c": "heeded"}
    assert (evidence.backing("one"), evidence.effect("one").helped) == (3, 1)
    assert evidence.said_without_reaction() == ["one"]
    assert store.figures.hits() == [("one", "a", "a")]


def test_the_latest_footprints_are_kept_in_order(store, opened):
    def taken(name, **fields):
        return Footprint(session=name, day=date(2026, 3, 1), **fields)

    again = taken("b", steps={"make": 3}, passed=["make"])
    with editing(store, "reflection"):
        for footprint in (taken("a"), taken("b"), taken("c"), again):
            store.footprints.save(footprint, keep=2)
    for view in (store, opened()):
        assert view.footprints.recent() == [again, taken("c")]
        assert view.footprints.of("b") == again and view.footprints.of("a") is None


def test_an_unproven_memory_stays_held_through_a_revision(store):
    old = Memory(id="1", name="tabs", type="project", description="Use tabs", body="Use tabs")
    with editing(store, "upgrade") as editor:
        editor.hold(old := editor.create(old), "unproven", "a guess")
        new = editor.revise(old, old.model_copy(update={"body": "Use tabs in Makefiles"}))
    assert store.ledger.why_held(old) == store.ledger.why_held(new) == "a guess"
    [(proposal, _)] = review.pending(store)
    review.reject(store, proposal.id)
    assert not store.ledger.why_held(new) and review.pending(store) == []


def test_holds_relations_and_proposals(store):
    one, other = (curate.remember(store, text, "project") for text in ("Use tabs", "Use spaces"))
    ledger, proposals = store.ledger, store.proposals
    assert ledger.hold(one, "wrong", "it misled") and not ledger.hold(one, "wrong", "it misled")
    assert ledger.why_held(one) == "it misled"
    assert not ledger.why_held(one.model_copy(update={"body": "Mended"}))
    for _ in range(2):
        ledger.mark_checked(one, [(other, Relation(kind="conflict", why="indents"))])
        ledger.note_citations(one.key, ["Makefile"])
    assert ledger.found_in_conflict(other, one) and ledger.unchecked([one, other]) == [other]
    assert len(ledger.relations()) == 1 and ledger.citations_seen(one.key) == ["Makefile"]
    proposal = Proposal(kind="conflict", summary="Retire it", steps=[retiring(one)])
    assert proposals.add(proposal) and not proposals.add(proposal)
    [(listed, diff)] = review.pending(store)
    assert "-Use tabs" in diff and bodies(store) == ["Use spaces", "Use tabs"]
    review.accept(store, listed.id)
    assert bodies(store) == ["Use spaces"] and proposals.last_open() == 0
    proposals.react(one.key, ["rule"], False)
    proposals.react(one.key, ["rule"], True)
    assert proposals.reactions(0) == [("rule", True, "")] and proposals.last_on_rule("recall") == 0


@pytest.mark.parametrize("ending", ["dry", "error"])
def test_a_run_is_all_or_nothing(store, opened, ending):
    memory = Memory(name="a", type="project", description="A", body="A")
    with suppress(KeyError), editing(store, "test", dry=ending == "dry") as editor:
        editor.create(memory)
        store.evidence.add(finding("a"), memory.key)
        editor.afterwards.append(lambda: store.journal.append(event()))
        if ending == "error":
            raise KeyError
    for view in (store, opened()):
        assert bodies(view) == view.evidence.findings(memory.key) == view.journal.latest(1) == []


def test_a_change_is_seen_by_others_and_undone_byte_for_byte(store, opened):
    theirs, written = (
        opened(),
        b"\xef\xbb\xbf---\r\n# mine\r\nname: a\r\n---\r\nDeploy on Mondays\r\n",
    )
    with editing(store, "by hand") as editor:
        editor.create_as(store.project.private_folder / "ops/a.md", written, is_edited=True)
    assert bodies(theirs) == ["Deploy on Mondays"]
    with editing(theirs, "clean-up") as editor:
        editor.retire(theirs.memories[0])
    assert bodies(store) == [] and store.index.search("Mondays", 3, None) == []
    assert review.undo(store, None).cause == "clean-up"
    assert bodies(theirs) and theirs.memories[0].file.read_bytes() == written
    assert store.changes.versions("project:a") == [written, None, written]
    assert store.changes.latest_undoable().cause == "by hand"


def test_writers_take_turns(opened):
    def write(store, who):
        for number in range(5):
            curate.remember(store, "The same fact", "project")
            curate.remember(store, f"Fact {number}. By {who}", "project")

    writers = [threading.Thread(target=write, args=(opened(), who)) for who in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    memories = opened().memories
    assert len(memories) == len({memory.name for memory in memories}) == 21


def test_projects_share_nothing(store, opened):
    curate.remember(store, "Use pnpm", "project")
    store.journal.append(event())
    other = opened(name="blog")
    assert other.memories == other.journal.latest(5) == other.changes.runs(5) == []


def test_forgetting_reaches_the_history_the_journal_and_other_views(store, opened):
    text, theirs = "The staging host is called quince-harbour", opened()
    store.journal.append(event(text=f"Note this. {text}"))
    name = curate.remember(store, text, "project").name
    assert bodies(theirs) == [text]
    assert forget(store, [name], lambda _: [], True).sessions == {"s"}
    assert bodies(theirs) == [] and theirs.journal.events("s") == [event()]
    assert "quince" not in repr(theirs.changes.runs(9))
    files = [file for file in theirs.project.state.rglob("*") if file.is_file()]
    assert files and not [file for file in files if b"quince" in file.read_bytes()]


def test_retention_spares_what_is_unread(store):
    for name in ("read", "unread"):
        store.journal.append(event(name, text="Words"))
    store.journal.mark_reflected("read", Recap(events=1, steps=3, opening="Words"), None)
    assert store.eraser.expire(days=0) == 1
    assert [store.figures.opening(name) for name in ("read", "unread")] == ["", "Words"]
    assert [(row.erased, row.steps) for row in store.figures.sessions()] == [(1, 3), (0, 0)]


def test_erased_events_keep_their_numbers_when_a_session_is_read_again(store):
    store.journal.append(event(text="Words"))
    store.journal.mark_reflected("s", Recap(events=1), None)
    store.eraser.expire(days=0)
    store.journal.mark_unread(["s"])
    assert store.journal.fixed("s") == 1


def test_search_by_meaning_goes_through_chroma_and_follows_changes(opened):
    with ModelServer() as server:
        one, other = opened(f"{server.url} words"), opened(f"{server.url} words")
        for number in range(20):
            curate.remember(one, f"Shelf {number} holds part{number}", "project")

        def nearest(store, text):
            store.glance()
            store.index.search(text, 1, False)
            [document, *_] = store.index._vectors.nearest(store.index.embed(text), False, 1)
            return store.index.catalog.documents[document].body

        assert nearest(one, "7 part7") == "Shelf 7 holds part7"
        assert len(one.index._vectors._chroma.held) == 20
        server.embedding_requests.clear()
        assert nearest(other, "9 part9") == "Shelf 9 holds part9"
        assert "Shelf" not in str(server.embedding_requests)
        forget(other, ["shelf-7-holds-part7"], lambda _: [], False)
        assert nearest(one, "7 part7") != "Shelf 7 holds part7"
        assert len(one.index._vectors._chroma.held) == 19


def test_the_agents_learn_and_recall_on_it_and_it_exports(store, opened, tmp_path):
    engine = Engine(tmp_path, Settings(tmp_path / "home", "off"), store=store)
    for events in (wrong_runner(), wrong_runner("tests/test_tax.py")):
        told = [engine.observe(Event.parse(fields)).context for fields in events]
        assert not engine.reflect(engine.due(), check_store=True).problems
    assert "bin/test" in told[1]
    assert (report(engine).totals.sessions, report(engine).totals.repeated_failures) == (2, 1)
    bundle, other = transfer.pack(store), opened(name="copy")
    transfer.unpack(other, bundle.model_dump_json().encode(), tmp_path, lambda _: "", RULES)
    assert transfer.pack(other) == bundle and len(bundle.memories) == 3


WORDS = st.sampled_from(["apple", "birch", "迁移", "100%_'?"])
STEPS = st.tuples(st.sampled_from(["remember", "forget", "retire", "undo"]), WORDS, st.booleans())
_names = itertools.count()


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=3, max_size=10))
def test_after_any_history_every_view_agrees(opened, history):
    name, expected = str(next(_names)), {}
    views = [opened(name=name), opened(name=name)]
    for action, word, which in history:
        view = views[which]
        if action == "remember":
            expected[word] = curate.remember(view, word, "project")
        elif word in expected and action == "forget":
            forget(view, [expected.pop(word).name], lambda _: [], False)
        elif word in expected:
            with editing(view, "test") as editor:
                editor.retire(editor.find(expected[word].key))
            review.undo(views[not which], None) if action == "undo" else expected.pop(word)
        assert bodies(views[0]) == bodies(views[1]) == sorted(expected)
    with closing(opened(name=name)) as fresh:
        assert bodies(fresh) == sorted(expected)
