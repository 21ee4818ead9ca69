"""A connected machine's side of a team's server. It needs no extra packages."""
