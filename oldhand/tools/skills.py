"""Write a skill in the Agent Skills format."""

import io
import re
from pathlib import Path

from ruamel.yaml import YAML

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.store.disk import write_atomically
from oldhand.text.trim import one_line

_MAX_NAME, _MAX_DESCRIPTION = 64, 1_024


def export(skill: Memory, folder: Path) -> Path:
    """As `<folder>/<name>/SKILL.md`. The format wants that name in lower-case ASCII."""
    if skill.type != "skill":
        raise OldhandError(f"{skill.name} is a {skill.type} memory, not a skill")
    name = re.sub(r"[^a-z0-9]+", "-", skill.name.lower())[:_MAX_NAME].strip("-")
    name = name or f"skill-{skill.digest[:6]}"
    description = one_line(f"{skill.description.rstrip('.')}. {skill.use_case}", _MAX_DESCRIPTION)
    yaml, frontmatter = YAML(), io.StringIO()
    yaml.width = 100_000
    yaml.dump({"name": name, "description": description}, frontmatter)
    content = f"---\n{frontmatter.getvalue()}---\n\n{skill.body}\n".encode()
    file = folder / name / "SKILL.md"
    if file.exists() and file.read_bytes() != content:
        raise OldhandError(f"{file} exists and differs; remove it first")
    write_atomically(file, content)
    return file
