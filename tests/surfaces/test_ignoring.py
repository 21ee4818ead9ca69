"""An ignored file's lines stay out, however they were printed."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.ignored_files import IgnoredFiles
from oldhand.privacy import Privacy
from tests.reflection.test_notes import notes, said
from tests.sessions import git, play, run, say, session
from tests.surfaces.test_privacy import holding

PRINTERS = [
    "grep -rn -C1 --exclude-dir=.git HOST .",
    "grep -rh -A1 -B1 --exclude-dir=.git HOST .",
    "git diff",
    "git diff --no-prefix --word-diff",
    "git log -p",
    "git grep -n -B1 HOST HEAD",
    "git grep -n --heading A= HEAD",
    "git stash -q && git stash show -p",
    "cat .env*",
    "cat link",
    "find . -name '.e?v' | xargs cat -n",
    "find . -name '.e?v' | xargs head -v",
    "sh show.sh",
]


@pytest.fixture
def secrets(cli, repo):
    """The file has changed since it was committed, so a diff has lines that it no longer has."""
    (repo / ".env").write_text("A=kingfisher0\nHOST=h\n")
    (repo / "other").write_text("HOST\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "First")
    (repo / ".env").write_text("A=kingfisher1\nHOST=h\nB=kingfisher2\n")
    (repo / "other").write_text("HOST\nheron\n")
    (repo / "link").symlink_to(".env")
    (repo / "show.sh").write_text('. ./.env; echo "heron says $A"')
    cli("ignore", ".env")


def printed_by(command, repo):
    command = command.replace("git stash -q", "git -c user.name=a -c user.email=a@b.c stash -q")
    done = subprocess.run(command, shell=True, cwd=repo, capture_output=True, text=True)
    assert "kingfisher" in done.stdout
    return done.stdout


@pytest.mark.parametrize("command", PRINTERS)
def test_they_never_reach_the_journal(secrets, memory, repo, home, command):
    play(memory, session(run(command, printed_by(command, repo))))
    assert holding("kingfisher", home) == []


@pytest.mark.parametrize("command", [PRINTERS[0], "git diff", "sh show.sh"])
def test_the_rest_of_the_output_is_kept(secrets, memory, repo, home, command):
    play(memory, session(run(command, printed_by(command, repo))))
    assert holding("heron", home)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_glob_covers_files_made_later_and_quotes_of_them(cli, memory, repo, home, encoding):
    cli("ignore", "*.vars")
    play(memory, session())
    (repo / "prod.vars").write_text("we buy the kingfisher café\r\n", encoding=encoding)
    play(
        memory,
        session(
            say("It says: we buy the kingfisher café."), run("./show", "we buy the kingfisher café")
        ),
    )
    assert holding("kingfisher", home) == []


def test_an_everyday_line_in_an_ignored_file_spoils_no_rule(cli, memory, repo):
    (repo / "deploy.sh").write_text("npm install\nnpm run build\n")
    cli("ignore", "deploy.sh")
    play(memory, said(rule := "Always run npm install before npm run build."))
    assert [kept.body for kept in notes(memory)] == [rule]


@given(st.text(), st.from_regex(r"[A-Z]{1,9}=\w{6,20}", fullmatch=True), st.text())
def test_a_line_is_found_among_any_words(tmp_path_factory, before, line, after):
    folder = tmp_path_factory.mktemp("project")
    (folder / ".env").write_text(line)
    files = IgnoredFiles(Privacy(ignored=[".env"]), str(folder))
    files.are_named_by(before, [after], str(folder))
    files.look(str(folder))
    assert line not in files.screened_output(f"{before} {line} {after}", str(folder))
