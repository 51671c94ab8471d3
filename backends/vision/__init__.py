"""Pictures into embeddings, for the language models that can read them."""
