"""`wikimatch quickstatements`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import print_json, say, working


def quickstatements(
    left: Annotated[Path, Argument(metavar="LEFT", help="A file made by `wikimatch fetch --unlinked`.")],
    right: Annotated[Path, Argument(metavar="RIGHT", help="The other language's.")],
    pairs: Annotated[Path, Option(metavar="FILE", help="The decisions that the review page saves.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write the commands to a file.")
    ] = None,
    contact: Annotated[
        str | None, Option(metavar="TEXT", help="As for fetch, when old pairs are checked again on the wikis.")
    ] = None,
    api_url: Annotated[
        str | None, Option(metavar="URL", help="As for fetch, if the articles are not from Wikipedia.")
    ] = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Turn accepted pairs into QuickStatements that link them on Wikidata.

    It only writes the commands, and never edits a wiki. Pairs that were fetched over an hour ago, or from a dump, are
    first checked again on the wikis.
    """
    from wikimatch.io.files import check_outputs, check_own_format, written_name
    from wikimatch.report.missing_links import batch_notes
    from wikimatch.wikipedia.wikidata.batch import quickstatements as batch_for

    if output and output.suffix.lower() != ".tsv":
        check_own_format(output, "a list of commands")
    check_outputs([output], force=force, inputs=[left, right, pairs])
    with working(None, encoding, sheet, text_column, id_column, lines):
        batch = batch_for(left, right, pairs, api_url=api_url, contact=contact)
    if output:
        batch.save(output)
    if as_json:
        print_json({"results": list(map(asdict, batch))})
    elif not output:
        # In any other encoding, a title could arrive as that of another page.
        sys.stdout.buffer.write(batch.text.encode())
        sys.stdout.flush()
    for note in batch_notes(batch):
        say(note)
    if output:
        say(
            f"Wrote {written_name(output)}."
            + " Read it, then paste it into the classic QuickStatements as V1 commands." * bool(batch.text)
        )
