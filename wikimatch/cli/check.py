"""`wikimatch check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from wikimatch.cli import options
from wikimatch.cli.output import deliver, print_lines, say, working


def check(
    model: options.Model,
    first: Annotated[Path, Argument(metavar="A", help="A document, or several.")],
    second: Annotated[Path, Argument(metavar="B", help="Its supposed match, or those with the same ids.")],
    langs: options.TwoLangs = None,
    alpha: options.Alpha = 0.05,
    output: options.CsvOutput = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Test whether two documents match."""
    from wikimatch.files import check_writable
    from wikimatch.matching.matcher import Matcher
    from wikimatch.report.checks import check_lines, check_table
    from wikimatch.report.matches import input_notes

    if output:
        check_writable(output, force=force, inputs=[model, first, second])
    with working(None, encoding, sheet) as progress:
        checks = Matcher.load(model, progress=progress).check_pairs(first, second, langs=langs, alpha=alpha)
    if len(checks) == 1 and not (output or as_json):
        print_lines(check_lines(checks[0]))
    else:
        deliver(*check_table(checks), output, as_json=as_json, langs=checks.langs, smallest_p=checks[0].smallest_p)
    for note in input_notes(checks, ("A", "B")):
        say(note)
