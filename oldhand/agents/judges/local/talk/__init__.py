"""Read what people say: lasting statements, decisions, and whether two notes agree."""
