"""The testing experiment: how often is an unmatched pair told from a matched one?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from wikimatch.experiments.options import Options
from wikimatch.experiments.plan import Plan, make_plan
from wikimatch.experiments.results import Comparison, Heading, PowerResult, position_of, two_labels
from wikimatch.experiments.trials import Setup, Trial, run_trials
from wikimatch.features.dataset import Source
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import Notify, sending_messages_to
from wikimatch.stats.intervals import bootstrap_weights, interval, prior_weights
from wikimatch.stats.power import (
    CURVE_ALPHAS,
    checked_alpha,
    fewest_matched_pairs,
    matched_and_unmatched,
    power_curve,
    resampled_power,
)

_DEFAULT_REPEATS = 3
_LEAVE_TWO_OUT_REPEATS, _MOST_LEAVE_TWO_OUT_REPEATS = 100, 5000


@dataclass(frozen=True)
class PowerReport:
    setup: Setup
    results: list[PowerResult]
    comparisons: list[Comparison] = field(default_factory=list)

    def compare(self, first: str, second: str) -> Comparison:
        """Two rows by their labels. Splits share documents, so the test resamples those, for both alike."""
        labels = [result.label for result in self.results]
        differences = np.subtract(*(self.results[position_of(label, labels)].samples for label in (first, second)))
        p_value = (1 + np.count_nonzero(differences[1:] <= 0)) / len(differences)
        return Comparison(
            first, second, float(differences[0]), interval(differences), float(p_value), "paired bootstrap"
        )

    def to_dict(self) -> dict[str, Any]:
        results = [result.to_dict() for result in self.results]
        return {**asdict(self.setup), "results": results, "comparisons": list(map(asdict, self.comparisons))}


def evaluate_power(
    source: Source = None,
    *,
    leave_two_out: bool = False,
    compare: str | Sequence[str] | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> PowerReport:
    """The power at level `alpha` of the test of "matched", averaged over repeated hold-outs.

    `source`, `notify` and the options are those of `evaluate_rank`. `leave_two_out` is the 2013 paper's protocol:
    each repeat holds out two pairs, and the distances of all repeats are pooled. `compare` names two rows.
    """
    with sending_messages_to(notify):
        plan = _plan(source, Options(**options), leave_two_out=leave_two_out)
        return _power_report(plan, compare, leave_two_out=leave_two_out)


def _power_report(plan: Plan, compare: str | Sequence[str] | None, *, leave_two_out: bool) -> PowerReport:
    rows_each = 1 if len(plan.dataset.conditions) == 2 else 2
    compared = None if compare is None else two_labels(compare, [each.label for each in plan.variants] * rows_each)
    scorer = _Scorer(plan)
    if leave_two_out:
        setup, trials = run_trials(plan, lambda trial: trial, tuples=True)
        results = [scorer.result(row.heading, [scorer(_pooled(row.scores))]) for row in trials]
    else:
        setup, rows = run_trials(plan, scorer, tuples=True)
        results = [scorer.result(row.heading, row.scores) for row in rows]
    report = PowerReport(setup, results)
    return replace(report, comparisons=[report.compare(*compared)]) if compared else report


def _plan(source: Source, options: Options, *, leave_two_out: bool) -> Plan:
    fewest = fewest_matched_pairs(checked_alpha(options.alpha))
    if not leave_two_out:
        plan = make_plan(source, options, default_repeats=_DEFAULT_REPEATS, wanted_held_out=fewest)
        _check_enough(len(plan.splits[0].held_out), options.alpha, "are held out")
        return plan
    if options.candidates is not None or options.holdout is not None:
        raise InputError("Leaving two pairs out takes neither a number of candidates nor a holdout.")
    repeats = options.repeats or max(_LEAVE_TWO_OUT_REPEATS, ceil(fewest / 2))
    if repeats > _MOST_LEAVE_TWO_OUT_REPEATS:
        raise InputError(f"Leaving two pairs out takes at most {_MOST_LEAVE_TWO_OUT_REPEATS:,} repeats.")
    _check_enough(2 * repeats, options.alpha, f"are held out in {repeats} repeats")
    return make_plan(source, replace(options, candidates=2), default_repeats=repeats)


class _Powers(NamedTuple):
    resampled: Floats
    curve: Floats


class _Scorer:
    """Gives each object the same weights in every trial, and so pairs the methods' resamples."""

    def __init__(self, plan: Plan) -> None:
        self._alpha = float(plan.options.alpha)
        self._objects = np.unique([split.held_out for split in plan.splits])
        random = np.random.default_rng(plan.options.seed)
        self._weights, self._prior = bootstrap_weights(len(self._objects), random), prior_weights(random)

    def __call__(self, trial: Trial) -> _Powers:
        # A pair with an unmatchable document cannot be tested at all.
        distances = trial.distances[np.ix_(trial.matchable, trial.matchable)]
        _check_enough(len(distances), self._alpha, "share any informative word with the training documents")
        weights = self._weights[:, np.searchsorted(self._objects, trial.held_out[trial.matchable])]
        return _Powers(
            resampled_power(distances, self._alpha, weights, self._prior),
            power_curve(*matched_and_unmatched(distances), CURVE_ALPHAS),
        )

    def result(self, heading: Heading, by_split: Sequence[_Powers]) -> PowerResult:
        resampled, curve = (np.mean(arrays, axis=0) for arrays in zip(*by_split, strict=True))
        return PowerResult.under(
            heading,
            alpha=self._alpha,
            power=float(resampled[0]),
            intervals={"power": interval(resampled)},
            curve=curve,
            samples=resampled,
        )


def _pooled(trials: Sequence[Trial]) -> Trial:
    """All repeats as one trial, in which objects from different repeats never meet."""
    distances = np.full((2 * len(trials), 2 * len(trials)), np.nan)
    for start, trial in zip(range(0, len(distances), 2), trials, strict=True):
        distances[start : start + 2, start : start + 2] = trial.distances
    held_out, matchable = (
        np.concatenate([getattr(trial, name) for trial in trials]) for name in ("held_out", "matchable")
    )
    return Trial(held_out, distances, matchable)


def _check_enough(n_pairs: int, alpha: float, which: str) -> None:
    if n_pairs < (fewest := fewest_matched_pairs(alpha)):
        raise InputError(
            f"Too few pairs: a test at α = {alpha:g} needs {fewest:,} held-out pairs, and {n_pairs:,} {which}."
        )
