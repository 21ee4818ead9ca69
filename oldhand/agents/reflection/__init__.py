"""The reflection agent: learns from a finished session, as its rule files direct."""
