"""Where things are kept: memory files (the truth), the journal, and the index (derived)."""
