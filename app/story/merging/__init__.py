"""Brings what a reader has done to an earlier state of the book into today's."""
