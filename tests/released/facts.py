"""An interface as lines of `subject: fact`, so that an addition passes and a removal does not."""

from tests.released.stores import FIXTURES

_JSON_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "text",
    list: "list",
    dict: "object",
}


def broken(fixture, today):
    """What the release offered and today does not, and what today newly demands."""
    released = set((FIXTURES / "promises" / f"{fixture}.txt").read_text("utf-8").splitlines())
    subjects, today = {_subject(line) for line in released}, set(today)
    lost = (line for line in released - today if not _is_empty_today(line, today))
    gone = [f"gone: {line}" for line in lost if not _is_demand(line)]
    new = [f"new: {x}" for x in today - released if _is_demand(x) and _subject(x) in subjects]
    return sorted(gone + new)


def of_json(subject, value, path=""):
    """Every field, and its type where it is not null."""
    if value is not None:
        yield f"{subject}: {path or 'it'} is {_JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield f"{subject}: has {path}.{name}"
            yield from of_json(subject, inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from of_json(subject, inner, f"{path}[]")


def of_arguments(subject, schema):
    """From a JSON Schema."""
    yield f"{subject}: exists"
    yield from (f"{subject}: needs {name}" for name in schema.get("required", ()))
    for name, field in schema.get("properties", {}).items():
        yield f"{subject}: takes {name}"
        yield from (f"{subject}: {name} may be {choice}" for choice in field.get("enum", ()))
        if "type" in field:
            yield f"{subject}: {name} is {field['type']}"


def _subject(line):
    return line.partition(": ")[0]


def _is_demand(line):
    return line.partition(": ")[2].startswith("needs ")


def _is_empty_today(line, today):
    """A list of names may be empty. One of objects may not, or their fields would go unchecked."""
    place, _, kind = line.rpartition("[] is ")
    is_filled = any(other.startswith(f"{place}[] is ") for other in today)
    return kind in ("text", "number") and f"{place} is list" in today and not is_filled
