"""`wikimatch match`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import deliver, say, working


def match(
    model: options.Model,
    queries: Annotated[
        Path, Argument(metavar="QUERIES", help="Documents, - for standard input, or a block of new subjects.")
    ],
    candidates: Annotated[
        Path, Argument(metavar="CANDIDATES", help="The same in another language or measurement, or an index.")
    ],
    langs: options.TwoSides = None,
    top: Annotated[int, Option(metavar="N", help="Candidates to give for each query.")] = 5,
    ignore: options.Ignore = "",
    output: options.TableOutput = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Rank the candidates for each query, with the words that carried each match."""
    from wikimatch.io.files import check_writable
    from wikimatch.matcher import Matcher
    from wikimatch.report.matches import input_notes, result_table
    from wikimatch.report.models import sides_for_json
    from wikimatch.report.spreadsheets import check_table_paths

    check_table_paths(output)
    if output:
        check_writable(output, force=force, inputs=[model, queries, candidates])
    with working(scheduler, encoding, sheet, text_column, id_column, lines) as progress:
        matcher = Matcher.load(model, progress=progress)
        matcher.ignore = ignore
        matches = matcher.match(queries, candidates, langs=langs, top=top)
    sides = sides_for_json(matches.langs, has_text=matches.has_text)
    deliver(*result_table(matches), output, as_json=as_json, **sides, unreadable=matches.unreadable)
    for note in input_notes(matches, ("queries", "candidates")):
        say(note)
