"""Models on a server, which gives text and not logits."""
