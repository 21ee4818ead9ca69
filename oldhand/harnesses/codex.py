"""Codex."""

import hashlib
import json
import re
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from oldhand.harnesses.base import (
    Answer,
    ChatSettings,
    Environment,
    HeadlessRun,
    HookSettings,
    Question,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.records import first_text, last_records
from oldhand.harnesses.shared.results import codex_declined, codex_outcome, folder_of
from oldhand.harnesses.shared.tools import Outcome, role_of
from oldhand.harnesses.shared.usage_limits import seconds_to_reset
from oldhand.harnesses.transcripts import codex as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import (
    Json,
    decoded,
    integer,
    mapping,
    mappings,
    string,
    strings,
    text_of,
)

_INJECTING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart")
_SHORT_TIMEOUTS = {"Interrupt": 3, "SessionEnd": 3}
_INSTALLED = (*_INJECTING, "SubagentStop", "Stop", *_SHORT_TIMEOUTS)
_MID_PRICED = "gpt-6.2-sol"
_FEATURES_OFF_WHEN_ASKED = (
    *("hooks", "memories", "shell_tool", "unified_exec", "view_image", "image_generation"),
    *("apps", "plugins", "multi_agent", "browser_use", "computer_use", "goals", "sleep_tool"),
)


class Codex(hooks.StandardHarness):
    name = "codex"
    title = "Codex"
    program = "codex"
    after_setup = "Codex skips hooks until you trust them: start it and approve them in /hooks."
    login_check = ("login", "status")
    injecting = _INJECTING
    notifying = (*_INJECTING, "Stop")

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        if name == "Interrupt":
            return origin.ending("", failed=True)
        return super().hook_events(name, payload, origin)

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        response = payload.get("tool_response")
        outcome = codex_outcome(response)
        if role_of(call.tool) != "shell" or not (run := _recorded_run(payload)):
            return call.events(outcome)
        call = replace(call, origin=replace(call.origin, cwd=folder_of(run) or call.origin.cwd))
        output = outcome.output if outcome else text_of(response)
        if run.get("status") == "declined":
            return call.events(codex_declined(output))
        return call.events(Outcome(output, integer(run.get("exit_code"))))

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        timeouts = dict.fromkeys(_INSTALLED, hooks.TIMEOUT_SECONDS) | _SHORT_TIMEOUTS
        groups = {hook: hooks.hook_group(command(self.name), t) for hook, t in timeouts.items()}
        return HookSettings(_folder(environment) / "hooks.json", groups, {})

    def hook_problems(self, environment: Environment) -> list[str]:
        folder = _folder(environment)
        try:
            settings = tomllib.loads(config.contents(folder / "config.toml"))
        except tomllib.TOMLDecodeError as error:
            return [f"{folder / 'config.toml'} is not valid TOML ({error}): mend it"]
        features = mapping(settings.get("features"))
        if features.get("hooks", features.get("codex_hooks")) is False:
            return [f"hooks are switched off: remove that from [features] in {folder}/config.toml"]
        if problems := config.strictness_problems(folder / "hooks.json", comments=False, bom=False):
            return problems
        states = mapping(mapping(settings.get("hooks")).get("state"))
        waiting = _not_approved(folder / "hooks.json", states)
        advice = "start Codex and approve them in /hooks"
        return [f"hooks new, changed or switched off ({', '.join(waiting)}): {advice}"] * bool(
            waiting
        )

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        """It has no commands of the user's own, so this is a skill."""
        folder = _folder(environment)
        skill, file = folder / "skills" / "oldhand" / "SKILL.md", folder / "config.toml"
        return ChatSettings(skill, chat.skill(), file, server.entry(), "mcp_servers", "$oldhand")

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        user = _folder(environment)
        settings = _settings(user)
        names = ["AGENTS.override.md", "AGENTS.md"]
        fallbacks = strings(settings.get("project_doc_fallback_filenames"))
        # From each folder Codex takes only the first that exists.
        own = config.existing(user / name for name in names)[:1]
        return own + config.confined((root / name for name in names + fallbacks), root)[:1]

    def headless(self, question: Question, environment: Environment) -> HeadlessRun:
        # No one flag takes its tools away, and the material may be written to mislead it.
        servers = mapping(_settings(_folder(environment)).get("mcp_servers"))
        servers_off = ",".join(f"{_quoted(name)}={{enabled=false}}" for name in servers)
        overrides = [
            *(f"features.{feature}=false" for feature in _FEATURES_OFF_WHEN_ASKED),
            *("agents.enabled=false", "skills.include_instructions=false", "notify=[]"),
            *('web_search="disabled"', 'model_reasoning_effort="low"'),
            f"mcp_servers={{{servers_off}}}",
            f"model_instructions_file={_quoted(str(question.instructions))}",
        ]
        model = question.model or _mid_priced(_folder(environment))
        arguments = [
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"),
            *(word for override in overrides for word in ("-c", override)),
            *([f"--model={model}"] if model else []),
            "-",
        ]
        return HeadlessRun(arguments, _answer, added_tokens=6_000)

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        return transcripts.find(_folder(environment))

    def recognises(self, path: Path) -> bool:
        return transcripts.recognises(path)

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        found = hooks.recording_of(payload, origin)
        if found and found.is_new and '"forked_from_id":"' in first_text(found.path):
            found = replace(found, is_new=False)
        if not (found and found.agent):
            return found
        # A subagent has a rollout of its own, named after it; some of its hooks give its parent's.
        own = Path(string(payload, "agent_transcript_path") or found.path)
        return replace(found, path=own) if own.is_absolute() and found.agent in own.name else None

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.CodexReader(
            recording.path, recording.session, directory, recording.agent
        )

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)


