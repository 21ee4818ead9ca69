"""What the agents may do: find memories, and change them."""
