"""Each decision in either graph is a typed question to a judge."""
