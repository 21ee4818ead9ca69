"""A connected machine's side. It needs no extra packages."""
