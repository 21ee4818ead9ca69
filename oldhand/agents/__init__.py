"""The recall and reflection graphs, the judges they ask, and how both read a session."""
