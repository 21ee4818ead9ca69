"""Turn raw events into what they mean: commands, symptoms, areas and steps."""
