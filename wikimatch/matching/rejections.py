"""Pairs that a person has rejected, as a model remembers them: by their words, since ids may be used again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.runtime.arrays import Integers


@dataclass(frozen=True)
class Rejections:
    fingerprints: Integers  # shape (pairs, 2 sides)

    @classmethod
    def of(cls, first: Condition, second: Condition) -> Self | None:
        """Position i of each side is a rejected pair."""
        if not (len(first) and isinstance(first, TextCondition) and isinstance(second, TextCondition)):
            return None
        return cls(np.c_[first.bags.fingerprints(), second.bags.fingerprints()])

    def among(self, first: Condition, second: Condition) -> Integers:
        """Rows of a position on each side."""
        assert isinstance(first, TextCondition)
        assert isinstance(second, TextCondition)
        sides = first.bags.fingerprints(), second.bags.fingerprints()
        positions: list[dict[int, list[int]]] = [{}, {}]
        for found, own, wanted in zip(positions, sides, self.fingerprints.T, strict=True):
            for at in np.flatnonzero(np.isin(own, wanted)):
                found.setdefault(own[at], []).append(int(at))
        pairs = [(i, j) for a, b in self.fingerprints for i in positions[0].get(a, ()) for j in positions[1].get(b, ())]
        return np.array(pairs, int).reshape(-1, 2)
