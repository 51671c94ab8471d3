"""Snapshots of the book: naming them, comparing them and going back to them."""
