"""Score what a memory system keeps, recalls and curates, through its command line."""
