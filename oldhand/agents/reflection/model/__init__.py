"""The model's part: what it is given, the conversation, and committing what it staged."""
