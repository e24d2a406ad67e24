"""`--plot` and `--coordinates`, which `fit` and `check` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from wikimatch.cli.output import say
from wikimatch.io.files import check_outputs, written_name
from wikimatch.report.spreadsheets import check_table_paths

if TYPE_CHECKING:
    from wikimatch.matching.dissimilarity.common_space import CommonSpace
    from wikimatch.matching.results import Checks

Plot = Annotated[
    Path | None, Option(metavar="FILE", help="For matrices and graphs: draw the common space in a .pdf, .svg or .png.")
]
Coordinates = Annotated[Path | None, Option(metavar="FILE.csv", help="Write the points of that space to a file.")]


class SpaceOutputs(NamedTuple):
    plot: Path | None
    coordinates: Path | None

    def check_beside(self, output: Path | None, *, force: bool, inputs: Sequence[object]) -> None:
        check_table_paths(self.coordinates)
        check_outputs([output, *self], force=force, inputs=inputs)
        if self.plot:
            from wikimatch.report.figures import check_plot_path

            check_plot_path(self.plot, force=force)

    def write(self, space: "CommonSpace", checks: "Checks | None" = None) -> None:
        from wikimatch.report.common_space import plot_common_space, save_coordinates
        from wikimatch.report.figures import save_plot

        if self.coordinates:
            save_coordinates(space, self.coordinates)
            say(f"Wrote the coordinates to {written_name(self.coordinates)}.")
        if self.plot:
            save_plot(plot_common_space(space, checks), self.plot)
            say(f"Drew the common space in {written_name(self.plot)}.")
