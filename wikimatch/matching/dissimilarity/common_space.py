"""Where a model of matrices or graphs puts both measurements of each subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wikimatch.features.matrix import MatrixCondition
from wikimatch.matching.dissimilarity.evidence import Space
from wikimatch.matching.model import PairModel
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError

_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class CommonSpace:
    """`training` and `new` have shape (2 sides, subjects, axes).

    The axes are the training points' principal ones, so the distances are the model's own.
    `variance_shares` has each axis's share of those points' variance.
    """

    sides: list[str]
    training_ids: list[str]
    training: Floats
    new_ids: list[Any]
    new: Floats
    variance_shares: Floats

    @classmethod
    def of(cls, model: PairModel, new: Sequence[Prepared] = ()) -> Self:
        """Place the training subjects, and any `new` ones, whose two sides come in the model's order."""
        if model.has_text:
            raise InputError("The common space is given for models of matrices or graphs, and this one is of text.")
        space = next(each for each in model.scorer.evidence if isinstance(each, Space))
        order, ids = _in_given_order(space.training[0])
        training = space.embedding[:, order].astype(np.float64)
        placed = training[:, :0]
        if new:
            placed = np.array([space.vectors(each.condition, side) for side, each in enumerate(new)])
        centre = training.mean(axis=(0, 1))
        axes, shares = _principal_axes(np.vstack(list(training - centre)))
        new_ids = list(new[0].ids) if new else []
        return cls(model.names, ids, (training - centre) @ axes, new_ids, (placed - centre) @ axes, shares)


def _in_given_order(training: Any) -> tuple[list[int], list[str]]:
    """Return the positions that undo the shuffling of the training subjects, and their labels in that order."""
    numbers = training.rows if isinstance(training, MatrixCondition) else training.vertices
    return np.argsort(numbers).tolist(), [training.labels[number] for number in np.sort(numbers)]


def _principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Return the axes along which the points vary, and each one's share of the variance.

    An axis points towards the longer tail of the points, so that it is the same on every machine.
    """
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    shares = spreads**2 / np.sum(spreads**2)
    axes = axes[shares > _NO_VARIANCE].T
    skews = np.sum((centred @ axes) ** 3, axis=0)
    return np.where(skews < 0, -axes, axes), shares[: len(skews)]
