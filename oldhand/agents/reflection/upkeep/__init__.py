"""Keeping the whole store sound: duplicates, conflicts, stale citations and offers."""
