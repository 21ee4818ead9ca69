"""Search over the memories. All of it can be rebuilt from the files."""
