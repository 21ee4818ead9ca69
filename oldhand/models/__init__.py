"""The data that every other part passes around."""
