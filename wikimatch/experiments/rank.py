"""The ranking experiment: how near the top does each query put its true match?"""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from wikimatch.experiments.options import Options
from wikimatch.experiments.plan import Plan, make_plan
from wikimatch.experiments.results import Result
from wikimatch.experiments.trials import Row, Setup, Trial, run_trials
from wikimatch.features.dataset import Source
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import Notify, sending_messages_to, warn
from wikimatch.stats.intervals import bootstrap_weights, interval, prior_weights
from wikimatch.stats.ranks import chance_metrics, rank_metrics, true_match_ranks


@dataclass(frozen=True, kw_only=True)
class RankResult(Result):
    """`ranks` has shape (repeats, candidates), and lines up with the report's `held_out`."""

    p_at_1: float
    p_at_10: float
    mrr: float
    median_rank: float
    mutual: float
    ranks: Integers = field(repr=False, compare=False)


@dataclass(frozen=True)
class RankReport:
    setup: Setup
    chance: dict[str, float]
    results: list[RankResult]
    held_out: list[list[str]] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        results = [result.to_dict() for result in self.results]
        return {**asdict(self.setup), "chance": self.chance, "results": results}


def evaluate_rank(source: Source = None, *, notify: Notify | None = None, **options: Any) -> RankReport:
    """Hold out pairs, and let each second-language document rank the first-language ones.

    `source` is a corpus, its path or built-in name, or a list or dict of dissimilarity matrices.
    The options are those of `wikimatch.experiments.options.Options`. `notify` receives the messages.
    """
    with sending_messages_to(notify):
        return _rank_report(make_plan(source, Options(**options), default_repeats=1))


def _rank_report(plan: Plan) -> RankReport:
    for variant in plan.variants:
        if not variant.build().ranks:
            raise InputError(f"{variant.name} places each pair with its supposed partner, so it can test but not rank.")
    if plan.options.alpha != Options.alpha and all(variant.settings.w != "auto" for variant in plan.variants):
        warn(f"{option('alpha')} does nothing to a ranking, unless {option('w')} is auto.")
    setup, rows = run_trials(plan, _ranks_both_ways)
    resampling = _resampling(plan)
    held_out = [[plan.dataset.ids[position] for position in split.held_out] for split in plan.splits]
    return RankReport(setup, chance_metrics(setup.candidates), [_result(row, *resampling) for row in rows], held_out)


def _ranks_both_ways(trial: Trial) -> Integers:
    return np.array([true_match_ranks(trial.distances), true_match_ranks(trial.distances.T)])


def _resampling(plan: Plan) -> tuple[Integers, Floats]:
    """Each rank's column, and the weights. The last two columns are an imagined best and worst rank."""
    random = np.random.default_rng(plan.options.seed)
    objects, columns = np.unique([split.held_out for split in plan.splits], return_inverse=True)
    appearances = columns.size / len(objects)
    weights = np.hstack([bootstrap_weights(len(objects), random), appearances * prior_weights(random)])
    return np.append(columns, [len(objects), len(objects) + 1]), weights


def _result(row: Row[Integers], columns: Integers, weights: Floats) -> RankResult:
    ranks, reverse_ranks = np.swapaxes(row.scores, 0, 1)
    extremes = [1, ranks.shape[1]]
    metrics = rank_metrics(np.append(ranks, extremes), np.append(reverse_ranks, extremes), columns, weights)
    return RankResult.under(
        row.heading,
        **{name: float(resampled[0]) for name, resampled in metrics.items()},
        intervals={name: interval(resampled) for name, resampled in metrics.items()},
        ranks=ranks,
    )
