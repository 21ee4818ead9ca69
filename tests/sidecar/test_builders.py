"""HTTP, MCP and LangChain, with their examples."""

import asyncio
import http.client
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from mcp import Client, StdioServerParameters

from oldhand import OldhandMiddleware
from oldhand.sidecar import control
from tests.sidecar.conftest import wait_for

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, repo, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    done = subprocess.run(command, cwd=repo, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def port(client, repo):
    """A sidecar that the user starts, in place of the one that a hook had started."""
    client.start()
    command = [sys.executable, "-m", "oldhand", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=repo, stderr=subprocess.PIPE, text=True) as server:
        yield int(next(m for line in server.stderr if (m := re.search(r":(\d+)$", line)))[1])
        server.terminate()
        assert server.wait(60) == 0


def ask(connection, route, body=None, token=None):
    with closing(connection):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        connection.request("GET" if body is None else "POST", route, body, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


def test_http_on_tcp(port, client, repo, cli, monkeypatch):
    token = client.paths.token.read_text()

    def tcp(route, body=None, token=token):
        return ask(http.client.HTTPConnection("127.0.0.1", port), route, body, token)

    for route, body in [("/v1/events", "{}"), ("/v1/recall?query=a", None), ("/stop", "")]:
        assert tcp(route, body, None)[0] == tcp(route, body, "wrong")[0] == 401
    assert tcp("/stop", "")[0] == tcp("/hook", "")[0] == 404
    described = tcp("/openapi.json")[1]
    assert set(described["paths"]) == {"/v1/events", "/v1/recall"} and described["security"]
    assert tcp("/v1/events", '{"kind": "task"}') == (422, {"detail": "`session` is required"})
    assert "full path" in tcp("/v1/recall?query=a&project=elsewhere")[1]["detail"]

    monkeypatch.setenv("OLDHAND_TOKEN", token)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert "Run `npm run spec`" in example("http_agent.py", repo, f"http://127.0.0.1:{port}")
    assert "already running" in cli("serve", status=1).stderr


def test_by_default_http_is_only_on_the_private_socket(client, taught, repo, monkeypatch):
    sidecar = client.start()
    assert sidecar.net_connections("inet") == []
    monkeypatch.chdir(client.paths.run)
    connection = http.client.HTTPConnection("oldhand")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect("sidecar.sock")
    event = {"session": "h", "kind": "task", "text": "Fix the cart", "cwd": str(repo)}
    status, reply = ask(connection, "/v1/events", json.dumps(event))
    assert (status, reply["memories"][0]["type"]) == (200, "lesson")
    assert wait_for(lambda: control.ping(client.paths))["pid"] == sidecar.pid


def test_mcp(repo):
    assert example("mcp_client.py", repo).endswith("\nDeploy only from tags: they are signed.\n")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "oldhand", "-C", str(repo), "mcp"], env=dict(os.environ)
    )

    async def talk():
        async with Client(server) as oldhand:
            refused = await oldhand.call_tool("remember", {"text": " "})
            return refused, await oldhand.call_tool("recall_direct", {"query": "deploy tags"})

    refused, found = asyncio.run(talk())
    assert refused.is_error and "the text is empty" in refused.content[0].text
    assert "(project): Deploy only from tags" in found.content[0].text


def test_the_langchain_example(repo):
    request, note, *_ = example("langchain_agent.py", repo).split("\n", 1)
    assert request == "Fix the cart total" and "STAGE=dev" in note


def test_as_a_node_it_tells_a_thread_once_and_again_after_a_cut(taught, memory):
    graph = StateGraph(MessagesState)
    graph.add_node("memory", OldhandMiddleware(memory).before_model)
    graph.add_node("model", lambda state: {"messages": [AIMessage("Done.")]})
    graph.add_edge(START, "memory").add_edge("memory", "model")
    agent, thread = graph.compile(InMemorySaver()), {"configurable": {"thread_id": "t"}}

    def notes(*messages):
        history = asyncio.run(agent.ainvoke({"messages": list(messages)}, thread))["messages"]
        return history, sum("bin/test" in message.text for message in history)

    assert notes(HumanMessage("Fix the cart"))[1] == 1
    history, told = notes(HumanMessage("Now the taxes"))
    assert told == 1
    assert notes(*(RemoveMessage(m.id) for m in history), HumanMessage("And the fees"))[1] == 1
