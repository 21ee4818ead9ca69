"""Checks of memories against the repository, the calendar and each other. They write nothing."""
