"""Finds what two versions of a long text share, what has changed, and what has moved."""
