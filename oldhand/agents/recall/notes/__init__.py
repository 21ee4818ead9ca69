"""From the memories that apply to the text that the coding agent gets."""
