"""Importing this does once, in the fork server, what every forked command would do for itself."""

import gc
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path
from unittest import mock

import chromadb  # noqa: F401
import openai.resources.chat  # noqa: F401
import pytest  # noqa: F401 (each fork imports the main script again)

import oldhand.cli
from tests.sessions import play, wrong_runner

for module in pkgutil.walk_packages(oldhand.cli.__path__, "oldhand.cli."):
    importlib.import_module(module.name)

# Two sessions load the rules, and compile the patterns and both graphs.
with (
    tempfile.TemporaryDirectory() as scratch,
    mock.patch.dict(os.environ, {"HOME": scratch, "OLDHAND_EMBEDDINGS": "off"}, clear=True),
):
    Path(scratch, "shop").mkdir()
    with oldhand.Oldhand(Path(scratch, "shop"), home=Path(scratch, "home")) as memory:
        play(memory, wrong_runner(), wrong_runner())

gc.freeze()  # or a fork's collector would touch, and so copy, every page
