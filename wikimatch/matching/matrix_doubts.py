"""Noticing blocks that are swapped, in other units or in another order, which would all give wrong answers quietly."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import binom

from wikimatch.features.matrix import MatrixCondition
from wikimatch.matching.inputs import Inputs
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError

_MOST_COMPARED = 400
_FEWEST_TO_JUDGE = 20
_BY_CHANCE = 1e-3
_MARGIN = 1.25


def block_doubts(inputs: Inputs) -> Iterator[str]:
    """Warnings. Blocks that are plainly swapped are an error, unless the user named their sides."""
    sides = inputs.model_order([side.training for side in inputs.model.sides])
    if not all(isinstance(side, MatrixCondition) and len(side) >= _FEWEST_TO_JUDGE for side in sides):
        return
    known = [_profiles(side, side, slice(1, None, 2)) for side in sides]
    new = [
        _profiles(each.condition, side, slice(None))
        for each, side in zip((inputs.first, inputs.second), sides, strict=True)
    ]
    own, crossed = ([cdist(a, b).min(axis=1) for a, b in zip(new, each, strict=True)] for each in (known, known[::-1]))
    if _plainly_most([other < mine for mine, other in zip(own, crossed, strict=True)]):
        doubt = f"The inputs look swapped: the first resembles {sides[1].name}, and the second {sides[0].name}."
        if inputs.guessed:
            raise InputError(f"{doubt} Give them the other way round, or name their sides with --sides.")
        yield doubt
        return
    for objects, side, profiles, misfits in zip((inputs.first, inputs.second), sides, known, own, strict=True):
        usual = np.partition(cdist(profiles, profiles), 1, axis=1)[:, 1]
        is_far = np.median(misfits) > _MARGIN * usual.max() > 0  # which even a single row can show
        if is_far or _plainly_most([misfits > np.quantile(usual, 0.9)]):
            yield (
                f"Warning: most rows of {objects.name} are unlike any of the training matrix {side.name}. "
                "Are they the same measurement, in the same units, with the columns in the same order?"
            )


def _profiles(objects: Any, training: MatrixCondition, rows: slice) -> Floats:
    """Dissimilarities to alternate training subjects. The rest then stand for new ones, with no 0 of their own."""
    kept, columns = (each[:: ceil(len(each) / _MOST_COMPARED)] for each in (objects.rows[rows], training.rows[::2]))
    return objects.matrix[np.ix_(kept, columns)]


def _plainly_most(flags_by_block: list[Bools]) -> bool:
    """Of each block's rows, and by a sign test on them all."""
    flags = np.concatenate(flags_by_block)
    by_chance = binom.sf(flags.sum() - 1, len(flags), 0.5)
    return all(each.mean() > 0.75 for each in flags_by_block) and by_chance < _BY_CHANCE
