"""Sets of case indexes as packed bitsets, so that NumPy compares hundreds in one operation."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

Bitset = NDArray[np.uint64]


def make_bitset(case_indexes: Collection[int], case_count: int) -> Bitset:
    """Return a bitset of at least `case_count` bits, with the bits at `case_indexes` set."""
    mask = np.zeros(case_count, dtype=bool)
    mask[list(case_indexes)] = True
    return pack_mask(mask)


def pack_mask(mask: NDArray[np.bool_]) -> Bitset:
    """Return `mask` as a bitset, zero-padded to a multiple of 64 bits."""
    padded = np.zeros(-(-len(mask) // 64) * 64, dtype=bool)
    padded[: len(mask)] = mask
    return np.packbits(padded).view(np.uint64)


def list_set_bits(bits: Bitset) -> list[int]:
    return list(np.flatnonzero(np.unpackbits(bits.view(np.uint8))).tolist())


def count_bits_per_row(rows: Bitset) -> NDArray[np.int64]:
    """Return each row's popcount."""
    return np.asarray(np.bitwise_count(rows).sum(axis=-1, dtype=np.int64))


def count_bits(bits: Bitset) -> int:
    return int(count_bits_per_row(bits))
