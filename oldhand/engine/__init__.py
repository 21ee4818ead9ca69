"""One store and its two agents put together, and the jobs that run on a whole project."""
