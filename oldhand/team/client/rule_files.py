"""Push the repository's rule files. The server takes one only if it grew from the server's own."""

from pathlib import Path

from oldhand.store import git
from oldhand.store.disk import read_plain, write_atomically
from oldhand.store.files import memory_file
from oldhand.store.project import Project
from oldhand.team import served
from oldhand.team.client import manifest
from oldhand.team.client.http import Client
from oldhand.team.client.sync import Synced
from oldhand.text.secrets import redact

_COMMITS_SEARCHED = 100


def push(project: Project, client: Client, done: Synced, *, prunes: bool, forces: bool) -> None:
    folder = project.rule_folders.get("repository")
    if not (folder and folder.is_dir()):
        return
    texts = {
        file.name: redact(memory_file.decode(read_plain(file, memory_file.MAX_FILE_BYTES)))
        for file in sorted(folder.glob("*.md"))
        if not file.name.startswith(".") and file.stem.lower() != "readme"
    }
    pushed, bases = manifest.read(folder), _committed(folder, project.root)
    for name, digest in pushed.items():
        bases.setdefault(name, []).append(digest)
    answer = client.call(served.take_rules, texts, prunes, bases, forces)
    for name, is_there in answer.items():
        if is_there is None:
            done.problems.append(
                f"{folder / name}: the server has a version that this branch has not seen, and "
                "keeps it. Merge the newer branch first, or push with --force-rules"
            )
        else:
            (done.changed if is_there else done.removed).append(str(folder / name))
    agreed = pushed | {
        name: served.digest_of(text.encode())
        for name, text in texts.items()
        if answer.get(name, True)
    }
    if agreed != pushed:
        write_atomically(folder / manifest.NAME, manifest.render(agreed))


def _committed(folder: Path, root: Path) -> dict[str, list[str]]:
    """The digests of each file's versions in this branch's history."""
    asked = ("log", f"-{_COMMITS_SEARCHED}", "--format=", "--raw", "--no-abbrev", "--no-renames")
    found: dict[str, list[str]] = {}
    for line in set(git.lines(root, *asked, "--", str(folder))):
        facts, _, path = line.partition("\t")
        if (
            path.endswith(".md")
            and (blob := git.ask(root, "cat-file", "blob", facts.split()[3])).whole
        ):
            text = redact(blob.text.removeprefix("\ufeff"))
            digest = served.digest_of(text.encode(errors="replace"))
            found.setdefault(Path(path).name, []).append(digest)
    return found
