"""What the plots share. They use no pyplot state, so they need no display."""

from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from wikimatch.experiments.results import Result
from wikimatch.io.cells import printable
from wikimatch.io.files import check_writable, written_whole
from wikimatch.runtime.errors import InputError

AnyResult = TypeVar("AnyResult", bound=Result)

CHANCE_STYLE: dict[str, Any] = {"color": "0.4", "linestyle": "--", "linewidth": 1}
_FORMATS: dict[str, dict[str, None]] = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
# Journals refuse the default Type 3 fonts, and text that is kept as text can be edited.
_FOR_PRINT: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "wikimatch"}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {"jofc": "#0072B2", "pom": "#E69F00", "cca": "#009E73", "cca-paper": "#CC79A7"}
_OTHER_COLOURS = ("#D55E00", "#56B4E9", "#000000", "#8C8C00", "#999999")


def check_plot_path(path: Path, *, force: bool, inputs: Sequence[object] = ()) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The name of a plot must end in one of {', '.join(_FORMATS)}, unlike {path}.")
    check_writable(path, force=force, inputs=inputs)


def save_plot(figure: Figure, path: str | PathLike[str]) -> None:
    """Write the figure over any file of that name. It holds no date, so the same figure gives the same file."""
    check_plot_path(path := Path(path), force=True)
    suffix = path.suffix.lower()
    # The figure is drawn in memory, since matplotlib's PDF writer hides a full disk behind an unrelated error.
    contents = BytesIO()
    with rc_context(_FOR_PRINT):
        figure.savefig(contents, format=suffix.lstrip("."), dpi=150, metadata=_FORMATS[suffix])
    with written_whole(path) as temporary:
        temporary.write_bytes(contents.getvalue())


def by_sides(results: Sequence[AnyResult]) -> dict[str, list[AnyResult]]:
    panels = defaultdict(list)
    for result in results:
        panels[result.sides].append(result)
    return panels


def colours(results: Sequence[Result]) -> dict[str, str]:
    """A colour for each label. Fixed weights are blues that darken with w."""
    weighted = sorted({(each.w, each.label) for each in results if each.w is not None and "w" not in each.chosen})
    shades = colormaps["Blues"](np.linspace(1, 0.35, len(weighted))[::-1])
    known = {**_COLOURS, **{label: to_hex(shade) for (_, label), shade in zip(weighted, shades, strict=True)}}
    others = dict.fromkeys(each.label for each in results if each.label not in known)
    return known | dict(zip(others, cycle(_OTHER_COLOURS)))


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(printable(title), parse_math=False)
