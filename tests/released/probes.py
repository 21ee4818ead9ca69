"""Describe whichever oldhand is imported: the release for the fixtures, today's for the tests."""

import asyncio
import dataclasses
import importlib
import inspect
import json
import re
import sys

import httpx
import typer
from mcp import Client, StdioServerParameters

import oldhand
from oldhand.cli.app import app
from oldhand.engine.registry import OPERATIONS
from oldhand.team.wire import Awaited, Batch
from tests.harnesses.samples import captured
from tests.released import facts, story

_WITH_OPERATIONS = ("oldhand.engine.operations", "oldhand.team.served", "oldhand.ui.views")


def commands(command=None, name="oldhand"):
    command = command or typer.main.get_command(app)
    yield f"{name}: exists"
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        for spelling in spellings:
            value = "" if getattr(parameter, "is_flag", False) else " with a value"
            yield f"{name}: takes {spelling}{value}"
            if parameter.required:
                yield f"{name}: needs {spelling}"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{name}: {spelling} may repeat"
            for choice in _choices(command, parameter):
                yield f"{name}: {spelling} may be {choice}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def python_names():
    yield from (f"oldhand: exports {name}" for name in oldhand.__all__)
    for name in [*oldhand.__all__, "OldhandMiddleware"]:
        kind = getattr(oldhand, name)
        public = (
            b
            for b in kind.__mro__
            if b.__name__ in ("OldhandError", "Exception", "AgentMiddleware")
        )
        yield from (f"{name}: is a kind of {base.__name__}" for base in public)
        if issubclass(kind, Exception):
            continue
        yield from _signature(name, kind)
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        for field in [*(f.name for f in fields), *getattr(kind, "model_fields", ())]:
            yield f"{name}: has {field}"
    methods = {
        "Oldhand": "observe reflect recall memories remember forget close __enter__ __exit__",
        "OldhandMiddleware": "before_model after_agent",
        "Event": "parse",
        "Injection": "__bool__",
    }
    for name, names in methods.items():
        for method in names.split():
            yield from _signature(f"{name}.{method}", getattr(getattr(oldhand, name), method))
    for model in (oldhand.Event, oldhand.Memory):
        yield from facts.of_arguments(model.__name__, model.model_json_schema())


def output(machine):
    """The exit status and the JSON of each command, on the release's data folder."""
    (machine.team / "plain.md").write_text("The warehouse closes on Sundays.\n")
    events = machine.root / "events.jsonl"
    again = [*story.missing_script("one"), *story.missing_script("two")]
    events.write_text("".join(json.dumps(event) + "\n" for event in again))
    request = {"session": "asking", "kind": "task", "text": story.TOLD[story.HAND_WRITTEN][0]}
    guarded = {"session": "asking", "kind": "tool_call", "tool": "shell", "command": "make wipe"}
    contents = json.loads(machine.read("contents.json"))

    def ask(line, *more, **options):
        return answer(machine, line, *more, **options)

    yield from ask("list --json")
    yield from ask("recall --json", "signed tags")
    yield from ask("topics --json", "deploy")
    for name in (story.STATED, story.PROVEN_LESSON):
        yield from ask("show --json", name)
    yield from ask("review --json")
    yield from ask("review --waiting --json")
    yield from ask("review --json --accept", contents["open"][0]["id"])
    yield from ask("review --json --reject", contents["waiting"][0]["id"])
    yield from ask("undo --json")
    yield from ask("log --json")
    yield from ask("log --json 1")
    yield from ask("rules --json")
    yield from ask("audit --json")
    yield from ask("remember --json --name wipe --guard", "make wipe", "Never run `make wipe`.")
    yield from ask("ingest", events=[request, guarded])
    yield from ask("ingest -", events=[{"kind": "task"}])
    yield from ask("why --json asking")
    yield from ask("ingest --no-reflect", events=story.missing_script("new", "docs", "build:docs"))
    yield from ask("reflect --json --dry-run")
    yield from ask("reflect --json")
    for share, name in ((1, "withheld"), ("0.000001", "given")):
        machine.run("ingest", events=story.missing_script(name), OLDHAND_HOLDOUT=share)
    yield from ask("stats --json", OLDHAND_HOLDOUT=0.5)
    yield from ask("share --json wipe")
    yield from ask("forget --json wipe")
    yield from ask("replay --json", events)
    yield from ask("replay --json --each", events)
    yield from ask("backfill --json", captured("claude-code", "session"))
    yield from ask("export")
    yield from ask("export --events")
    yield from ask("setup --json codex")
    yield from ask("setup --json codex --remove")
    for line in ("pause", "doctor --json", "resume", "stop", "repair", "ignore *.pem", "--version"):
        yield from ask(line)
    for line in ("-h", "list -h", "list -C .", "list --local", "init --no-backfill", "hook"):
        yield from ask(line)
    for line in (
        "show nothing",
        "import nothing",
        "undo 999",
        "list --nothing",
        "recall",
        "nothing",
    ):
        yield from ask(line)
    yield from ask("skill", story.SKILL)


