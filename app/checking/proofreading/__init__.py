"""Finds slips where a small change makes the text far likelier to a model."""
