"""Training on a random sample of landmark pairs, beyond the size at which n × n matrices are affordable."""

import numpy as np

from wikimatch.matching.training import FEWEST_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import check_whole_number

LANDMARKS = 5000
MOST_PAIRS_WITHOUT_LANDMARKS = 8000


def landmark_count(n_pairs: int, asked: int | None) -> int | None:
    """None if all the pairs are used."""
    if asked is None:
        return LANDMARKS if n_pairs > MOST_PAIRS_WITHOUT_LANDMARKS else None
    return count if (count := check_whole_number(asked, "landmarks", minimum=FEWEST_PAIRS)) < n_pairs else None


def draw_landmarks(positions: Integers, count: int, random: np.random.Generator) -> Integers:
    return np.sort(random.permutation(positions)[:count])
