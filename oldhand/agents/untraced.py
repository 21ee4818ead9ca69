"""Keep sessions out of LangSmith and out of a host application's callbacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.runnables.config import var_child_runnable_config
from langsmith import tracing_context


@contextmanager
def untraced() -> Iterator[None]:
    """An inherited LANGSMITH_TRACING would upload every transcript.

    This holds only for the block, so a program that embeds oldhand keeps its own tracing.
    """
    token = var_child_runnable_config.set(None)
    try:
        with tracing_context(enabled=False, parent=False):
            yield
    finally:
        var_child_runnable_config.reset(token)
