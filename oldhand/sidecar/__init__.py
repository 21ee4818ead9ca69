"""The one process per user that answers hooks, and the worker that reflects for it."""
