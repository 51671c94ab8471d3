"""Thin front ends over the same app."""
