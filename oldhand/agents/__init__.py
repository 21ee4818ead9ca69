"""The recall and reflection graphs, recall's judges, and the checks on memories."""
