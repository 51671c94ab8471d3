"""Finds what may be wrong in a book: by dictionaries, by counting, and by a model's reading."""
