"""Ridge canonical correlation between the classical embeddings of K conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.preprocessing import normalize

from wikimatch.embedding.classical import (
    column_mean_squares,
    inner_products,
    inner_products_with_training,
    significant,
)
from wikimatch.embedding.eigen import top_eigenpairs
from wikimatch.embedding.threads import in_fastest_way
from wikimatch.runtime.arrays import Floats

# Dissimilarities with a root mean square of 1 give a Gram matrix whose mean eigenvalue is a half.
_MEAN_EIGENVALUE = 0.5


class Spectrum:
    """A condition's classical embedding in every dimension that it has, or in the `most` largest."""

    def __init__(self, delta: Floats, most: int | None) -> None:
        values, vectors = top_eigenpairs(inner_products(delta), min(most or len(delta), len(delta)))
        rank = np.count_nonzero(significant(values, delta.dtype))
        self.values, self.vectors = values[:rank], np.ascontiguousarray(vectors[:, :rank])
        self.mean_squares = column_mean_squares(delta)

    def shrinkage(self, ridge: float) -> Floats:
        """Return the factor by which the ridge shrinks each whitened dimension."""
        return np.sqrt(self.values / (self.values + ridge * _MEAN_EIGENVALUE))


@dataclass(frozen=True)
class CanonicalMap:
    """The linear map from one condition's squared dissimilarities to its canonical variates."""

    weights: Floats
    mean_squares: Floats
    unit_length: bool = False

    def place(self, *to_training: Floats) -> Floats:
        points = inner_products_with_training(to_training[0], self.mean_squares) @ self.weights
        return normalize(points) if self.unit_length else points


class CanonicalProblem:
    """The work that all ridges share. `dtype` is the precision in which the canonical directions are found."""

    def __init__(
        self, deltas: Sequence[Floats], rank: int | None = None, dtype: type[np.floating] = np.float64
    ) -> None:
        self._dtype = dtype
        self._spectra = in_fastest_way(lambda delta: Spectrum(delta, rank), deltas, len(deltas[0]))
        bases = [spectrum.vectors.astype(dtype, copy=False) for spectrum in self._spectra]
        self._overlaps = {(a, b): bases[a].T @ bases[b] for a, b in combinations(range(len(deltas)), 2)}

    def solve(self, n_components: int, ridge: float, *, weighted: bool = True) -> list[CanonicalMap]:
        """Maximise the summed correlations between conditions.

        A `weighted` variate has its correlation as its standard deviation, so that weak ones add little
        noise to a distance. Variates beyond the conditions' rank are zero.
        """
        shrinkage = [spectrum.shrinkage(ridge).astype(self._dtype) for spectrum in self._spectra]
        cross = {(a, b): shrinkage[a][:, None] * part * shrinkage[b] for (a, b), part in self._overlaps.items()}
        count = min(n_components, *map(len, shrinkage))
        correlations, directions = _canonical_directions(cross, [len(part) for part in shrinkage], count)
        maps = []
        for spectrum, shrink, direction in zip(self._spectra, shrinkage, directions, strict=True):
            variates = np.zeros((len(shrink), n_components))
            spread = (correlations if weighted else 1) * np.sqrt(len(spectrum.vectors))
            variates[:, :count] = normalize(shrink[:, None] * direction, axis=0) * spread
            maps.append(CanonicalMap(spectrum.vectors @ (variates / spectrum.values[:, None]), spectrum.mean_squares))
        return maps


def _canonical_directions(
    cross: Mapping[tuple[int, int], Floats], ranks: list[int], count: int
) -> tuple[Floats, list[Floats]]:
    """The top eigenpairs of the block matrix of whitened cross-covariances, cut up by condition."""
    if len(ranks) == 2:  # the same thing, as an SVD of half the size
        squares, first = top_eigenpairs(cross[0, 1] @ cross[0, 1].T, count)
        return np.sqrt(np.maximum(squares, 0)), [first, cross[0, 1].T @ first]
    edges = np.cumsum([0, *ranks])
    blocks = np.zeros((edges[-1], edges[-1]))
    for (a, b), part in cross.items():
        blocks[edges[a] : edges[a + 1], edges[b] : edges[b + 1]] = part
    values, vectors = top_eigenpairs(blocks + blocks.T, count)
    return np.maximum(values, 0) / (len(ranks) - 1), np.split(vectors, edges[1:-1])
