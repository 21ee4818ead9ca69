"""What brings a memory up without a search: cues, standing rules, hand-over and checks."""
