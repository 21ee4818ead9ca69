"""Use the release as a person would, and keep what it writes. `regenerate` runs this."""

import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from ruamel.yaml import YAML

import oldhand
from oldhand.team.server.stack import find_postgres
from tests.released import probes, server, story
from tests.released.regenerate import CHECKOUT
from tests.released.stores import FIXTURES, PYTHON, ROOT, Machine, unpack
from tests.stacks import scratch_stack

CLIENTS = ("claude-code", "codex", "gemini-cli", "copilot-cli", "vscode-copilot")
_WARY = "---\nsettings: {keep: 99}\n---\n"
_ORIGINS = ("user", "repository", "project")


def main():
    assert not Path(oldhand.__file__).is_relative_to(CHECKOUT), "run `regenerate` instead"
    shutil.rmtree(FIXTURES, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_data_folder(Machine.new(scratch / "data"))
        write_rules(unpack(scratch / "rules"))
        write_hooks(Machine.new(scratch / "hooks"))
        promise("commands", probes.commands())
        promise("python_names", probes.python_names())
        promise("protocol", probes.protocol(only_required=True))
        for probe in (probes.output, probes.mcp_tools, probes.sidecar_routes, probes.page_routes):
            promise(probe.__name__, probe(unpack(scratch / probe.__name__)))
        with scratch_stack() as stack:
            stack.start_postgres()
            stack.start_chroma()
            write_server(stack, Machine.new(scratch / "sender"))
            machine, database = Machine.new(scratch / "reader"), server.restore(stack, "restored")
            with server.serving(stack, database) as url:
                machine.run("connect", url, OLDHAND_TOKEN=server.TOKEN)
                promise("team_server", probes.team_server(machine, url, server.TOKEN, database))


def write_data_folder(machine):
    # Or the journal would empty as the fixture ages.
    (machine.home / "settings.toml").write_text("format = 1\nretention_days = 36500\n")
    story.write_by_hand(machine.team)
    machine.run("ingest", events=story.taught())
    (machine.home / "rules").mkdir()
    (machine.home / "rules/statements.md").write_text(_WARY)
    machine.run("ingest", events=story.doubtful())
    shutil.rmtree(machine.home / "rules")
    keep_contents(machine, "contents.json", **curate(machine))
    keep("export.json", machine.run("export").stdout, machine)
    machine.run("ingest", "--no-reflect", events=story.unread())
    keep("events.jsonl", machine.run("export", "--events").stdout, machine)
    shutil.rmtree(machine.state / "index")  # a cache, and binary
    keep_folder("home", machine.home, machine)
    keep_folder("team", machine.team, machine)


def curate(machine):
    [approved] = [p for p in machine.json("review", "--waiting") if "archives" in p["summary"]]
    machine.run("review", "--accept", approved["id"])
    machine.run(
        "remember", "--name", story.REMEMBERED, "Refunds above 500 euros need a second approver."
    )
    remembering = machine.json("log")[0]["id"]
    machine.run("remember", "--name", story.USER, "--type", "user", "I like short replies.")
    machine.run("remember", "--name", story.UNDONE, "Staging is reset every Monday.")
    machine.run("undo")
    machine.run("audit", "--fix", status=1)
    return {"remembering": remembering}


def keep_contents(machine, name, **more):
    """What the release says of its own store."""
    memories = machine.json("list")
    contents = {
        "memories": memories,
        "evidence": {m["name"]: machine.json("show", m["name"])["evidence"] for m in memories},
        "open": machine.json("review"),
        "waiting": machine.json("review", "--waiting"),
        "log": machine.json("log", "-n", 100),
    }
    assert contents["open"] and contents["waiting"]
    keep(name, json.dumps(contents | more, indent=1) + "\n", machine)


def write_rules(machine):
    """Every key of every rule is overridden to no effect. Those of `recall` have one, too."""
    effects = {
        "user": {"note_characters": 300},
        "repository": {"note_characters": 400},
        "project": {"tokens_priming": 1},
    }
    for number, path in enumerate(sorted(Path(oldhand.__file__).parent.glob("rules/*.md"))):
        own = YAML(typ="safe").load(path.read_text().split("---\n")[1]).get("settings", {})
        for origin in _ORIGINS if path.stem == "recall" else [_ORIGINS[number % 3]]:
            fields = {"settings": _numbers(own), "add": _words(own)}
            if path.stem == "recall":
                fields = fields if origin == "user" else {"settings": {}}
                fields["settings"] |= effects[origin]
            (folder := machine.rule_folders[origin]).mkdir(exist_ok=True)
            with (folder / path.name).open("w") as file:
                file.write("---\n")
                YAML().dump({"format": 1} | {k: v for k, v in fields.items() if v}, file)
                file.write(f"---\nThe {origin}'s own words on {path.stem}.\n")
    (machine.home / "rules/lunch.md").write_text("---\nwhen: task\n---\nLunch is no convention.\n")
    assert machine.run("rules").stderr == ""
    for origin, folder in machine.rule_folders.items():
        keep_folder(f"rules/{origin}", folder, machine)


def _numbers(settings):
    found = {k: _numbers(_first(v)) if isinstance(v, dict) else v for k, v in settings.items()}
    return {k: v for k, v in found.items() if v != {} and not isinstance(v, str | list)}


def _words(settings):
    found = {}
    for key, value in settings.items():
        if isinstance(value, dict) and (inner := _words(_first(value))):
            found[key] = inner
        elif isinstance(value, list):
            found[key] = [["zyx", "zyy"]] if value and isinstance(value[0], list) else ["zyx"]
        elif isinstance(value, str) and key != "type":
            found[key] = "zyx"
    return found


def _first(mapping):
    return dict([next(iter(mapping.items()))])


def write_hooks(machine):
    files = {}
    for client in CLIENTS:
        [report] = machine.json("setup", client)
        files[client] = str(Path(report["changes"][0]["file"]).relative_to(machine.user))
    keep("hooks/clients.json", json.dumps(files, indent=1) + "\n")
    keep_folder("hooks/user", machine.user, machine)
    keep("hooks/home/setup.json", (machine.home / "setup.json").read_text(), machine)
    keep("hooks/home/hook/forward.py.txt", (machine.home / "hook/forward.py").read_text())


def write_server(stack, machine):
    token = machine.json("token", "create", "shop", OLDHAND_DATABASE_URL=stack.database_url)[
        "token"
    ]
    story.write_by_hand(machine.team)
    with server.serving(stack, {}) as url:
        machine.run("connect", url, OLDHAND_TOKEN=token)
        machine.run("push")
        machine.run("ingest", events=story.taught())
        (rules := machine.rule_folders["repository"]).mkdir()
        (rules / "statements.md").write_text(_WARY.replace("99", "6"))
        machine.run("push")
        machine.run("ingest", events=story.doubtful())
        shutil.rmtree(rules)
        machine.run("push", "--prune")
        more = curate(machine)
        shutil.rmtree(machine.team)
        machine.run("forget", story.USER)  # it never leaves the machine
        keep_contents(machine, "server.json", **more)
    # The queue's tables are its library's, which makes them anew.
    flags = ["--inserts", "--no-owner", "--no-privileges", "--schema=oldhand*"]
    command = [find_postgres() / "pg_dump", *flags, stack.database_url]
    dump = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    dump = re.sub(r"^(--.*|\\\w*restrict .*|SET \w+_timeout .*|)\n", "", dump, flags=re.M)
    dump = re.sub(
        r"'\\x([0-9a-f]+)'", lambda found: f"convert_to({_quoted(found[1])}, 'UTF8')", dump
    )
    ours, known = (hashlib.sha256(t.encode()).hexdigest() for t in (token, server.TOKEN))
    keep("server.sql", dump.replace(ours, known), machine)


def promise(name, lines):
    keep(f"promises/{name}.txt", "".join(f"{line}\n" for line in sorted(set(lines))))


def keep_folder(name, folder, machine):
    for file in sorted(folder.rglob("*")):
        place = f"{name}/{file.relative_to(folder)}"
        if file.suffix == ".sqlite":
            keep(f"{place}.sql", _dump(file), machine)
        elif file.suffix in (".md", ".json", ".toml"):
            keep(place, file.read_text("utf-8"), machine)


def keep(name, text, machine=None):
    text = text.replace(str(machine.root), ROOT) if machine else text
    text = text.replace(sys.executable, PYTHON)
    assert not any(path in text for path in (str(CHECKOUT), f"{tempfile.gettempdir()}/")), name
    (FIXTURES / name).parent.mkdir(parents=True, exist_ok=True)
    (FIXTURES / name).write_text(text, "utf-8")


def _dump(file):
    with closing(sqlite3.connect(file)) as database:
        pragmas = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("auto_vacuum", "journal_mode", "user_version")
        ]
        dump = "\n".join([*pragmas, *database.iterdump(), ""])
    return re.sub(r"X'([0-9A-F]+)'", lambda found: f"CAST({_quoted(found[1])} AS BLOB)", dump)


def _quoted(digits):
    return "'" + bytes.fromhex(digits).decode().replace("'", "''") + "'"
