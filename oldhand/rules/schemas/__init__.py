"""The settings that each file in `thresholds/` must carry. Those files say what they mean."""
