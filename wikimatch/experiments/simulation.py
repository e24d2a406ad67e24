"""The papers' simulations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from wikimatch.experiments.models import Model
from wikimatch.experiments.options import Dimensions, Methods, Weights
from wikimatch.experiments.replicate import Outcome, Replicate
from wikimatch.experiments.results import Comparison, Heading, PowerResult, position_of, two_labels
from wikimatch.experiments.variants import Grid, Variant
from wikimatch.features.divergences import parse_divergence
from wikimatch.features.options import split_names
from wikimatch.features.vectors import VectorCondition
from wikimatch.matching.evidence.base import Settings
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number, option
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.parallel import in_parallel, worker_count
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.intervals import mean_interval
from wikimatch.stats.power import checked_alpha, fewest_matched_pairs, sign_test

# The second paper gives no p, q, r or a.
PAPERS: dict[str, dict[str, Any]] = {
    "matching": {"p": 3, "q": 3, "r": 100, "a": 0.1, "n": 100, "s": 1000, "replicates": 1000},
    "weighting": {"p": 5, "q": 10, "r": 10, "a": 0.01, "n": 150, "s": 150, "replicates": 150},
}
_WEIGHTING_PAPERS_W = (0.1, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999)
_UNWEIGHTED = 0.5


@dataclass(frozen=True, kw_only=True)
class SimulatedResult(PowerResult):
    """With each replicate's in-sample commensurability error and Hausdorff distance, and their correlation."""

    hausdorff_correlation: float | None
    commensurability_errors: Floats = field(repr=False, compare=False)
    hausdorff_distances: Floats = field(repr=False, compare=False)


@dataclass(frozen=True)
class SimulationReport:
    model: Model
    n: int
    s: int
    replicates: int
    seed: int
    results: list[SimulatedResult]
    comparisons: list[Comparison] = field(default_factory=list)

    def compare(self, first: str, second: str) -> Comparison:
        """Two rows by their labels, with Adali and Priebe's sign test over the replicates."""
        labels = [result.label for result in self.results]
        one, other = (self.results[position_of(label, labels)].samples for label in (first, second))
        differences = one - other
        return Comparison(
            first,
            second,
            float(differences.mean()),
            mean_interval(differences, -1, self.s),
            sign_test(one, other),
            "sign test",
        )

    def to_dict(self) -> dict[str, Any]:
        sizes = {name: int(getattr(self, name)) for name in ("n", "s", "replicates", "seed")}
        results = [result.to_dict() for result in self.results]
        return {**asdict(self.model), **sizes, "results": results, "comparisons": list(map(asdict, self.comparisons))}


def simulate(
    family: str,
    *,
    paper: str = "matching",
    m: Dimensions = None,
    w: Weights = None,
    methods: Methods = ("pom", "cca", "cca-paper", "jofc"),
    alpha: float = 0.05,
    dissimilarity: str = "euclidean",
    compare: str | Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
    **sizes: float | None,
) -> SimulationReport:
    """Each method's power on data from the "dirichlet" or "gaussian" model.

    `sizes` changes the paper's p, q, r, a, n (training pairs), s (test pairs) or replicates.
    The result does not depend on `jobs`, the number of processes.
    """
    if paper not in PAPERS:
        raise InputError(f"Unknown paper {paper!r}. The papers are {' and '.join(PAPERS)}.")
    sizes = {"a" if name == "c" else name: value for name, value in sizes.items()}
    if unknown := sizes.keys() - PAPERS[paper].keys():
        raise InputError(f"simulate has no setting {min(unknown)!r}.")
    given = {**PAPERS[paper], **{name: value for name, value in sizes.items() if value is not None}}
    n = check_whole_number(given.pop("n"), "n", minimum=3)
    fewest = fewest_matched_pairs(checked_alpha(alpha))
    s = check_whole_number(given.pop("s"), f"s, the test pairs at α = {alpha:g},", minimum=fewest)
    n_replicates = check_whole_number(given.pop("replicates"), "replicates")
    model = Model(**{"family": family, "paper": paper, **given})
    divergence = parse_divergence(dissimilarity, "euclidean")
    if divergence is not None and family != "dirichlet":
        raise InputError(f"{dissimilarity} compares distributions, which only the dirichlet model gives.")
    if w is None and paper == "weighting" and "jofc" in map(str.lower, split_names(methods)):
        w = _WEIGHTING_PAPERS_W
    variants = Grid(methods, m, w, Settings(alpha=alpha)).variants(n, default_m=2)
    if any(variant.method == "auto" for variant in variants):
        raise InputError("simulate compares the papers' embeddings, and auto is not one.")
    compared = None if compare is None else two_labels(compare, [variant.label for variant in variants])
    fitting = max(variant.build().peak_bytes([VectorCondition("", np.empty(0))] * 2, n) for variant in variants)
    each = fitting + 64 * (s + n) * (n + model.p + model.q)
    remedy = f"Lower {option('n')}, {option('s')} or {option('jobs')}."
    require_memory(worker_count(jobs) * each, f"Simulating {n:,} and {s:,} pairs", remedy)

    replicate = Replicate(model, n, s, divergence, variants, alpha, check_whole_number(seed, "seed", minimum=0))
    outcomes = in_parallel(replicate, range(n_replicates), jobs=jobs, progress=progress, activity="Replicates")
    results = [_result(*each, alpha, s) for each in zip(variants, zip(*outcomes, strict=True), strict=True)]
    report = SimulationReport(model, n, s, n_replicates, seed, results)
    return replace(report, comparisons=[report.compare(*compared)] if compared else _best_w_against_a_half(report))


def _result(variant: Variant, outcomes: Sequence[Outcome], alpha: float, s: int) -> SimulatedResult:
    powers = np.array([outcome.power for outcome in outcomes])
    errors, distances = np.array([(outcome.commensurability_error, outcome.hausdorff) for outcome in outcomes]).T
    varies = min(errors.std(), distances.std()) > 1e-9
    return SimulatedResult.under(
        Heading.of(variant, [(outcome.m, outcome.w) for outcome in outcomes], ("0", "1")),
        alpha=float(alpha),
        power=float(powers.mean()),
        intervals={"power": mean_interval(powers, 0, s)},
        curve=np.mean([outcome.curve for outcome in outcomes], axis=0),
        samples=powers,
        hausdorff_correlation=float(np.corrcoef(errors, distances)[0, 1]) if varies else None,
        commensurability_errors=errors,
        hausdorff_distances=distances,
    )


def _best_w_against_a_half(report: SimulationReport) -> list[Comparison]:
    """The second paper's test. The best w is picked on the same replicates, so its p-value pays for the others."""
    weighted = [result for result in report.results if result.w is not None]
    halves = [result for result in weighted if result.w == _UNWEIGHTED and "w" not in result.chosen]
    others = [result for result in weighted if result not in halves]
    if len(halves) != 1 or not others:
        return []
    comparison = report.compare(max(others, key=lambda result: result.power).label, halves[0].label)
    test = comparison.test + (f", Bonferroni-adjusted for picking the best of {len(others)}" if others[1:] else "")
    return [replace(comparison, p_value=min(comparison.p_value * len(others), 1), test=test)]
