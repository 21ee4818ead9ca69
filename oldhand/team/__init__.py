"""A team's server, and the machines that connect to it. No other folder knows of a server."""
