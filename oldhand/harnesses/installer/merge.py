"""Add oldhand's hooks to the text of a settings file, or take them out."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from oldhand.harnesses.base import HookSettings
from oldhand.harnesses.installer.jsonc import Document, Route, Unreadable
from oldhand.harnesses.installer.record import Original
from oldhand.hook.install import is_ours
from oldhand.text.json_fields import Json

_COMMAND_KEYS = ("command", "bash")
_EVERY_TOOL = ("", "*", ".*")


@dataclass
class Edits:
    """The names of the hooks that were touched."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        done = {verb: dict.fromkeys(names) for verb, names in vars(self).items() if names}
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in done.items())


def has_ours(document: Document) -> bool:
    return any(_ours(document, name) for name in _hooks(document))


def add(document: Document, wanted: HookSettings, original: Original) -> Edits:
    """Only appends, or replaces in place: some clients approve a hook by its position."""
    edits = Edits()
    present = _hooks(document)
    for key, value in wanted.fields.items():
        if key not in document.value:
            _append(document, (), value, original, key)
            original.added_fields.append(key)
    if "hooks" not in document.value:
        hooks = {name: [item] for name, item in wanted.hooks.items()}
        _append(document, (), hooks, original, "hooks")
        return Edits(added=list(hooks))

    for name, item in wanted.hooks.items():
        if name not in present:
            _append(document, ("hooks",), [item], original, name)
        elif not isinstance(present[name], list):
            raise Unreadable(f'"{name}" must be a list', document.line(("hooks", name)))
        elif not (ours := _ours(document, name)):
            _append(document, ("hooks", name), item, original)
        else:
            # A timeout that the user has tuned is theirs to keep.
            command = next(command for _, command in _commands(item, ()))
            route, installed = ours[0]
            before = document.text
            if installed != command:
                document.overwrite(route, json.dumps(command, ensure_ascii=False))
            _widen(document, route, item, original)
            edits.updated += [name] * (document.text != before)
            continue
        edits.added.append(name)

    for name in present:
        keep = 1 if name in wanted.hooks else 0
        for route, _ in reversed(_ours(document, name)[keep:]):
            remove_upwards(document, route[:-1], original)
            edits.removed.append(name)
    return edits


def remove(document: Document, original: Original) -> Edits:
    edits = Edits()
    for name in _hooks(document):
        for route, _ in reversed(_ours(document, name)):
            remove_upwards(document, route[:-1], original)
            edits.removed.append(name)
    # Hooks that the user has added since need these fields as much as ours did.
    if edits.removed and not any(_hooks(document).values()):
        for key in reversed(original.added_fields):
            if key in document.value:
                remove_upwards(document, (key,), original)
    return edits


def set_entry(document: Document, key: str, name: str, value: Json, original: Original) -> None:
    """In the object under this top-level key."""
    if key not in document.value:
        _append(document, (), {name: value}, original, key)
    elif name in document.value[key]:
        document.overwrite((key, name), json.dumps(value, ensure_ascii=False))
    else:
        _append(document, (key,), value, original, name)


def _widen(document: Document, command: Route, item: Json, original: Original) -> None:
    """An earlier release followed fewer tools. A matcher that covers today's is left alone."""
    place = command[:3]
    present = _hooks(document)[str(place[1])][place[2]]
    matcher = present.get("matcher") if isinstance(present, dict) else None
    if "matcher" not in item or not isinstance(matcher, str) or matcher in _EVERY_TOOL:
        return
    tools = matcher.split("|")
    if not (missing := [tool for tool in item["matcher"].split("|") if tool not in tools]):
        return
    if len(present.get("hooks", [present])) == 1:
        document.overwrite((*place, "matcher"), json.dumps("|".join(tools + missing)))
    else:  # the user's own hooks in the group must not run more often
        document.remove(command[:-1])
        _append(document, place[:2], item, original)


def _hooks(document: Document) -> dict[str, Any]:
    if not isinstance(document.value, dict):
        raise Unreadable("the settings must be an object, in braces", document.line(()))
    hooks = document.value.get("hooks", {})
    if not isinstance(hooks, dict):
        raise Unreadable('"hooks" must be an object, in braces', document.line(("hooks",)))
    return hooks


def _ours(document: Document, name: str) -> list[tuple[Route, str]]:
    items = _hooks(document)[name]
    found = _commands(items, ("hooks", name)) if isinstance(items, list) else ()
    return [(route, command) for route, command in found if is_ours(command)]


def _commands(value: object, route: Route) -> Iterator[tuple[Route, str]]:
    """An item is one handler, or a group with a list of them."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _commands(item, (*route, position))
    elif isinstance(value, dict):
        key = next((key for key in _COMMAND_KEYS if isinstance(value.get(key), str)), None)
        if key:
            yield (*route, key), value[key]
        elif isinstance(value.get("hooks"), list):
            yield from _commands(value["hooks"], (*route, "hooks"))


def _append(
    document: Document, route: Route, value: object, original: Original, key: str | None = None
) -> None:
    if document.is_empty(route):
        original.empty[_name(route)] = document.source(route)
    document.append(route, value, key)


def remove_upwards(document: Document, route: Route, original: Original) -> None:
    """A container that is left empty goes too, unless the user had it so."""
    document.remove(route)
    parent = route[:-1]
    if not document.is_empty(parent):
        return
    if _name(parent) in original.empty:
        document.overwrite(parent, original.empty[_name(parent)])
    elif parent:
        is_group = len(parent) > 1 and parent[-1] == "hooks"
        remove_upwards(document, parent[:-1] if is_group else parent, original)


def _name(route: Route) -> str:
    return "/" + "/".join(map(str, route))
