import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date, timedelta

import pytest

from oldhand.llm.errors import OverBudget
from oldhand.llm.spend import Spend, Total
from tests.llm.answers import GOOD, ask
from tests.model_server import calling, in_turn


def test_the_cap_holds_across_threads(server, home, monkeypatch):
    monkeypatch.setenv("OLDHAND_DAILY_TOKENS", "50000")
    server.script = in_turn(calling(GOOD, usage=(1000, 4000)))

    def attempt(number):
        with suppress(OverBudget):
            ask("word " * 800)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(attempt, range(40)))
    assert 35_000 <= Spend(home).today() == 5000 * len(server.requests) <= 50_000


def test_the_cap_holds_across_processes_that_die(home):
    program = """
import os, pathlib, sys
from oldhand.llm.spend import Spend
with Spend(pathlib.Path(sys.argv[1])).reserved("extract", 1000, 400):
    os._exit(0)
"""
    command = [sys.executable, "-c", program, home]
    rivals = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(4)]
    assert sorted(rival.wait() for rival in rivals) == [0, 0, 1, 1]
    assert Spend(home).remaining(1000) == 200


def test_totals_by_day_and_purpose(server, home):
    spend, yesterday = Spend(home), date.today() - timedelta(1)
    assert (spend.today(), spend.last_error()) == (0, None) and not home.exists()
    ask(), ask(), ask(purpose="recall")
    with closing(sqlite3.connect(home / "spend.db")) as database, database:
        database.execute("INSERT INTO spent VALUES (?, 'recall', 9, 500000)", (str(yesterday),))
    assert ask() == GOOD and spend.today() == 440
    assert spend.totals() == [
        Total(date.today(), "extract", 3, 330),
        Total(date.today(), "recall", 1, 110),
        Total(yesterday, "recall", 9, 500_000),
    ]


def test_unreported_usage_is_estimated(server, home):
    server.script = in_turn(calling(GOOD, usage=None))
    ask("word " * 600)
    assert 1000 < Spend(home).today() < 2000


def test_without_a_count_nothing_is_spent(server, home):
    home.mkdir()
    (home / "spend.db").write_bytes(b"noise" * 1000)
    with pytest.raises(OverBudget, match=r"spend\.db"):
        ask()
    assert not server.requests
