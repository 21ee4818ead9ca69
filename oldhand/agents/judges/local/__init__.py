"""The judge that needs no LLM: it answers from evidence, rules and embeddings."""
