"""What plain code learns from a session. With no model, this is the result."""
