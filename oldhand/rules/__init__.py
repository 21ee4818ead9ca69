"""Markdown rule resources: each says when it applies, and holds its cues and thresholds."""