def _folder(environment: Environment) -> Path:
    return config.client_folder(environment, "CODEX_HOME", ".codex")


def _settings(folder: Path) -> Json:
    try:
        return tomllib.loads(config.contents(folder / "config.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _mid_priced(folder: Path) -> str:
    """Codex has no alias for it, but keeps a list of the account's models, the best first."""
    if string(_settings(folder), "model_provider") not in ("", "openai"):
        return ""  # another provider's models have other names
    cached = mappings(decoded(config.contents(folder / "models_cache.json")).get("models"))
    listed = sorted(cached, key=lambda model: integer(model.get("priority")) or 0)
    names = [string(model, "slug") for model in listed if model.get("visibility") == "list"]
    return next((n for n in names if n.endswith("-sol")), "" if names else _MID_PRICED)


def _answer(output: str) -> Answer:
    answer = Answer()
    for event in map(decoded, output.split("\n")):
        item, usage = mapping(event.get("item")), mapping(event.get("usage"))
        if item.get("type") == "agent_message":
            answer = replace(answer, text=string(item, "text"))
        elif event.get("type") == "turn.failed":
            error = string(mapping(event.get("error")), "message")
            answer = replace(answer, error=error, retry_after=seconds_to_reset(error, time.time()))
        elif usage:
            tokens = sum(integer(usage.get(n)) or 0 for n in ("input_tokens", "output_tokens"))
            answer = replace(answer, tokens=tokens)
    return answer


def _not_approved(file: Path, states: Json) -> list[str]:
    waiting = []
    for hook, groups in mapping(config.settings(file).get("hooks")).items():
        label = re.sub(r"(?<!^)(?=[A-Z])", "_", hook).lower()
        for row, group in enumerate(mappings(groups)):
            for column, handler in enumerate(mappings(group.get("hooks"))):
                keys = (f"{path}:{label}:{row}:{column}" for path in (file, file.resolve()))
                state = next((mapping(states[key]) for key in keys if key in states), {})
                trusted = state.get("trusted_hash") == _fingerprint(label, handler)
                approved = trusted and state.get("enabled") is not False
                if hooks.looks_ours(string(handler, "command")) and not approved:
                    waiting.append(hook)
    return waiting


def _fingerprint(label: str, handler: Json) -> str:
    """Codex trusts a hook by this hash, so a changed command needs approval again."""
    identity = {"event_name": label, "hooks": [{"async": False, **handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _recorded_run(payload: Json) -> Json:
    """The hook is not told the exit code, but the transcript usually has it by now."""
    call = string(payload, "tool_use_id")
    for record in last_records(string(payload, "transcript_path"), call) if call else ():
        fields = mapping(record.get("payload"))
        run = mapping(fields.get("item")) or fields
        if string(run, "call_id", "id") == call and "exit_code" in run:
            return run
    return {}
