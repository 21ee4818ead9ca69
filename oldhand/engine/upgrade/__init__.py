"""What is done once to a project that an earlier release wrote."""
