"""Power against α and against w, and the 2013 paper's Figure 12."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wikimatch.experiments.power import PowerReport
from wikimatch.experiments.results import PowerResult
from wikimatch.experiments.simulation import SimulationReport
from wikimatch.report.figures import CHANCE_STYLE, by_sides, colours, set_title
from wikimatch.runtime.errors import InputError
from wikimatch.stats.power import CURVE_ALPHAS

_OTHER_ALPHAS = (0.01, 0.1, 0.2)
_LOW_POWER_SHARE = 0.1


def plot_power(report: PowerReport | SimulationReport) -> Figure:
    """Power against α, with a dot at the α asked for. With several w, also power against w."""
    panels = by_sides(report.results)
    by_w = len({result.w for result in _with_fixed_w(report.results)}) > 1
    figure = Figure(figsize=(6.5 * len(panels), 9 if by_w else 5), layout="constrained")
    grid = figure.subplots(1 + by_w, len(panels), squeeze=False)
    for column, (sides, results) in zip(grid.T, panels.items(), strict=True):
        _against_alpha(column[0], results)
        if isinstance(report, PowerReport):
            set_title(column[0], f"{Path(report.setup.corpus).name}: {sides}")
        else:
            set_title(column[0], _described(report))
        if by_w:
            _against_w(column[1], _with_fixed_w(results))
    return figure


def plot_hausdorff(report: SimulationReport) -> Figure:
    """For pom, each replicate's Hausdorff distance against its commensurability error."""
    result = next((result for result in report.results if result.method == "pom"), None)
    if result is None:
        raise InputError("The Hausdorff distance is between pom's subspaces, and pom is not among the methods.")
    figure = Figure(figsize=(6.5, 5), layout="constrained")
    axes = figure.subplots()
    low = result.samples <= (cut := np.quantile(result.samples, _LOW_POWER_SHARE))
    for chosen, colour, label in ((~low, "0.5", f"power above {cut:.2f}"), (low, "#D55E00", "the lowest tenth")):
        axes.scatter(
            result.commensurability_errors[chosen], result.hausdorff_distances[chosen], 10, colour, label=label
        )
    axes.set(xlabel="commensurability error", ylabel="Hausdorff distance between pom's subspaces")
    set_title(axes, _described(report))
    axes.legend(loc="lower right")
    return figure


def _described(report: SimulationReport) -> str:
    model = report.model
    return f"{model.family}: p = {model.p}, q = {model.q}, r = {model.r:g}, a = {model.a:g}, n = {report.n}"


def _with_fixed_w(results: Sequence[PowerResult]) -> list[PowerResult]:
    return [result for result in results if result.w is not None and "w" not in result.chosen]


def _against_alpha(axes: Axes, results: Sequence[PowerResult]) -> None:
    dimensions = sorted({result.m for result in results if "m" not in result.chosen})
    for result in results:
        opacity = 0.25 + 0.75 * (dimensions.index(result.m) + 1) / len(dimensions) if result.m in dimensions else 1
        style: dict[str, Any] = {"color": colours(results)[result.label], "alpha": opacity}
        label = f"{result.label.partition(':')[0]}, m = {result.m}" + (
            "" if result.w is None else f", w = {result.w:.6g}"
        )
        axes.plot(CURVE_ALPHAS, result.curve, label=label, **style)
        axes.plot(result.alpha, result.power, "o", markersize=4, **style)
    axes.plot([0, 1], [0, 1], label="chance", **CHANCE_STYLE)
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="α, the share of matched pairs rejected")
    axes.set_ylabel("power, the share of unmatched pairs rejected")
    axes.legend(loc="lower right", ncols=1 + len(results) // 14, fontsize="small")
    axes.grid(alpha=0.25)


def _against_w(axes: Axes, results: Sequence[PowerResult]) -> None:
    for m in sorted({result.m for result in results}):
        own = sorted((result for result in results if result.m == m), key=lambda result: result.w or 0)
        weights, asked = np.array([result.w for result in own]), own[0].alpha
        for alpha in sorted({asked, *_OTHER_ALPHAS}, reverse=True):
            powers = [each.power if alpha == asked else np.interp(alpha, CURVE_ALPHAS, each.curve) for each in own]
            [line] = axes.plot(weights, powers, "o-", markersize=4, label=f"α = {alpha:g}, m = {m}")
            if alpha == asked:
                low, high = np.transpose([result.intervals["power"] for result in own])
                axes.fill_between(weights, low, high, color=line.get_color(), alpha=0.15)
    ticks = sorted({result.w or 0 for result in results})
    axes.set_xscale("logit")
    axes.set_xticks(ticks, [f"{w:g}" for w in ticks])
    axes.minorticks_off()
    axes.set(xlabel="w, the weight of commensurability (logit scale)", ylabel="power")
    axes.legend(fontsize="small")
    axes.grid(alpha=0.25)
