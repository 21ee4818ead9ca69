"""Rules, as Markdown for a model; and in `thresholds/`, the numbers and cues for plain code."""
