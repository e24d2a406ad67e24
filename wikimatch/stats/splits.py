"""Seeded splits of n objects into training and held-out ones."""

from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Integers


class Split(NamedTuple):
    training: Integers
    held_out: Integers


def draw_split(n: int, held_out: int | Integers, n_training: int, random: np.random.Generator) -> Split:
    """Hold out the given positions, or that many at random, and train on `n_training` of the rest."""
    positions = random.permutation(n)[:held_out] if isinstance(held_out, int) else held_out
    rest = np.setdiff1d(np.arange(n), positions)
    return Split(np.sort(random.permutation(rest)[:n_training]), np.sort(positions))
