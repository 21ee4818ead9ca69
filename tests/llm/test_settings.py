import pytest

from oldhand.errors import OldhandError
from oldhand.settings import ModelSettings, Settings
from oldhand.store.settings_file import save_settings


def read(home, **variables):
    return Settings.from_environment(home, {f"OLDHAND_{k}": v for k, v in variables.items()})


def test_the_environment_outranks_the_file(home):
    assert (read(home).model, read(home).depth, read(home).session_tokens) == (None, 3, 2000)
    save_settings(home, model="big", api_key="dummy-key", daily_tokens=9000, depth=5)
    settings = read(home, MODEL="small", MODEL_MODE="Tool")
    assert settings.model == ModelSettings("small", "", "dummy-key", "tool", 9000)
    assert settings.depth == 5 and "dummy-key" not in repr(settings)
    assert read(home, MODEL="off").model is None and read(home, MODEL="off").model_declined


@pytest.mark.parametrize(
    "name, value",
    [
        ("MODEL_MODE", "xml"),
        ("DAILY_TOKENS", "-1"),
        ("CONTEXT_TOKENS", "100"),
        ("MODEL_SECONDS", "nan"),
        ("DEPTH", "2.5"),
        ("BASE_URL", "me:hunter22@localhost"),
        ("API_KEY", "hunter22 é"),
        ("EMBEDDINGS", "http://127.0.0.1/v1"),
        ("EMBEDDINGS", "http://127.0.0.1/v1 model hunter22"),
    ],
)
def test_a_mistake_is_named_without_showing_a_secret(home, name, value):
    with pytest.raises(OldhandError, match=f"OLDHAND_{name} must be") as raised:
        read(home, MODEL="m", **{name: value})
    assert "hunter22" not in str(raised.value)


def test_saving_keeps_what_the_user_wrote(home, tmp_path):
    home.mkdir()
    (linked := tmp_path / "dotfile").write_bytes(
        b"# model = 'old'\r\nModel = 'a#b'  # mine\r\n\r\nidle_seconds = 5"
    )
    (home / "settings.toml").symlink_to(linked)
    for _ in range(2):
        save_settings(home, model='c"\\', depth=4)
    assert linked.read_bytes() == (
        b"format = 1\r\n# model = 'old'\r\n"
        b'Model = "c\\"\\\\"  # mine\r\n\r\nidle_seconds = 5\r\ndepth = 4\r\n'
    )
    assert linked.stat().st_mode & 0o777 == 0o600 and read(home).model.name == 'c"\\'


@pytest.mark.parametrize("text", ["format = 2\n", "model = \n"])
def test_a_newer_or_broken_file_is_left_alone(home, text):
    home.mkdir()
    (file := home / "settings.toml").write_text(text)
    with pytest.raises(OldhandError):
        save_settings(home, model="off")
    assert file.read_text() == text


def test_the_judges_key_goes_only_to_the_judges_address(home):
    judge = {"BASE_URL": "http://127.0.0.1:1/v1/", "API_KEY": "dummy-key"}
    same = read(home, **judge, EMBEDDINGS="http://127.0.0.1:1/v1 m")
    other = read(home, **judge, EMBEDDINGS="http://127.0.0.1:2/v1 m")
    assert "dummy-key" in same.embeddings and "dummy-key" not in other.embeddings + repr(same)
