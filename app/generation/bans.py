"""The tokens that may not be sampled. Every id comes from the loaded tokenizer."""

import numpy as np
from numpy.typing import NDArray

from taleloom.app.settings import Writing
from taleloom.backends.model import Model


def banned_ids(model: Model, settings: Writing) -> NDArray[np.intp]:
    tokenizer = model.tokenizer
    # Where one token is both BOS and EOS, sampling it can only mean the end.
    banned = set(tokenizer.bos_ids - tokenizer.eos_ids)
    banned.update(range(len(tokenizer.pieces), model.vocabulary_size))
    if settings.use_default_badwordids:
        banned.update(tokenizer.eos_ids, tokenizer.special_ids, tokenizer.ids_containing("[]"))
    if settings.single_line:
        banned.update(tokenizer.ids_containing("\n\r"))
    return np.array([id_ for id_ in banned if id_ < model.vocabulary_size], np.intp)


def ids_within_a_word(model: Model) -> NDArray[np.intp]:
    """The tokens that cannot follow a space which the writer has already typed."""
    pieces = model.tokenizer.pieces[: model.vocabulary_size]
    within = (id_ for id_, piece in enumerate(pieces) if not piece.startswith(b" "))
    return np.array([id_ for id_ in within if id_ not in model.tokenizer.eos_ids], np.intp)
