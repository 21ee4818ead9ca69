"""The two LangGraph graphs: recall and reflection."""
