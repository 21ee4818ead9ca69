"""The process that a client starts for each hook. It uses only the standard library."""
