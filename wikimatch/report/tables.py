"""The experiments' results as lines of text."""

from collections.abc import Sequence
from math import ceil, floor

from wikimatch.experiments.power import PowerReport
from wikimatch.experiments.rank import RankReport
from wikimatch.experiments.results import Result
from wikimatch.experiments.simulation import SimulationReport
from wikimatch.experiments.trials import Setup
from wikimatch.report.terminal import counted, table

_RANK_COLUMNS = {"p_at_1": "P@1", "p_at_10": "P@10", "mrr": "MRR", "median_rank": "median rank"}
_INTERVALS = "Brackets hold 95% intervals over the held-out documents."


def rank_lines(report: RankReport) -> list[str]:
    setup = report.setup
    header, labels = _labels(report.results)
    rows = [
        [*label, *(with_interval(result, name) for name in _RANK_COLUMNS)]
        for label, result in zip(labels, report.results, strict=True)
    ]
    chance = [
        "chance",
        *[""] * (len(header) - 1),
        *(_figure(name, report.chance[name]) for name in _RANK_COLUMNS),
    ]
    queries, candidates = (setup.langs[1], f" in {setup.langs[0]}") if len(setup.langs) == 2 else ("query", "")
    return [
        *_setup_lines(setup, unmatchable="ranked last"),
        f"Each held-out {queries} document ranks {setup.candidates:,} candidates{candidates}.",
        "",
        *table([*header, *_RANK_COLUMNS.values()], [*rows, chance]),
        "",
        *_chosen_lines(report.results),
        f"P@k: the true match is among the first k. MRR: the mean of 1/rank. {_INTERVALS}",
    ]


def power_lines(report: PowerReport) -> list[str]:
    lines = [*_setup_lines(report.setup, unmatchable="not tested"), *_power_lines(report), _INTERVALS]
    if len(report.setup.langs) > 2:
        lines.append("tuple: all the conditions at once, against a tuple with one member replaced.")
    return lines


def simulation_lines(report: SimulationReport) -> list[str]:
    model = report.model
    correlations = [
        f"For pom at m = {each.m}, Hausdorff distance and commensurability error correlate at "
        f"{each.hausdorff_correlation:.2f}."
        for each in report.results
        if each.method == "pom" and each.hausdorff_correlation is not None
    ]
    return [
        f"Model: {model.family}, of the {model.paper} paper; "
        f"p = {model.p}, q = {model.q}, r = {model.r:g}, a = {model.a:g}.",
        f"Trained on {report.n:,} pairs and tested {report.s:,}; "
        f"{counted(report.replicates, 'replicate')}, seed {report.seed}.",
        *_power_lines(report),
        "Brackets hold 95% intervals over the replicates.",
        *correlations,
    ]


def _power_lines(report: PowerReport | SimulationReport) -> list[str]:
    alpha = report.results[0].alpha
    header, labels = _labels(report.results)
    rows = [[*label, with_interval(result, "power")] for label, result in zip(labels, report.results, strict=True)]
    chance = ["chance", *[""] * (len(header) - 1), _figure("power", alpha)]
    return [
        "",
        *table([*header, f"power at α = {alpha:g}"], [*rows, chance]),
        "",
        *(
            f"{each.first} less {each.second}: {each.difference:+.3f} "
            f"[{each.interval[0]:+.3f}, {each.interval[1]:+.3f}], "
            f"one-sided p = {each.p_value:.2g} ({each.test})."
            for each in report.comparisons
        ),
        *_chosen_lines(report.results),
        f"Power: the share of unmatched pairs rejected by a test that rejects {100 * alpha:g}% of matched ones.",
    ]


def _chosen_lines(results: Sequence[Result]) -> list[str]:
    return ["*: chosen from the training pairs alone; the median over repeats."] * any(each.chosen for each in results)


def _setup_lines(setup: Setup, *, unmatchable: str) -> list[str]:
    lines = [
        f"Corpus: {setup.corpus}, {setup.pairs:,} pairs in {' and '.join(setup.langs)}.",
        f"Trained on {setup.train:,}{' random landmarks' * setup.on_landmarks} and held out {setup.candidates:,}; "
        f"{counted(setup.repeats, 'split')}, seed {setup.seed}.",
    ]
    if setup.unpaired_documents or setup.empty_documents:
        lines.append(
            f"Left out: {counted(setup.unpaired_documents, 'unpaired document')}, "
            f"and {counted(setup.empty_documents, 'empty document')} with any partner."
        )
    if setup.unmatchable_documents:
        lines.append(
            f"Unmatchable and {unmatchable}: {counted(setup.unmatchable_documents, 'held-out document')} "
            "with no informative word known from training."
        )
    for name, count in setup.isolated_vertices.items():
        if count:
            lines.append(f"In no edge of graph {name}, and so isolated: {counted(count, 'object')}.")
    if setup.elbow:
        lines.append(
            f"m is Zhu–Ghodsi elbow {setup.elbow} of the square roots of the omnibus's top 100 positive "
            "eigenvalues. A larger m is often better."
        )
    return lines


def _labels(results: Sequence[Result]) -> tuple[list[str], list[list[str]]]:
    """The leading columns, which tell the rows apart."""
    columns = {
        "method": [each.method for each in results],
        "m": [f"{each.m}{'*' * ('m' in each.chosen)}" for each in results],
    }
    if any(each.evidence for each in results):
        columns["evidence"] = [each.evidence or "" for each in results]
    if any(each.w is not None for each in results):
        columns["w"] = ["" if each.w is None else f"{each.w:.6g}{'*' * ('w' in each.chosen)}" for each in results]
    if len({each.sides for each in results}) > 1:
        columns["query → candidate"] = [each.sides for each in results]
    return list(columns), list(map(list, zip(*columns.values(), strict=True)))


def with_interval(result: Result, name: str) -> str:
    low, high = result.intervals[name]
    if name == "power":  # rounded outwards, so that it never seems to have no width
        low, high = floor(1000 * low) / 1000, ceil(1000 * high) / 1000
    return f"{_figure(name, getattr(result, name))} [{_figure(name, low)}, {_figure(name, high)}]"


def _figure(name: str, value: float) -> str:
    return f"{round(value, 1):g}" if name == "median_rank" else f"{value:.3f}"
