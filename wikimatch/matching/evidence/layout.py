"""Evidence that reads no word: the lengths of lines, and of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.words.layout import LINES, SENTENCES, paired_log_odds

_PARTS = {"lengths of lines": LINES, "lengths of sentences": SENTENCES}


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout(Evidence):
    """Log lengths are standardised on each side. `noise` is how far those of translations then differ."""

    columns: Sequence[int]
    means: Sequence[float]
    spreads: Sequence[float]
    noise: float = 0.3
    gap: float = 1.5
    even_up_to: float = 3  # larger log odds count for less and less
    cohort_size: int = 100
    finds_candidates = False

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        """The sides need not be paired."""
        found = []
        for name, part in _PARTS.items():
            lengths = [(own := side.layouts[:, part])[own > 0] for side in training]
            if all(len(each) and each.std() for each in lengths):
                means, spreads = [float(each.mean()) for each in lengths], [float(each.std()) for each in lengths]
                found.append(
                    cls(name=name, training=training, columns=(part.start, part.stop), means=means, spreads=spreads)
                )
        return found

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        lengths = objects.layouts[:, slice(*self.columns)]
        standardised = (lengths - np.float32(self.means[side])) / np.float32(self.spreads[side])
        return np.c_[np.count_nonzero(lengths, axis=1), standardised].astype(np.float32)

    def similarities(self, queries: Floats, candidates: Floats) -> Floats:
        rows, columns = np.indices((len(queries), candidates.shape[1]), np.int32).reshape(2, -1)
        return self.paired_similarities(queries, rows, candidates.T, columns).reshape(len(queries), -1)

    def paired_similarities(self, first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
        first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
        return paired_log_odds(first, rows, second, other_rows, self.noise, self.gap)

    def strength(self, similarities: Floats) -> Floats:
        return np.arcsinh(similarities / np.float32(self.even_up_to))

    def stored(self) -> dict[str, Any]:
        names = "columns", "means", "spreads", "noise", "gap", "even_up_to"
        return super().stored() | {name: getattr(self, name) for name in names}
