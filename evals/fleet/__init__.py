"""The team server, measured on the real stack."""
