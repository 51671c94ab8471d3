"""A story: its passages, and the file that holds them."""
