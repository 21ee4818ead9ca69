"""The memory files, which are the truth."""