def answer(machine, line, *more, **options):
    """`more` holds the arguments that may differ from run to run."""
    done = machine.run(*line.split(), *more, status=None, **options)
    yield f"{line}: exits {done.returncode}"
    if line.startswith(("ingest", "export --events")):
        for printed in done.stdout.splitlines():
            yield from facts.of_json(line, json.loads(printed))
    elif "--json" in line or line == "export":
        yield from facts.of_json(line, json.loads(done.stdout or "null"))


def mcp_tools(machine):
    arguments = ["-P", "-m", "oldhand", "-C", str(machine.repo), "mcp"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=machine.environment()
    )

    async def tools():
        async with Client(server) as client:
            return (await client.list_tools()).tools

    for tool in asyncio.run(tools()):
        yield from facts.of_arguments(tool.name, tool.input_schema)


def sidecar_routes(machine):
    request = {"session": "http", "kind": "task", "text": story.TOLD[story.HAND_WRITTEN][0]}
    with machine.serving("serve", "--port", "0", OLDHAND_TOKEN="a-token") as printed:
        port = next(found for line in printed if (found := re.search(r":(\d+)$", line)))[1]
        with http_client(f"http://127.0.0.1:{port}", "a-token") as http:
            yield from reply(http.post("/v1/events", json=request))
            yield from reply(http.post("/v1/events", json={}))
            yield from reply(http.get("/v1/recall?query=signed+tags"))
            yield from reply(http.get("/v1/recall", headers={"Authorization": ""}))
            paths = http.get("/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method, route in methods.items():
            given = route.get("parameters", ())
            schema = {
                "properties": {p["name"]: p["schema"] for p in given},
                "required": [p["name"] for p in given if p["required"]],
            }
            yield from facts.of_arguments(f"{method.upper()} {path}", schema)


def page_routes(machine):
    """Only that each answers: their JSON is private to the page."""
    contents = json.loads(machine.read("contents.json"))
    ref, text = f"project:{story.HAND_WRITTEN}", "Deploy from signed tags.\n"
    with machine.serving("ui", "--no-open") as printed:
        address = next(line for line in printed if "/#token=" in line)
        with http_client(*address.strip().split("/#token=")) as http:

            def send(method, route, **options):
                status = http.request(method, route, **options).status_code
                return f"{method} {route}: answers {status}"

            def shown(ref):
                return {"ref": ref, "version": http.get(f"/api/memory?ref={ref}").json()["version"]}

            for route in (
                "/",
                "/api/project",
                "/api/memories?query=tags&topic=deploy&limit=5",
                "/api/topics?topic=deploy",
                f"/api/memory?ref={ref}",
                "/api/sessions?limit=5",
                "/api/timeline?name=proven&start=0&injections=false",
                "/api/event?name=proven&number=1",
                "/api/review?limit=5",
                "/api/run?number=1",
                "/api/stats?days=7",
            ):
                yield send("GET", route)
            yield send("POST", "/api/accept", params={"number": contents["open"][0]["id"]})
            yield send("POST", "/api/reject", params={"number": contents["waiting"][0]["id"]})
            yield send("POST", "/api/undo", params={"number": machine.json("log")[0]["id"]})
            yield send("POST", "/api/memory/retire", json=shown("project:no-print"))
            yield send("POST", "/api/memory/save", json={**shown(ref), "text": text})


def protocol(*, only_required=False):
    """Machines and their server are upgraded apart. An old one needs a result's required fields."""
    for module in _WITH_OPERATIONS:
        importlib.import_module(module)
    yield from facts.of_arguments("events", Batch.model_json_schema())
    yield from facts.of_arguments("reflection", Awaited.model_json_schema())
    for name, operation in OPERATIONS.items():
        yield from facts.of_arguments(name, operation.arguments.model_json_schema())
        schema = operation.result.json_schema()
        for path in _paths(schema, schema.get("$defs", {}), only_required):
            yield f"{name}: returns {path}"


def team_server(machine, url, token, database):
    """Its routes and commands. The machine is connected, and `database` holds the variables."""
    yield from answer(machine, "token create --json shop", **database)
    yield from answer(machine, "token list --json", **database)
    monitor = machine.json("token", "create", "--monitor", **database)
    with http_client(url, monitor["token"]) as http:
        yield from reply(http.get("/health"))
        yield f"GET /metrics: answers {http.get('/metrics').status_code}"
        yield from reply(http.post("/v1/projects/shop/reflection", json={}))
        yield from answer(machine, "token revoke", monitor["id"], **database)
        yield from reply(http.get("/health"))
    request = {
        "session": "http",
        "id": "1",
        "kind": "task",
        "text": story.TOLD[story.HAND_WRITTEN][0],
    }
    with http_client(f"{url}/v1/projects/shop", token) as http:
        notes = http.post("/events", json={"events": [request], "manner": "patient"}).json()[
            "notes"
        ]
        ours = [note for note in notes if note["memory"]["name"] == story.HAND_WRITTEN]
        yield from facts.of_json("POST /events, its notes", ours)
        yield from reply(http.post("/reflection", json={}))
        for module in _WITH_OPERATIONS:
            importlib.import_module(module)
        for name in OPERATIONS:
            status = http.post(f"/operations/{name}", json=[]).status_code
            yield f"POST /operations/{name} with a list: answers {status}"
    yield from answer(machine, "pull --json")
    (machine.team / "sundays.md").write_text("The warehouse closes on Sundays.\n")
    yield from answer(machine, "push --json")
    yield from answer(machine, "connect")
    yield from answer(machine, "connect --remove")


def http_client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)


