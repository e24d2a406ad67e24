"""The testing experiment: how often is an unmatched pair told from a matched one?"""

from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.errors import InputError
from wikimatch.experiments.dataset import Source
from wikimatch.experiments.options import Options
from wikimatch.experiments.plan import make_plan
from wikimatch.experiments.results import Result
from wikimatch.experiments.trials import Row, Setup, Trial, run_trials
from wikimatch.stats.intervals import bootstrap_weights, interval, prior_weights
from wikimatch.stats.power import fewest_matched_pairs, matched_and_unmatched, power_curve, resampled_power

CURVE_ALPHAS = np.linspace(0, 1, 401)
_DEFAULT_REPEATS = 3


@dataclass(frozen=True, kw_only=True)
class PowerResult(Result):
    """`curve` is the power at each of `CURVE_ALPHAS`."""

    alpha: float
    power: float
    curve: Floats = field(repr=False, compare=False)


@dataclass(frozen=True)
class PowerReport:
    setup: Setup
    results: list[PowerResult]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self.setup), "results": [result.to_dict() for result in self.results]}


class _Powers(NamedTuple):
    resampled: Floats
    curve: Floats


def evaluate_power(source: Source, *, alpha: float = 0.05, **options: Any) -> PowerReport:
    """The power at level `alpha` of the test of "matched", averaged over repeated hold-outs.

    `source` and the options are those of `evaluate_rank`.
    """
    if not (isinstance(alpha, Real) and 1e-9 < alpha < 1):
        raise InputError(f"alpha must lie between 0 and 1, like 0.05, not {alpha!r}.")
    fewest = fewest_matched_pairs(alpha)
    plan = make_plan(source, Options(**options), default_repeats=_DEFAULT_REPEATS, wanted_held_out=fewest)
    _check_enough(len(plan.splits[0].held_out), alpha, "are held out")
    objects = np.unique([split.held_out for split in plan.splits])
    random = np.random.default_rng(plan.options.seed)
    weights, prior = bootstrap_weights(len(objects), random), prior_weights(random)

    def powers(trial: Trial) -> _Powers:
        # A pair with an unmatchable document cannot be tested at all.
        distances = trial.distances[np.ix_(trial.matchable, trial.matchable)]
        _check_enough(len(distances), alpha, "share any informative word with the training documents")
        columns = np.searchsorted(objects, trial.held_out[trial.matchable])
        return _Powers(
            resampled_power(distances, alpha, weights[:, columns], prior),
            power_curve(*matched_and_unmatched(distances), CURVE_ALPHAS),
        )

    setup, rows = run_trials(plan, powers)
    return PowerReport(setup, [_result(row, float(alpha)) for row in rows])


def _check_enough(n_pairs: int, alpha: float, which: str) -> None:
    if n_pairs < (fewest := fewest_matched_pairs(alpha)):
        raise InputError(
            f"Too few pairs: a test at α = {alpha:g} needs {fewest:,} held-out pairs, and {n_pairs:,} {which}."
        )


def _result(row: Row[_Powers], alpha: float) -> PowerResult:
    resampled = np.mean([powers.resampled for powers in row.scores], axis=0)
    return PowerResult(
        method=row.method,
        m=row.m,
        candidate_lang=row.candidate_lang,
        query_lang=row.query_lang,
        alpha=alpha,
        power=float(resampled[0]),
        intervals={"power": interval(resampled)},
        curve=np.mean([powers.curve for powers in row.scores], axis=0),
    )
