"""Large made-up stores. Their prose is drawn from the docstrings of Python's standard library,
so that words are about as common and as rare as in real technical writing."""

import ast
import functools
import json
import random
import re
import subprocess
import sysconfig
from pathlib import Path
from unittest import mock

from oldhand.models.cues import Check, Cues, Triggers
from oldhand.settings import Settings
from oldhand.store.embedded import EmbeddedStore
from oldhand.store.index.embeddings import load_embedder
from oldhand.store.project import locate

CHECKS = 200
MIX = {"task": 10, "project": 5, "feedback": 4, "lesson": 1}
PROGRAMS = ("make", "npm run", "cargo", "go", "./gradlew", "bundle exec", "just", "poetry run")


@functools.cache
def sentences() -> list[str]:
    found = set()
    library = Path(sysconfig.get_path("stdlib"))
    for file in [*library.glob("*.py"), *library.glob("*/*.py")]:
        if file.parent.name in ("test", "site-packages", "encodings"):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
                prose = " ".join((ast.get_docstring(node) or "").split())
                found.update(re.split(r"(?<=\.) ", prose))
    return sorted(s for s in found if re.fullmatch(r"[A-Z][\w ,'()-]{30,110}\.", s, re.A))


def words(chance: random.Random, count: int) -> list[str]:
    pool = re.findall(r"[a-z]{4,}", " ".join(chance.choices(sentences(), k=4 * count)))
    return chance.sample(pool, count)


def memory(number: int, kind: str) -> str:
    chance = random.Random(number)
    title, sentence = chance.choices(sentences(), k=2)
    a, b, c = words(chance, 3)
    command, extra = f"{chance.choice(PROGRAMS)} {a}", ""
    if kind == "task":
        body = f"**Goal:** {title} {sentence}\n\n**Files:** `src/{a}/{b}.py`\n\n**Outcome:** Done."
    elif kind == "lesson":
        body = f"Run `{command} --{b}`, not `{command}`."
        triggers = {"commands": [command], "errors": [f"cannot find {b} {c} for {a}"]}
        extra = f"id: made{number}\nformat: 1\ntriggers: {json.dumps(triggers)}\n"
    else:
        cites = (f" See `src/{a}/{b}.py`.", f" Never run `{command}` here.", "", "")
        body = sentence + chance.choice(cites)
    head = f"name: {a}-{b}-{number}\ndescription: {json.dumps(title)}\ntype: {kind}\n{extra}"
    return f"---\n{head}---\n{body}\n"


def fill(repository: Path, size: int) -> None:
    """Give a new repository `size` team memories, with types in the proportions of `MIX`."""
    subprocess.run(["git", "init", "-q", repository], check=True)
    folder = repository / ".oldhand" / "memory"
    folder.mkdir(parents=True, exist_ok=True)
    kinds = [kind for kind, parts in MIX.items() for _ in range(parts)]
    for number in range(size):
        kind = kinds[number % len(kinds)]
        if not (file := folder / f"{kind}_{number}.md").exists():
            file.write_text(memory(number, kind))


def open_store(folder: Path, *, hurried: bool = False) -> EmbeddedStore:
    """That of `folder/project`, kept in `folder/home`."""
    settings = Settings(folder / "home")
    return EmbeddedStore(locate(folder / "project", settings), settings, hurried=hurried)


def indexed_store(folder: Path, size: int, checks: int | None = CHECKS) -> EmbeddedStore:
    """Built if it is not there yet. With `checks` None, its memories have no cues."""
    fill(folder / "project", size)
    store = open_store(folder)
    if checks is not None:
        _give_cues(store, checks)
    embedder = load_embedder("")
    assert embedder, "the embedding model is needed"
    # Made-up sentences repeat, so while building each is embedded only once.
    with mock.patch.object(embedder, "embed", functools.cache(embedder.embed)):
        store.index.search("index", 1, None)
    return store


def _give_cues(store: EmbeddedStore, checks: int) -> None:
    """As a model would, to all but the task summaries. The first few get a check too."""
    notes = [memory for memory in store.memories if memory.type != "task"]
    for number, note in enumerate(notes):
        if not note.cues:
            store.cues.keep(note.key, _cues(number, note.wording, number < checks))
    store.glance()


def _cues(number: int, wording: str, has_check: bool) -> Cues:
    chance = random.Random(number)
    brief, *requests = chance.choices(sentences(), k=10)
    a, b, c = words(chance, 3)
    command = f"{chance.choice(PROGRAMS)} {a}"
    checks = (
        Check(command=rf"{command}\b.*--{b}"),
        Check(paths=(f"src/{a}/*.py",)),
        Check(paths=("*.py",), added=rf"\b{a}_{b}\(", unless=f"# {c}"),
        Check(paths=(f"{b}/**/*.ts",), needs=command, command="git push"),
    )
    triggers = (
        Triggers(commands=(command,)),
        Triggers(paths=(f"src/{a}/{b}*.py",)),
        Triggers(errors=(f"{a} has no {b} {c}",)),
        Triggers(),
    )
    return Cues(
        of=wording,
        brief=brief,
        moments=tuple(requests[:6]),
        lookalikes=tuple(requests[6:]),
        when="start" if number < 5 else "push" if number < 10 else "cued",
        triggers=chance.choice(triggers),
        check=chance.choice(checks) if has_check else None,
    )


def request(chance: random.Random) -> str:
    return " ".join(chance.choices(sentences(), k=chance.choice((1, 1, 2, 3))))
