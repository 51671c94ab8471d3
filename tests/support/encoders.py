"""A stand-in for the encoders of sentences."""

import numpy as np

from taleloom.backends.embedding.encoder import ENGLISH, WIDTH


class FlatEncoder:
    """Gives every text the same vector, at a right angle to that of the other model."""

    def __init__(self, model):
        self.model = model

    def encode(self, text):
        return np.eye(WIDTH, dtype=np.float32)[int(self.model == ENGLISH)]
