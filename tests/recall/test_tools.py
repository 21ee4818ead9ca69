"""The four tools, the overview, the topic tree and passages."""

import asyncio
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from oldhand import Memory, Oldhand
from oldhand.store.index.topics import Topic
from oldhand.text.passages import passages
from oldhand.tools import recall, toolbox
from tests.model_server import ModelServer, by_words, failure
from tests.recall.conftest import INVOICES, names, task
from tests.sessions import edit, note, play, session

SEARCHES = [
    ("direct", "deploy-from-tags", "deploy-from-tags"),
    ("shallow", "rounding of totals", "invoices"),
    ("deep", "Hello there, good morning to all. Please renew the signing certificate.", "handbook"),
    ("topics", "money/exports", "ledger-export"),
]


def found(memory, query, depth, limit=5):
    return [hit.name for hit in memory.recall(query, depth=depth, limit=limit)]


@pytest.mark.parametrize("depth, query, name", SEARCHES)
def test_each_tool_from_the_command_line(shop, cli, depth, query, name):
    [hit] = json.loads(cli("recall", query, "--depth", depth, "-k", 1, "--json").stdout)
    assert hit["name"] == name and 0 <= hit["score"] <= 1


def test_each_tool_and_the_overview_through_mcp(shop, repo):
    arguments = ["-m", "oldhand", "-C", str(repo), "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def talk():
        async with Client(server) as oldhand:
            assert "Topics: money (2), deploy (1)" in oldhand.instructions
            for depth, query, name in SEARCHES:
                answer = await oldhand.call_tool(f"recall_{depth}", {"query": query})
                assert answer.content[0].text.startswith(f"## {name} (")

    asyncio.run(talk())


@pytest.mark.parametrize("depth", ["direct", "shallow", "deep", "topics"])
@pytest.mark.parametrize("query", ["", " ", '"a" OR NEAR(', "/", "🚀", "word " * 5_000])
def test_no_query_breaks_a_tool(embeddings, shop, memory, depth, query):
    assert len(memory.recall(query, depth=depth, limit=2)) <= 2


def test_direct_wants_every_word(shop, memory):
    assert found(memory, "signed tags", "direct") == ["deploy-from-tags"]
    assert found(memory, "signed cheques", "direct") == []


def test_deep_follows_links_and_reads_a_long_request_to_its_end(shop, memory):
    assert found(memory, "invoice rounding", "shallow") == ["invoices"]
    assert found(memory, "invoice rounding", "deep") == ["invoices", "ledger-export"]
    long = "Lorem ipsum dolor sit amet. " * 40 + "The accountant wants other semicolons."
    assert found(memory, long, "shallow") == []
    assert found(memory, long, "deep") == ["ledger-export"]


def test_deep_finds_the_task_that_edited_the_file_which_the_request_names(memory):
    tasks = {"Speed up the export": "sql/query.py", "Speed up the import": "web/forms.py"}
    play(memory, *(session(edit(path), task=text) for text, path in tasks.items()))
    assert found(memory, "Speed up sql.query", "deep", 1) == ["speed-up-export"]
    assert found(memory, "Speed up web/forms", "deep", 1) == ["speed-up-import"]


def test_the_tree_opens_a_level_at_a_time(shop, memory, cli):
    topics = toolbox.recall_tools(memory._service.store)["topics"]
    assert toolbox.call(topics, "", 5)[0].startswith("Topics: money (2), deploy (1)\n\n## handbook")
    assert toolbox.call(topics, "Money", 5)[0].startswith(
        "Topics: money/exports (1)\n\n## invoices"
    )
    assert found(memory, "semicolons for the accountant", "topics")[0] == "ledger-export"
    assert json.loads(cli("topics", "money", "--json").stdout)["topics"] == {"money/exports": 1}
    assert "there is no topic" in cli("topics", "cats", status=1).stderr


def test_the_overview_stays_small(team, memory):
    store = memory._service.store
    assert recall.overview(store) == "There are no memories."
    for n in range(200):
        note(team, f"n{n}", f"Service {n} is fine", extra=f"topic: area{n}\n")
    store.refresh()
    assert recall.overview(store).startswith("Memories: 200 project")
    assert len(recall.overview(store)) < 600


WORDS = [
    "deploy",
    "Tests",
    "tests",
    "other",
    "tasks",
    "迁移",
    "Größe",
    "a/b",
    "x_y",
    "İl",
    "42",
    " ",
]
titles = st.lists(st.sampled_from(WORDS), max_size=4)
memories = st.builds(
    Memory,
    name=st.just("note"),
    type=st.sampled_from(["project", "task"]),
    description=titles.map(" ".join),
    body=st.just(""),
    topic=st.one_of(st.just(""), titles.map("/".join)),
)


@given(st.lists(memories, min_size=8, max_size=60))
def test_every_memory_is_reached_once_by_following_the_names(members):
    root, reached = Topic((), members), []
    waiting = [""]
    while waiting:
        topic = root.find(waiting.pop())
        reached += topic.memories
        waiting += [child.name for child in topic.children]
    assert sorted(map(id, reached)) == sorted(map(id, members))


PIECES = ["word ", "End. ", "\n", "\n\n", "# Title\n", "句子。", "x" * 150, "\t", "Is it? "]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join), st.integers(40, 400))
def test_passages_keep_all_the_text_in_order_and_stay_short(text, size):
    cut = passages(text, size)
    assert "".join("".join(cut).split()) == "".join(text.split())
    assert all(0 < len(passage) <= 3 * size for passage in cut)


def test_cjk_is_found_and_injected_without_embeddings(team, memory):
    note(team, "migrations", "提交前先运行pytest检查数据库迁移")
    assert found(memory, "迁移", "shallow") == found(memory, "pytest", "shallow") == ["migrations"]
    assert names(memory.observe(task("帮我检查数据库迁移，然后提交"))) == ["migrations"]
    assert not memory.observe(task("把按钮改成绿色", "other"))


def test_the_last_of_5000_memories_is_recalled(team, repo):
    for n in range(4_999):
        (team / f"project_{n}.md").write_text(f"Service s{n} keeps its rows in table t{n}.")
    note(team, "zebra", "Invoice totals are rounded half to even")
    with Oldhand(repo) as memory:
        assert names(memory.observe(task(INVOICES))) == ["zebra"]


def test_an_endpoint_that_fails_midway_leaves_the_words(shop, repo, monkeypatch, request):
    def embed(asked):
        return by_words(asked) if len(server.embedding_requests) < 4 else failure(500)

    with ModelServer(embed=embed) as server:
        monkeypatch.setenv("OLDHAND_EMBEDDINGS", f"{server.url} {request.node.name}")
        with Oldhand(repo) as memory:
            assert names(memory.observe(task(INVOICES))) == ["invoices"]
            for depth, query, name in SEARCHES:
                assert found(memory, query, depth)[0] == name
        assert len(server.embedding_requests) == 4


def test_direct_finds_a_name_that_begins_with_its_type(team, memory):
    note(team, "project_status", "Where the work stands")
    assert [m.name for m in memory.recall("project_status", depth="direct")] == ["project_status"]
