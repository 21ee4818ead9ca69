"""Change `settings.toml` for the user."""

import json
import re
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.settings import FORMAT, NAMES, plain_name, read_saved, text_of_file
from oldhand.store.disk import make_private_folder, write_privately

_ASSIGNMENT = re.compile(
    r"""^([ \t]*["']?([\w-]+)["']?[ \t]*=[ \t]*)"""
    r"""("{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s#]+)""",
    re.M | re.S,
)


def save_settings(home: Path, **values: str | int | float) -> Path:
    """Sets these in `settings.toml`, and keeps its other lines and its comments."""
    if unknown := sorted(values.keys() - NAMES):
        raise OldhandError(f"unknown setting `{unknown[0]}`")
    file = home / "settings.toml"
    read_saved(file)  # a file that is broken, or newer than we are, is left alone
    text = text_of_file(file)
    newline = "\r\n" if "\r\n" in text else "\n"
    written = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    present = {plain_name(line[2]) for line in _ASSIGNMENT.finditer(text)}
    text = _ASSIGNMENT.sub(lambda line: line[1] + written.get(plain_name(line[2]), line[3]), text)
    lines = [f"format = {FORMAT}"] * ("format" not in present) + text.splitlines()
    lines += [f"{name} = {value}" for name, value in written.items() if name not in present]
    try:
        make_private_folder(home)
        write_privately(file.resolve(), newline.join([*lines, ""]).encode())
    except OSError as error:
        raise OldhandError(f"cannot write {file}: {error.strerror}") from None
    return file
