"""The checks that only count, and need no model."""
