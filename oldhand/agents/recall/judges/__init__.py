"""Who decides whether a memory applies: plain code at once, and a model afterwards if in doubt."""
