"""`wikimatch check`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options, space_outputs
from wikimatch.cli.output import deliver, print_lines, say, working


def check(
    model: options.Model,
    first: Annotated[
        Path, Argument(metavar="A", help="Documents, or new subjects' dissimilarities to the training ones.")
    ],
    second: Annotated[Path, Argument(metavar="B", help="Their supposed matches, with the same ids.")],
    langs: options.TwoSides = None,
    alpha: options.Alpha = 0.05,
    adjust: Annotated[
        str, Option(metavar="NAME", help="For multiple tests: bh (Benjamini-Hochberg), by (-Yekutieli) or holm.")
    ] = "bh",
    output: options.TableOutput = None,
    plot: space_outputs.Plot = None,
    coordinates: space_outputs.Coordinates = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Test whether two documents, or two measurements of each subject, match."""
    from wikimatch.matcher import Matcher
    from wikimatch.report.checks import check_details, check_lines, check_notes, check_table
    from wikimatch.report.matches import input_notes
    from wikimatch.report.models import sides_for_json
    from wikimatch.report.spreadsheets import check_table_paths

    drawn = space_outputs.SpaceOutputs(plot, coordinates)
    check_table_paths(output)
    drawn.check_beside(output, force=force, inputs=[model, first, second])
    with working(None, encoding, sheet, text_column, id_column, lines) as progress:
        matcher = Matcher.load(model, progress=progress)
        checks = matcher.check_pairs(first, second, langs=langs, alpha=alpha, adjust=adjust)
        if any(drawn):
            drawn.write(matcher.common_space(first, second, langs=checks.langs), checks)
    notes = input_notes(checks, ("A", "B"))
    if len(checks) == 1 and not (output or as_json):
        print_lines(check_lines(checks))
    else:
        table = check_table(checks, rounded=sys.stdout.isatty() and not (output or as_json))
        details = sides_for_json(checks.langs, has_text=checks.has_text) | check_details(checks)
        deliver(*table, output, as_json=as_json, **details)
        notes += check_notes(checks)
    for note in notes:
        say(note)
