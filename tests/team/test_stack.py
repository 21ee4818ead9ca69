"""Whole stacks of their own."""

import json
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from evals.fleet import kills
from evals.fleet.rig import Options
from evals.quality.data import SHIPPED
from oldhand.team.server.stack import free_port

pytestmark = pytest.mark.only_with_all


@contextmanager
def running(folder, port):
    command = [sys.executable, "-m", "oldhand", "stack", "shop", "--folder", folder]
    sizes = ["--port", str(port), "--replicas", "1", "--workers", "1"]
    with subprocess.Popen([*command, *sizes], stdout=subprocess.PIPE, text=True) as stack:
        try:
            printed = next(line for line in stack.stdout if "oldhand connect" in line)
            children = psutil.Process(stack.pid).children(recursive=True)
            yield re.search(r"OLDHAND_TOKEN=(\S+) oldhand connect (\S+)", printed).groups()
        finally:
            stack.send_signal(signal.SIGTERM)
    assert stack.returncode == 0 and not psutil.wait_procs(children, timeout=30)[1]


def test_one_command_runs_it_all_and_stops_it_all(cli, monkeypatch):
    with tempfile.TemporaryDirectory(prefix="oldhand-stack-") as folder:
        Path(folder).chmod(0o711)
        with running(folder, free_port()) as (token, url):
            monkeypatch.setenv("OLDHAND_TOKEN", token)
            cli("connect", url)
            cli("remember", "Deploy only from tags")
            assert len(json.loads(cli("list", "--json").stdout)) == 1
            assert "already running" in cli("stack", "--folder", folder, status=1).stderr
        assert "cannot reach" in cli("list", status=1).stderr


def test_nothing_is_lost_or_doubled_when_each_part_is_killed(embeddings):
    result = kills.run(Options(SHIPPED, sessions=6, delay=1))
    assert result["faults"] == [] and result["jobs_resumed"] > 0
