"""Selecting and ordering inside kernels. numba's versions of numpy's functions for this take seconds to compile."""

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled


@compiled(nogil=True)
def move_smallest_first(positions: Integers, values: Floats, count: int) -> None:
    """Reorder `positions` of `values` so that those of the `count` smallest values come first (Hoare's quickselect).

    The scores of saved models depend on how this breaks ties, which is as numba's `argpartition` does.
    """
    low = 0
    high = len(positions) - 1
    while low < high:
        # The pivot is the median of three values. It waits at the end while the others are split.
        middle = (low + high) // 2
        for lower, upper in ((low, middle), (middle, high), (low, middle)):
            if values[positions[upper]] < values[positions[lower]]:
                positions[lower], positions[upper] = positions[upper], positions[lower]
        pivot = values[positions[middle]]
        positions[middle], positions[high] = positions[high], positions[middle]

        left = low
        right = high - 1
        while True:
            while left < high and values[positions[left]] < pivot:
                left += 1
            while right >= low and pivot < values[positions[right]]:
                right -= 1
            if left >= right:
                break
            positions[left], positions[right] = positions[right], positions[left]
            left += 1
            right -= 1
        positions[left], positions[high] = positions[high], positions[left]

        if left == count:
            return
        if left < count:
            low = left + 1
        else:
            high = left - 1


@compiled(nogil=True)
def stable_order(keys: Integers, n_keys: int) -> Integers:
    """Return the positions that sort keys from 0 to `n_keys` - 1, with equal keys in their order (a counting sort)."""
    next_places = np.zeros(n_keys + 1, np.int64)
    for key in keys:
        next_places[key + 1] += 1
    for key in range(n_keys):
        next_places[key + 1] += next_places[key]
    order = np.empty(len(keys), np.int64)
    for position, key in enumerate(keys):
        order[next_places[key]] = position
        next_places[key] += 1
    return order
