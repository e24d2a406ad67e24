"""A dictionary: the word translations and spellings that a list of phrases and their translations teaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from wikimatch.io.archives import Format
from wikimatch.stats.products import transposed
from wikimatch.words.bags import Bags
from wikimatch.words.translation import WordTable
from wikimatch.words.transliteration import SpellingModel

_BUILT_IN_FILE = Format("dictionary", version=1, made_by="fetch --title-pairs")
_STEPS = 255  # an entry is stored in a byte


@dataclass(frozen=True, eq=False)
class Dictionary:
    """`translations` is a matrix from the first language's stems to the second's, as in `WordTable`."""

    name: str
    translations: sparse.csr_matrix
    spelling: SpellingModel

    @classmethod
    def learned(cls, name: str, phrases: Sequence[Sequence[str]]) -> Self:
        """From a list of phrases for each language. Their order makes no difference."""
        sides = [Bags.of(side) for side in phrases]
        keys = np.c_[sides[0].fingerprints, sides[1].fingerprints]
        distinct = np.unique(keys, axis=0, return_index=True)[1]
        sides = [side.take(distinct) for side in sides]
        table = WordTable.untrained(sides).trained(sides, are_phrases=True)
        return cls(name, table.translations[0], table.spelling)

    def reversed(self) -> Self:
        spelling = self.spelling._replace(log_odds=self.spelling.log_odds.T.copy())
        return type(self)(self.name, transposed(self.translations), spelling)

    def save(self, path: Path) -> None:
        steps = (self.translations * _STEPS).rint().astype(np.uint8)
        _BUILT_IN_FILE.save({"steps": steps, "spelling": self.spelling._asdict()}, path)

    @classmethod
    def load(cls, path: Path, name: str) -> Self:
        with _BUILT_IN_FILE.opened(path) as (_, archive):
            stored = _BUILT_IN_FILE.read(archive)
        return cls(name, stored["steps"].astype(np.float32) / _STEPS, SpellingModel(**stored["spelling"]))
