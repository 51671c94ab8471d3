import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taleloom.backends.checkpoint.bits import pack, unpack
from taleloom.backends.checkpoint.zeros import Zeros, decode_zeros
from tests.support import tiny


@pytest.mark.parametrize(
    ("bits", "repeats", "words"),
    [(4, 1, [0x76543210]), (3, 4, [0x88FAC688, 0xC688FAC6, 0xFAC688FA])],
)
def test_known_words(bits, repeats, words):
    codes = np.array(list(range(8)) * repeats)[:, None]
    assert pack(codes, bits).view(np.uint32)[:, 0].tolist() == words


@given(st.sampled_from([2, 3, 4, 8]), st.integers(1, 100), st.integers(1, 9))
def test_agrees_with_a_stream_of_single_bits(bits, count, columns):
    codes = np.random.default_rng(count).integers(0, 2**bits, (count, columns))
    assert np.array_equal(pack(codes, bits), tiny.pack(codes, bits))
    assert np.array_equal(unpack(tiny.pack(codes, bits), bits, count), codes)


@pytest.mark.parametrize(
    ("stored", "word"),
    [(Zeros.V2, 0x88858808), (Zeros.V1, 0x777477F7), (Zeros.V1_BY_WORD, 0x777476F7)],
)
def test_a_zero_point_of_zero(stored, word):
    zeros = decode_zeros(np.array([[word]], np.uint32).view(np.int32), 4, 8, stored)
    assert zeros.tolist() == [[8, 0, 8, 8, 5, 8, 8, 8]]
