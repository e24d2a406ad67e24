"""Testing given pairs under both hypotheses: that they match, and that they are unrelated."""

import numpy as np

from wikimatch.matching.inputs import Inputs
from wikimatch.matching.results import Check, Checks
from wikimatch.matching.sides import Objects
from wikimatch.runtime.errors import InputError
from wikimatch.stats.p_values import adjusted, share_as_high, share_as_low


def checked_pairs(inputs: Inputs, alpha: float, adjustment: str) -> Checks:
    model, reference = inputs.model, inputs.model.reference
    one, other = in_step(inputs.first, inputs.second)
    own_side, other_side = inputs.model_order(model.sides)
    scores = reference.scores(*inputs.model_order((one, other)), model.sides[0])
    seen = own_side.in_training(one.condition), other_side.in_training(other.condition)
    p_values, p_unrelated = share_as_low(scores, reference.matched), share_as_high(scores, reference.unmatched)
    p_values_adjusted, p_unrelated_adjusted = adjusted(p_values, adjustment), adjusted(p_unrelated, adjustment)
    smallest_p = 1 / (len(reference.matched) + 1)
    checks = [
        Check(
            first=one.ids[at],
            second=other.ids[at],
            score=float(scores[at]),
            p_value=float(p_values[at]),
            p_unrelated=float(p_unrelated[at]),
            p_value_adjusted=float(p_values_adjusted[at]),
            p_unrelated_adjusted=float(p_unrelated_adjusted[at]),
            smallest_p=smallest_p,
            alpha=alpha,
            rejected=bool(p_values[at] <= alpha),
            in_training=(bool(seen[0][at]), bool(seen[1][at])),
        )
        for at in range(len(scores))
    ]
    return Checks(
        results=checks,
        langs=inputs.langs,
        guessed_langs=inputs.guessed,
        unreadable=(inputs.first.unusable_ids, inputs.second.unusable_ids),
        has_text=model.has_text,
        alpha=alpha,
        adjustment=adjustment,
        calibration_pairs=len(reference.matched),
        smallest_p=smallest_p,
        smallest_p_unrelated=1 / (len(reference.unmatched) + 1),
    )


def in_step(first: Objects, second: Objects) -> tuple[Objects, Objects]:
    """The readable pairs with the same id. Two lone objects are a pair whatever they are called."""
    positions = {identifier: at for at, identifier in enumerate(second.ids)}
    if len(first.ids) == len(second.ids) == 1:
        positions = {first.ids[0]: 0}
    if strays := sorted(set(first.ids) ^ positions.keys(), key=str):
        having, lacking = (second, first) if strays[0] in positions else (first, second)
        raise InputError(
            f"Pairs to check need the same ids on both sides. {strays[0]!r} is among the {len(having.ids):,} of "
            f"{having.name}, but not among the {len(lacking.ids):,} of {lacking.name}."
        )
    second = second.take(np.array([positions[identifier] for identifier in first.ids], dtype=int))
    if not (usable := first.usable & second.usable).any():
        raise InputError(
            f"There is nothing to test: {second.name if first.usable.any() else first.name} is empty or unreadable."
        )
    return first.take(np.flatnonzero(usable)), second.take(np.flatnonzero(usable))
