"""The pairs that a person rejected, as a model remembers them: by what the documents say, since ids are used again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.runtime.arrays import Integers
from wikimatch.stats.pairing import Pairs

_NO_TEXT = 0


@dataclass(frozen=True)
class Rejections:
    """`identities` has shape (pairs, 2 sides, 2): a hash of each document's text, and one of its words in any order.

    The first hash decides. It is 0 for word counts and in older files, and then the second has to do.
    """

    identities: Integers = field(default_factory=lambda: np.empty((0, 2, 2), np.uint64))

    @classmethod
    def of(cls, sides: Sequence[Condition], pairs: Pairs) -> Self:
        """Remember these pairs of the two sides' objects. Only documents can be remembered."""
        texts = text_conditions(sides)
        if len(texts) != 2:
            return cls()
        # A pair is remembered both as it was read and without boilerplate, so that a new footer does not bring it back.
        both_ways = np.stack([_identities(texts[0])[pairs.left], _identities(texts[1])[pairs.right]], axis=2)
        return cls(np.unique(both_ways.reshape(-1, 2, 2), axis=0))

    @classmethod
    def of_word_hashes(cls, hashes: Integers) -> Self:
        """Read the rejections of model formats 2 and 3, which have only the hashes of the words."""
        return cls(np.stack([np.full_like(hashes, _NO_TEXT), hashes], axis=2))

    def swapped(self) -> Self:
        return type(self)(self.identities[:, ::-1])

    def joined(self, other: Self) -> Self:
        return type(self)(np.unique(np.vstack([self.identities, other.identities]), axis=0))

    def without(self, sides: Sequence[Condition], accepted: Pairs) -> Self:
        """Return the rejections less those that these accepted pairs of the two sides take back."""
        accepted_pairs = set(zip(accepted.left.tolist(), accepted.right.tolist(), strict=True))
        taken_back = [number for number, left, right in self._matches(sides) if (left, right) in accepted_pairs]
        return type(self)(np.delete(self.identities, taken_back, axis=0))

    def among(self, sides: Sequence[Condition]) -> Pairs:
        """Return the rejected pairs that are among the objects of the two sides, by their positions."""
        return Pairs.of([(left, right) for _, left, right in self._matches(sides)])

    def _matches(self, sides: Sequence[Condition]) -> list[tuple[int, int, int]]:
        """Return the number of a rejection with the positions of two documents, for each two that it names."""
        texts = text_conditions(sides)
        if len(texts) != 2 or not len(self.identities):
            return []
        lefts, rights = (_positions(texts[side], self.identities[:, side]) for side in (0, 1))
        return [
            (number, left, right) for number in range(len(lefts)) for left in lefts[number] for right in rights[number]
        ]


def _identities(texts: TextCondition) -> Integers:
    if texts.identities is None:
        return np.c_[np.full(len(texts), _NO_TEXT, np.uint64), texts.bags.fingerprints][:, None].repeat(2, axis=1)
    return texts.identities


def _positions(texts: TextCondition, wanted: Integers) -> list[set[int]]:
    """Return, for each wanted identity, the positions of the documents that have it."""
    identities = _identities(texts)
    by_words = defaultdict(list)
    for position, way in zip(*np.nonzero(np.isin(identities[:, :, 1], wanted[:, 1])), strict=True):
        text_hash, word_hash = identities[position, way].tolist()
        by_words[word_hash].append((int(position), text_hash))
    return [
        {
            position
            for position, text_hash in by_words[wanted_words]
            if text_hash == wanted_text or _NO_TEXT in (text_hash, wanted_text)
        }
        for wanted_text, wanted_words in wanted.tolist()
    ]
