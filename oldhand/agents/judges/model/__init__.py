"""The model judge: asks an LLM, with the rule files that each question needs."""
