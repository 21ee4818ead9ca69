"""Plain text helpers that know nothing of events or memories."""
