"""cca: canonical correlation analysis, with its settings chosen inside the training set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.preprocessing import normalize

from wikimatch.embedding.base import Dimension, ManifoldMatcher, Seed
from wikimatch.embedding.canonical import CanonicalMap, CanonicalProblem
from wikimatch.embedding.mds import working_precision
from wikimatch.embedding.threads import in_fastest_way
from wikimatch.embedding.validation import FEWEST_TO_VALIDATE, folds, mean_log_rank
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number

# The first of each is used where there are too few objects to choose.
_RIDGES = (1.0, 0.3, 3.0, 0.1, 10.0, 0.01, 100.0)
_UNIT_LENGTHS = (False, True)


class CCA(ManifoldMatcher):
    """Embed each condition classically in all its dimensions, then keep the m most correlated.

    Parameters
    ----------
    n_components, elbow
        As for `JOFC`.
    ridge : float or "auto"
        Added to each covariance, in units of the mean eigenvalue. Without it, every direction of
        text correlates perfectly and the result is noise.
    unit_length : bool or "auto"
        Scale every point to length 1. The ridge shrinks short documents towards the centre, where
        they would otherwise be everyone's neighbours.
    weighted : bool
        Scale each variate by its correlation, and not to a variance of 1.
    rank : int, optional
        d′, the most dimensions that each condition is first embedded in.
    random_state : int, RandomState or None
        Seeds the folds on which "auto" picks the setting with the best mean log rank.

    Attributes
    ----------
    ridge_ : float
    unit_length_ : bool
    """

    def __init__(
        self,
        n_components: Dimension = 25,
        *,
        elbow: int = 2,
        ridge: float | Literal["auto"] = "auto",
        unit_length: bool | Literal["auto"] = "auto",
        weighted: bool = True,
        rank: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.elbow = elbow
        self.ridge = ridge
        self.unit_length = unit_length
        self.weighted = weighted
        self.rank = rank
        self.random_state = random_state

    @classmethod
    def paper(cls, n_components: Dimension = 25, **parameters: Any) -> Self:
        """The papers' own cca, which has no ridge and scales nothing."""
        return cls(n_components, ridge=0, unit_length=False, weighted=False, **parameters)

    def working_bytes(self, n_conditions: int, n: int) -> int:
        return 8 * n**2 * (7 if n_conditions == 2 else 4 * n_conditions**2)

    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats:
        if self.rank is not None:
            check_whole_number(self.rank, "rank, which is at least n_components,", minimum=n_components)
        self.ridge_, self.unit_length_ = self._choose_settings(deltas, n_components, random)
        maps = CanonicalProblem(deltas, self.rank).solve(n_components, self.ridge_, weighted=self.weighted)
        self.placers_ = [replace(each, unit_length=self.unit_length_) for each in maps]
        return np.array([each.place(delta) for each, delta in zip(self.placers_, deltas, strict=True)])

    def _choose_settings(
        self, deltas: list[Floats], n_components: int, random: np.random.RandomState
    ) -> tuple[float, bool]:
        if self.ridge != "auto" and not (isinstance(self.ridge, Real) and isfinite(self.ridge) and self.ridge >= 0):
            raise InputError(f'ridge must be "auto" or a number from 0, not {self.ridge!r}.')
        if self.unit_length not in ("auto", True, False):
            raise InputError(f'unit_length must be "auto", True or False, not {self.unit_length!r}.')
        ridges = _RIDGES if self.ridge == "auto" else (float(self.ridge),)
        unit_lengths = _UNIT_LENGTHS if self.unit_length == "auto" else (bool(self.unit_length),)
        n = len(deltas[0])
        if n < FEWEST_TO_VALIDATE or len(ridges) * len(unit_lengths) == 1:
            return ridges[0], unit_lengths[0]

        losses: dict[tuple[float, bool], float] = defaultdict(float)
        for fold in folds(deltas, self._fold_seed(deltas, random, "the ridge")):
            for ridge, maps in zip(ridges, self._maps_by_ridge(fold.training, n_components, ridges), strict=True):
                placed = [each.place(block) for each, block in zip(maps, fold.held_out, strict=True)]
                for unit_length in unit_lengths:
                    losses[ridge, unit_length] += mean_log_rank([_scaled(side, unit_length) for side in placed])
        return min(losses, key=losses.__getitem__)

    def _maps_by_ridge(
        self, deltas: list[Floats], n_components: int, ridges: Sequence[float]
    ) -> list[list[CanonicalMap]]:
        """Return, for each ridge, the map of each condition. They are only compared, so they need less precision."""
        problem = CanonicalProblem(deltas, self.rank, working_precision(len(deltas[0])))
        solve = partial(problem.solve, n_components, weighted=self.weighted)
        return in_fastest_way(solve, ridges, len(deltas[0]))


def _scaled(points: Floats, unit_length: bool) -> Floats:
    return normalize(points) if unit_length else points
