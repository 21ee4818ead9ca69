import subprocess

import pytest


@pytest.fixture
def git(repo):
    def run(*arguments):
        author = ("-c", "user.name=Mara Quill", "-c", "user.email=mara@shop.test")
        command = ["git", *author, "-c", "commit.gpgsign=false", *arguments]
        subprocess.run(command, cwd=repo, check=True, capture_output=True)

    run("checkout", "-b", "trunk")
    return run


@pytest.fixture
def commit(repo, git):
    """Writes the files, deletes those given as None, and commits."""

    def run(files=None, message="Work"):
        for name, text in (files or {}).items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).unlink() if text is None else (repo / name).write_text(text)
        git("add", "-A")
        git("commit", "--allow-empty", "-m", message)

    return run