def reply(response):
    subject = f"{response.request.method} {response.url.path} ({response.status_code})"
    return facts.of_json(subject, response.json())


def _choices(command, parameter):
    """From the help, since Typer's versions keep them in different places."""
    usage, _ = parameter.get_help_record(typer.Context(command)) or ("", "")
    listed = re.search(r"\w+(\|\w+)+", usage) if parameter.param_type_name == "option" else None
    return listed[0].split("|") if listed else []


def _signature(name, function):
    yield f"{name}: exists"
    for place, given in enumerate(inspect.signature(function).parameters.values()):
        if given.name == "self" or given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
            continue
        yield f"{name}: takes {given.name}"
        if given.kind != given.KEYWORD_ONLY:
            yield f"{name}: {given.name} is in place {place}"
        if given.default is given.empty:
            yield f"{name}: needs {given.name}"
        elif isinstance(given.default, str | int | None):
            yield f"{name}: {given.name} defaults to {given.default!r}"


def _paths(schema, models, only_required, path=""):
    schema = models[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    for name, inner in schema.get("properties", {}).items():
        if not only_required or name in schema.get("required", ()):
            yield f"{path}.{name}"
            yield from _paths(inner, models, only_required, f"{path}.{name}")
    for inner in schema.get("anyOf", ()):
        yield from _paths(inner, models, only_required, path)
    for place, inner in enumerate(schema.get("prefixItems", ())):
        yield f"{path}[{place}]"
        yield from _paths(inner, models, only_required, f"{path}[{place}]")
    if isinstance(schema.get("items"), dict):
        yield from _paths(schema["items"], models, only_required, f"{path}[]")
