import json

from oldhand.sidecar import control


def problems(done):
    return {found["part"]: found["mend"] for found in json.loads(done.stdout) if not found["ok"]}


def test_doctor_says_how_to_mend_each_part_and_leaves_nothing_running(client, cli, team, tmp_path):
    (team / "broken.md").write_text("---\nname: [\n")
    assert set(problems(cli("doctor", "--json", status=1))) == {"hooks", "memory file"}
    (team / "broken.md").unlink()
    cli("setup", "claude-code")
    assert "a hook starts it" in cli("doctor").stdout
    assert not control.is_held(client.paths.lock)

    client.start()
    cli("setup", "codex")
    (client.paths.home / "hook" / "forward.py").write_text("")
    assert "oldhand setup claude-code" in problems(cli("doctor", "--json", status=1))["Claude Code"]
    cli("setup", "claude-code")
    assert "/hooks" in problems(cli("doctor", "--json", status=1))["Codex"]
    assert "Stopped" in cli("stop").stdout and "not running" in cli("stop").stdout
