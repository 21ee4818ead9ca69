"""The recall agent: watches events, and injects the few memories that apply."""
