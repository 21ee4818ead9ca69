import re
from pathlib import Path

import pytest

from tests.sessions import note


@pytest.fixture
def file(team, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    path = note(team, "deploys", "Deploy on Mondays")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    return path


def test_an_edit_keeps_the_files_encoding_and_can_be_undone(cli, file, monkeypatch):
    before = file.read_bytes()
    monkeypatch.setenv("EDITOR", "perl -pi -e s/Mondays/Fridays/")
    assert "Saved deploys" in cli("edit", "deploys").stdout
    assert file.read_bytes().decode("utf-16") == before.decode("utf-16").replace("Mon", "Fri")
    assert "Nothing changed" in cli("edit", "deploys").stdout
    cli("undo")
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    "editor, cause",
    [("perl -pi -e 's/^type.*/type: [/'", "not saved: line"), ("false", "status 1")],
)
def test_text_that_is_not_saved_is_not_lost(cli, file, monkeypatch, editor, cause):
    before = file.read_bytes()
    monkeypatch.setenv("EDITOR", editor)
    error = cli("edit", "deploys", status=1).stderr
    assert cause in error and file.read_bytes() == before
    assert "Mondays" in Path(re.search(r"Your text is in (.+)", error)[1]).read_text()
