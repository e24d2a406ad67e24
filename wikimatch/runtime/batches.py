"""Cutting work into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from wikimatch.runtime.arrays import Integers

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def blocks_of(length: int, size: int) -> list[Integers]:
    """The positions up to `length`, in at least one block. The blocks are about equal, and none is over `size`."""
    return np.array_split(np.arange(length), max(-(-length // size), 1))


def blocks_by_label(labels: Integers, size: int) -> list[Integers]:
    """Return the positions of the labels in blocks of at most `size`, each of which has only one label."""
    blocks: list[Integers] = []
    for label in np.unique(labels):
        positions = np.flatnonzero(labels == label)
        blocks += [positions[block] for block in blocks_of(len(positions), size)]
    return blocks


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
