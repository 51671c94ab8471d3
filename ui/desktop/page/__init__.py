"""The page, and what is drawn on and around its text."""
