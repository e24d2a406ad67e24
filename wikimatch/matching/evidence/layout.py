"""Evidence that reads no words: a translation tends to keep the relative lengths of its lines and sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.words.layout import LINES, SENTENCES, all_log_odds, paired_log_odds

_PARTS = {"lengths of lines": LINES, "lengths of sentences": SENTENCES}


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout(Evidence):
    """Compares two documents by aligning the lengths of their first lines, or of their first sentences.

    Attributes
    ----------
    columns
        The start and stop of the columns of `TextCondition.layouts` that this piece reads.
    means, spreads
        The mean and standard deviation of the log lengths on each side, by which they are standardised.
    noise
        The standard deviation of the difference between the standardised lengths of a segment and its translation.
    gap
        The cost, in log odds, of a line or sentence that has no counterpart.
    even_up_to
        Log odds count in full up to about this size, and for less and less beyond it.
    """

    columns: Sequence[int]
    means: Sequence[float]
    spreads: Sequence[float]
    noise: float = 0.3
    gap: float = 1.5
    even_up_to: float = 3
    cohort_size: int = 100
    finds_candidates = False

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        """Return a piece for lines and one for sentences, where their lengths vary. The sides need not be paired."""
        pieces = []
        for name, part in _PARTS.items():
            padded_lengths = [side.layouts[:, part] for side in training]
            lengths_by_side = [lengths[lengths > 0] for lengths in padded_lengths]
            if all(len(lengths) and lengths.std() for lengths in lengths_by_side):
                means = [float(lengths.mean()) for lengths in lengths_by_side]
                spreads = [float(lengths.std()) for lengths in lengths_by_side]
                columns = (part.start, part.stop)
                pieces.append(cls(name=name, training=training, columns=columns, means=means, spreads=spreads))
        return pieces

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        """Return a row for each document: its number of lines or sentences, and then their standardised log lengths."""
        lengths = objects.layouts[:, slice(*self.columns)]
        n_segments = np.count_nonzero(lengths, axis=1)
        standardised = (lengths - np.float32(self.means[side])) / np.float32(self.spreads[side])
        return np.column_stack([n_segments, standardised]).astype(np.float32)

    def similarities(self, queries: Floats, candidates: Floats) -> Floats:
        return all_log_odds(queries, candidates.T, self.noise, self.gap)

    def paired_similarities(self, first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
        return paired_log_odds(first, rows, second, other_rows, self.noise, self.gap)

    def strength(self, similarities: Floats) -> Floats:
        return np.arcsinh(similarities / np.float32(self.even_up_to))

    def stored(self) -> dict[str, Any]:
        names = "columns", "means", "spreads", "noise", "gap", "even_up_to"
        return super().stored() | {name: getattr(self, name) for name in names}
