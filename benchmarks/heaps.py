"""Two heaps drawn from a pool of real pairs, so that only some of their documents have a partner."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Integers


class Heaps(NamedTuple):
    """Positions in the pool. The first `n_true` on each side are partners."""

    left: Integers
    right: Integers
    n_true: int


def drawn(
    pool: Integers, sizes: tuple[int, int], n_true: int, random: np.random.Generator, preferred: int = 0
) -> Heaps:
    """With `preferred`, the true pairs are among the positions below it."""
    true = random.permutation(pool[pool < preferred] if preferred else pool)[:n_true]
    rest = random.permutation(np.setdiff1d(pool, true))
    left, right, _ = np.split(rest, np.cumsum([size - len(true) for size in sizes]))
    return Heaps(np.r_[true, left], np.r_[true, right], len(true))


def even(pool: Integers, most: int, share: float, random: np.random.Generator, preferred: int = 0) -> Heaps:
    """Up to `most` a side, of which `share` have a partner."""
    size = min(int(len(pool) / (2 - share)), most)
    return drawn(pool, (size, size), round(size * share), random, preferred)


def by_topic(topics: Sequence[str | None], least: int) -> list[Integers]:
    named = [
        topic for topic, count in Counter(topics).items() if count >= least and topic not in (None, "Uncategorized")
    ]
    return [np.flatnonzero([each == topic for each in topics]) for topic in sorted(map(str, named))]
