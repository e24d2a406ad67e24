"""The papers' figures. They use no pyplot state, so they need no display."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from wikimatch.arrays import Integers
from wikimatch.errors import InputError
from wikimatch.experiments.power import CURVE_ALPHAS, PowerReport
from wikimatch.experiments.rank import RankReport, RankResult
from wikimatch.experiments.results import Result
from wikimatch.files import check_writable, written_whole
from wikimatch.report.terminal import printable

AnyResult = TypeVar("AnyResult", bound=Result)

_FORMATS = (".png", ".pdf", ".svg")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {"jofc": "#0072B2", "pom": "#E69F00", "cca": "#009E73"}
_OTHER_COLOUR = "0.4"
_CHANCE: dict[str, Any] = {"color": "0.4", "linestyle": "--", "linewidth": 1}


def check_plot_path(path: Path, *, force: bool) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The name of a plot must end in one of {', '.join(_FORMATS)}, unlike {path}.")
    check_writable(path, force=force)


def save_plot(figure: Figure, path: Path) -> None:
    with written_whole(path) as partial:
        figure.savefig(partial, dpi=150)


def plot_ranks(report: RankReport) -> Figure:
    """Notched boxplots of the true match's rank by m, and of pom's rank less jofc's if both ran."""
    panels = _by_sides(report.results)
    compared = {"pom", "jofc"} <= {result.method for result in report.results}
    width = float(np.clip(2 + 0.3 * len(report.results) / len(panels), 6, 16))
    figure = Figure(figsize=(width * len(panels), 8 if compared else 4.5), layout="constrained")
    grid = figure.subplots(1 + compared, len(panels), squeeze=False)
    for column, (sides, results) in zip(grid.T, panels.items(), strict=True):
        _rank_boxes(column[0], results, report)
        column[0].set_title(printable(f"{Path(report.setup.corpus).name}: {sides}"), parse_math=False)
        if compared:
            _difference_boxes(column[1], results, report)
    return figure


def plot_power(report: PowerReport) -> Figure:
    """Power against α, with a dot at the α that was asked for."""
    panels = _by_sides(report.results)
    figure = Figure(figsize=(6.5 * len(panels), 5), layout="constrained")
    for axes, (sides, results) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        dimensions = sorted({result.m for result in results})
        for result in results:
            opacity = 0.25 + 0.75 * (dimensions.index(result.m) + 1) / len(dimensions)
            style = {"color": _colour(result.method), "alpha": opacity}
            axes.plot(CURVE_ALPHAS, result.curve, label=f"{result.method}, m = {result.m}", **style)
            axes.plot(result.alpha, result.power, "o", markersize=4, **style)
        axes.plot([0, 1], [0, 1], label="chance", **_CHANCE)
        axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="α, the share of matched pairs rejected")
        axes.set_ylabel("power, the share of unmatched pairs rejected")
        axes.set_title(printable(f"{Path(report.setup.corpus).name}: {sides}"), parse_math=False)
        axes.legend(loc="lower right", ncols=1 + len(results) // 12, fontsize="small")
        axes.grid(alpha=0.25)
    return figure


def _by_sides(results: Sequence[AnyResult]) -> dict[str, list[AnyResult]]:
    panels = defaultdict(list)
    for result in results:
        panels[f"{result.query_lang} → {result.candidate_lang}"].append(result)
    return panels


def _rank_boxes(axes: Axes, results: Sequence[RankResult], report: RankReport) -> None:
    methods = list(dict.fromkeys(result.method for result in results))
    dimensions = sorted({result.m for result in results})
    width = 0.8 / len(methods)
    for slot, method in enumerate(methods):
        own = [result for result in results if result.method == method]
        positions = [dimensions.index(result.m) - 0.4 + (slot + 0.5) * width for result in own]
        _boxes(axes, [result.ranks for result in own], report, positions, 0.8 * width, method)
    axes.axhline(report.chance["median_rank"], label="chance", **_CHANCE)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(
        ylim=(0.85, 1.2 * report.setup.candidates),
        ylabel=f"rank of the true match among {report.setup.candidates:,}",
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    _dimension_axis(axes, dimensions)


def _difference_boxes(axes: Axes, results: Sequence[RankResult], report: RankReport) -> None:
    ranks = {(result.method, result.m): result.ranks for result in results}
    dimensions = sorted({result.m for result in results})
    differences = [ranks["pom", m] - ranks["jofc", m] for m in dimensions]
    _boxes(axes, differences, report, range(len(dimensions)), 0.4, "pom − jofc")
    axes.axhline(0, **_CHANCE)
    axes.set_yscale("symlog", linthresh=3)
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=3, subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("pom's rank − jofc's (above 0, jofc is better)")
    _dimension_axis(axes, dimensions)


def _boxes(
    axes: Axes, samples: Sequence[Integers], report: RankReport, positions: Sequence[float], width: float, label: str
) -> None:
    # The notch is the median's 95% interval from order statistics, which never reaches below rank 1.
    reach = min(0.98 / np.sqrt(len(np.unique(report.held_out))), 0.25)
    axes.boxplot(
        [sample.ravel() for sample in samples],
        conf_intervals=[np.quantile(sample, [0.5 - reach, 0.5 + reach]) for sample in samples],
        positions=positions,
        widths=width,
        notch=True,
        patch_artist=True,
        label=label,
        boxprops={"facecolor": to_rgba(_colour(label), 0.45), "edgecolor": _colour(label)},
        medianprops={"color": _colour(label), "linewidth": 2.5},
        flierprops={"marker": ".", "markersize": 2, "markeredgecolor": "0.5", "alpha": 0.4},
    )


def _dimension_axis(axes: Axes, dimensions: Sequence[int]) -> None:
    axes.set_xticks(range(len(dimensions)), map(str, dimensions))
    axes.set(xlim=(-0.6, len(dimensions) - 0.4), xlabel="m, the dimension")
    axes.grid(axis="y", alpha=0.25)


def _colour(method: str) -> str:
    return _COLOURS.get(method, _OTHER_COLOUR)
