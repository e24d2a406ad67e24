"""The common space as a figure, and as a table of coordinates."""

from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from wikimatch.io.cells import printable
from wikimatch.io.files import check_writable
from wikimatch.matching.dissimilarity.common_space import CommonSpace
from wikimatch.matching.results import Checks
from wikimatch.report.spreadsheets import save_table
from wikimatch.runtime.arrays import Floats

# The sides differ in shape and fill too, for print in grey.
_SIDE_STYLES: tuple[dict[str, Any], ...] = (
    {"marker": "o", "facecolors": "#0072B2", "edgecolors": "#0072B2"},
    {"marker": "^", "facecolors": "white", "edgecolors": "#D55E00"},
)
_MOST_LABELS = 12
_LONGEST_NAME = 24
_POINTS_A_LINE, _LETTERS_ACROSS = 30, 55


def save_coordinates(space: CommonSpace, path: str | PathLike[str]) -> None:
    """A row for each subject under each side, over any file of that name."""
    check_writable(Path(path), force=True)
    header = ["subject", "side", "set", *(f"axis_{number + 1}" for number in range(len(space.variance_shares)))]
    sets = (("new", space.new_ids, space.new), ("training", space.training_ids, space.training))
    rows = (
        [subject, side, name, *(own[at].round(6) + 0.0).tolist()]  # adding 0 makes -0 into 0
        for name, ids, points in sets
        for at, subject in enumerate(ids)
        for side, own in zip(space.sides, points, strict=True)
    )
    save_table(header, rows, Path(path))


def plot_common_space(space: CommonSpace, checks: Checks | None = None) -> Figure:
    """The first two axes, with a line between each subject's two points. Pairs that `checks` rejects are marked."""
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    ids, points = (space.new_ids, space.new) if space.new_ids else (space.training_ids, space.training)
    points = _flat(points)
    size = float(np.clip(200 / np.sqrt(len(ids)), 5, 26))
    for name, own, style in zip(space.sides, points, _SIDE_STYLES, strict=True):
        axes.scatter(own[:, 0], own[:, 1], s=size, linewidths=0.7, zorder=3, label=_short(name), **style)
    p_values = {each.first: each.p_value for each in checks or () if each.rejected}
    rejected = np.array([each in p_values for each in ids])
    _join(axes, points[:, ~rejected], "same subject", color="0.45", linewidth=0.6)
    if checks is not None:
        label = f"match rejected, unadjusted p ≤ {checks.alpha:g}"
        _join(axes, points[:, rejected], label, color="black", linewidth=1.1, linestyle=(0, (4, 1.5)))
    worst = sorted(np.flatnonzero(rejected).tolist(), key=lambda at: p_values[ids[at]])[:_MOST_LABELS]
    _label(axes, points, {at: _short(str(ids[at])) for at in worst})
    if space.new_ids:
        x, y = np.vstack(list(_flat(space.training))).T
        axes.scatter(x, y, s=4, color="0.8", linewidths=0, zorder=1, label="training subjects")
    names = [f"Axis {at + 1} ({share:.0%} of the variance)" for at, share in enumerate(space.variance_shares[:2])]
    axes.set_xlabel(names[0], fontsize=9)
    axes.set_ylabel("".join(names[1:]), fontsize=9)
    axes.set_aspect("equal", adjustable="datalim")
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    # Given outright, since a legend leaves out any name that starts with an underscore.
    entries = axes.collections, [str(each.get_label()) for each in axes.collections]
    for text in figure.legend(*entries, loc="outside upper center", ncols=3, frameon=False, fontsize=8).get_texts():
        text.set_parse_math(False)
    return figure


def _flat(points: Floats) -> Floats:
    """Two axes, even of a space that has one."""
    return np.dstack([points, np.zeros(points.shape[:2])])[:, :, :2]


def _join(axes: Axes, points: Floats, label: str, **style: Any) -> None:
    if points.size:
        axes.add_collection(LineCollection(list(points.swapaxes(0, 1)), zorder=2, label=label, **style))


def _label(axes: Axes, points: Floats, names: dict[int, str]) -> None:
    """Each name goes at whichever corner of its pair's two points has the most room."""
    taken = np.vstack(list(np.linspace(points[0], points[1], _POINTS_A_LINE)))
    letter = np.ptp(taken, axis=0).max() / _LETTERS_ACROSS
    for at, name in names.items():
        # For each choice, a point in the middle of each letter.
        choices = list(product(points[:, at], (1, -1), (1, -1)))
        along = np.column_stack([1 + np.arange(len(name)), np.full(len(name), 1.5)]) * letter
        spots = [end + along * (right, up) for end, right, up in choices]
        best = int(np.argmax([cdist(each, taken).min() for each in spots]))
        taken, ((x, y), right, up) = np.vstack([taken, spots[best]]), choices[best]
        axes.annotate(
            name,
            (x, y),
            (3 * right, 3 * up),
            textcoords="offset points",
            horizontalalignment="left" if right > 0 else "right",
            verticalalignment="bottom" if up > 0 else "top",
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3},
            fontsize=8,
            parse_math=False,
            zorder=4,
        )


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")
