"""How oldhand behaves under faults. Each trial returns its figures, and its `misses`."""
