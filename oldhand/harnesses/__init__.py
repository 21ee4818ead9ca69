"""One module per coding client. Nothing outside this package knows a client's name."""
