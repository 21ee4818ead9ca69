"""Who the server answers, and what its routes do to the files."""

import codecs
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from oldhand.ui.guard import MAX_BODY_BYTES
from tests.sessions import note


def shown(api, ref="project:deploy"):
    return api.get("/api/memory", params={"ref": ref}).json()


def save(api, memory, text):
    fields = {"ref": memory["ref"], "version": memory["version"], "text": text}
    return api.post("/api/memory/save", json=fields)


def test_only_the_page_itself_is_answered(team, api):
    file = note(team, "deploy", "Deploy from tags")
    port = api.base_url.port
    for headers, status in [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": f"shop.example:{port}"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        memory = api.get("/api/memories").json()["memories"][0]
        retiring = api.post("/api/memory/retire", json=shown(api, memory["ref"]), headers=headers)
        assert api.get("/api/memories", headers=headers).status_code == status
        assert retiring.status_code == status and file.exists()
    assert api.get("/", headers={"Host": "shop.example"}).status_code == 403
    local = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert api.get("/api/memories", headers=local).status_code == 200
    policy = api.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_bad_requests_are_refused(repo, api):
    (repo / "notes.md").write_text("Not a memory")
    assert api.get("/..%2Fserver.py").status_code == 404
    assert api.get("/api/memory", params={"ref": str(repo / "notes.md")}).status_code == 409
    assert api.get("/api/timeline", params={"name": "nobody"}).status_code == 409
    assert api.post("/api/undo", params={"number": 10**30}).status_code == 422
    assert api.post("/api/memory/save", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


@pytest.mark.parametrize(
    "mark, encoding",
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_an_edit_keeps_the_encoding_and_is_undone_byte_for_byte(team, api, mark, encoding):
    file = note(team, "deploy", "Deploy from tags", "Café rules")
    text = file.read_text("utf-8").replace("\n", "\r\n")
    file.write_bytes(before := mark + text.encode(encoding))
    memory = shown(api)
    assert save(api, memory, memory["text"].replace("rules", "hours")).is_success
    assert file.read_bytes() == mark + text.replace("rules", "hours").encode(encoding)
    [run] = api.get("/api/review").json()["runs"]
    assert api.post("/api/undo", params={"number": run["id"]}).is_success
    assert file.read_bytes() == before


def test_an_edit_is_checked_and_redacted(team, api):
    file = note(team, "deploy", "Deploy from tags")
    memory, secret = shown(api), "ghp_" + "a1B2" * 9
    assert "no closing" in save(api, memory, "---\nname: deploy\n").json()["detail"]
    assert save(api, memory, f"{memory['text']}Use {secret}\n").json()["redacted"]
    assert secret not in file.read_text()
    assert "has changed" in api.post("/api/memory/retire", json=memory).json()["detail"]


def test_two_memories_of_one_name_are_told_apart(team, store, api):
    store.project.private_folder.mkdir(exist_ok=True)
    note(team, "deploy", "Ours")
    note(store.project.private_folder, "deploy", "Mine")
    refs = [memory["ref"] for memory in api.get("/api/memories").json()["memories"]]
    assert {shown(api, ref)["description"] for ref in refs} == {"Ours", "Mine"}


def test_the_command_prints_its_address_and_ends_on_ctrl_c(repo):
    command = [sys.executable, "-m", "oldhand", "-C", repo, "ui", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            address = process.stdout.readline().decode().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "oldhand" in httpx.get(address, trust_env=False, timeout=30).text
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0 and b"Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli("ui", "--no-open", "--port", port, status=1).stderr
