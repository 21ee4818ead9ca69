"""The databases: what happened in each session, and the evidence for each memory."""
