"""Readers for the histories that the clients keep, in current and older formats."""
