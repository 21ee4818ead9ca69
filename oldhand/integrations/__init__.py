"""Adapters for people who build their own agents."""
