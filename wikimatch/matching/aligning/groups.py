"""Which documents of a collection take part in an alignment: one of each group of copies, and no placeholder."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.duplicates import leaders
from wikimatch.matching.sides import Objects
from wikimatch.runtime.arrays import Integers

_MOST_WORDS_OF_STUB = 4


@dataclass(frozen=True)
class Grouped:
    """`objects` stand for their groups. `group_of` has each read object's position among them, or −1."""

    read: Objects
    objects: Objects
    group_of: Integers
    copies: dict[Any, list[Any]]

    @staticmethod
    def of(read: Objects, chosen: Integers) -> "Grouped":
        """A person has paired the `chosen` objects, so each stands for its group, whatever it is like."""
        read = _without_stubs(read)
        leader, usable = np.full(len(read.ids), -1), np.flatnonzero(read.usable)
        is_text = isinstance(read.condition, TextCondition) and len(usable)
        leader[usable] = usable[leaders(read.condition.bags.take(usable))] if is_text else usable  # type: ignore[attr-defined]
        successor = np.append(np.arange(len(leader)), -1)
        successor[leader[chosen]], successor[-1] = chosen, -1
        leader = successor[leader]
        leader[chosen] = chosen
        copies: dict[Any, list[Any]] = {}
        for position in np.flatnonzero((leader >= 0) & (leader != np.arange(len(leader)))):
            copies.setdefault(read.ids[leader[position]], []).append(read.ids[position])
        standing = np.unique(leader[leader >= 0])
        group_of = np.where(leader >= 0, np.searchsorted(standing, leader), -1)
        return Grouped(replace(read, usable=leader >= 0), read.take(standing), group_of, copies)


def _without_stubs(objects: Objects) -> Objects:
    """Among real texts, "404" or "Page not found" is a placeholder, and would match its like perfectly."""
    if not (isinstance(objects.condition, TextCondition) and objects.usable.any()):
        return objects
    n_words = objects.condition.bags.counts.getnnz(axis=1)
    is_stub = (n_words <= _MOST_WORDS_OF_STUB) & (np.median(n_words[objects.usable]) >= 5 * _MOST_WORDS_OF_STUB)
    return replace(objects, usable=objects.usable & ~is_stub)
