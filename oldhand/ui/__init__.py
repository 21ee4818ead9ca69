"""The local page: its server, what it shows, and its files in `static/`."""
