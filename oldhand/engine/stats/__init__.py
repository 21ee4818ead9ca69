"""What memory did for a project: figures over time, and the holdout's result."""
