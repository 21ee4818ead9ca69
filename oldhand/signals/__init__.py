"""What plain code reads from events."""
