"""How the model judge reaches an LLM: an endpoint, or the user's own coding client."""
