"""The 2013 paper's Figures 10 and 11."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from wikimatch.experiments.rank import RankReport, RankResult
from wikimatch.report.figures import CHANCE_STYLE, by_sides, colours, set_title
from wikimatch.runtime.arrays import Integers


def plot_ranks(report: RankReport) -> Figure:
    """Notched boxplots of the true match's rank by m, and of pom's rank less jofc's if both ran."""
    panels = by_sides(report.results)
    rows = [(result.label, result.m) for result in report.results]
    compared = any(label == "pom" and ("jofc", m) in rows for label, m in rows)
    width = float(np.clip(2 + 0.3 * len(report.results) / len(panels), 6, 16))
    figure = Figure(figsize=(width * len(panels), 8 if compared else 4.5), layout="constrained")
    grid = figure.subplots(1 + compared, len(panels), squeeze=False)
    for column, (sides, results) in zip(grid.T, panels.items(), strict=True):
        _rank_boxes(column[0], results, report)
        set_title(column[0], f"{Path(report.setup.corpus).name}: {sides}")
        if compared:
            _difference_boxes(column[1], results, report)
    return figure


def _rank_boxes(axes: Axes, results: Sequence[RankResult], report: RankReport) -> None:
    methods = list(dict.fromkeys(result.label for result in results))
    dimensions = sorted({result.m for result in results})
    width = 0.8 / len(methods)
    for slot, method in enumerate(methods):
        own = [result for result in results if result.label == method]
        positions = [dimensions.index(result.m) - 0.4 + (slot + 0.5) * width for result in own]
        _boxes(axes, [result.ranks for result in own], report, positions, 0.8 * width, method, colours(results)[method])
    axes.axhline(report.chance["median_rank"], label="chance", **CHANCE_STYLE)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(
        ylim=(0.85, 1.2 * report.setup.candidates),
        ylabel=f"rank of the true match among {report.setup.candidates:,}",
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    _dimension_axis(axes, dimensions)


def _difference_boxes(axes: Axes, results: Sequence[RankResult], report: RankReport) -> None:
    ranks = {(result.label, result.m): result.ranks for result in results}
    dimensions = sorted(m for label, m in ranks if label == "pom" and ("jofc", m) in ranks)
    differences = [ranks["pom", m] - ranks["jofc", m] for m in dimensions]
    _boxes(axes, differences, report, range(len(dimensions)), 0.4, "", "0.4")
    axes.axhline(0, **CHANCE_STYLE)
    axes.set_yscale("symlog", linthresh=3)
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=3, subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("pom's rank − jofc's (above 0, jofc is better)")
    _dimension_axis(axes, dimensions)


def _boxes(
    axes: Axes,
    samples: Sequence[Integers],
    report: RankReport,
    positions: Sequence[float],
    width: float,
    label: str,
    colour: str,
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
        boxprops={"facecolor": to_rgba(colour, 0.45), "edgecolor": colour},
        medianprops={"color": colour, "linewidth": 2.5},
        flierprops={"marker": ".", "markersize": 2, "markeredgecolor": "0.5", "alpha": 0.4},
    )


def _dimension_axis(axes: Axes, dimensions: Sequence[int]) -> None:
    axes.set_xticks(range(len(dimensions)), map(str, dimensions))
    axes.set(xlim=(-0.6, len(dimensions) - 0.4), xlabel="m, the dimension")
    axes.grid(axis="y", alpha=0.25)
