"""Reflect on one project's sessions with 1 worker and with 8, each taking one at a time."""

import time

from evals.fleet import books
from evals.fleet.mock_model import mock_model, variables_for
from evals.fleet.rig import Options, Result, rig, wait_until
from oldhand.text.trim import count_tokens
from tests.model_server import text_of

TARGET = 6
_ENDING = 2
"""A session's last events, without which it is not due."""


def run(options: Options) -> Result:
    sessions = options.largest_project()[: options.sessions]
    seconds, questions, faults = {}, {}, []
    with mock_model(options.delay) as model, rig(1, 0, **variables_for(model)) as running:
        stack = running.stack
        for workers in (1, 8):
            stack.await_nodes([stack.add_worker(1) for _ in range(workers - len(seconds))])
            project = running.project()
            project.load(sessions, slice(-_ENDING))
            model.requests.clear()
            began = time.monotonic()
            project.load(sessions, slice(-_ENDING, None))
            wait_until(lambda: books.is_settled(project.database), 3_600)  # noqa: B023
            seconds[workers], questions[workers] = time.monotonic() - began, len(model.requests)
            faults += books.faults(project.database, sessions, ("local", "model"))
        tokens = sum(count_tokens(text_of(request)) for request in model.requests)
    gain = round(seconds[1] / seconds[8], 2)
    return {
        "sessions": len(sessions),
        "model_delay": options.delay,
        "questions": questions,
        "tokens_a_session": round(tokens / len(sessions)),
        "seconds_by_workers": {workers: round(taken, 1) for workers, taken in seconds.items()},
        "gain": gain,
        "met": gain >= TARGET,
        "faults": faults,
    }
