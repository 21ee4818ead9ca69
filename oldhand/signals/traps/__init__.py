"""Lessons that one session proves: a check fails, something changes, the same check passes."""
