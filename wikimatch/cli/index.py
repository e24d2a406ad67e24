"""`wikimatch index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import say, working
from wikimatch.report.terminal import counted


def index(
    model: options.Model,
    candidates: Annotated[Path, Argument(metavar="CANDIDATES", help="A file or folder of documents.")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE.index", help="The index file to write.")],
    langs: Annotated[str | None, Option(metavar="L", help="Their language. Default: stated, or guessed.")] = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
) -> None:
    """Prepare candidates once, so that match can search them quickly."""
    from wikimatch.io.files import check_own_format, check_writable, written_name
    from wikimatch.matcher import Matcher
    from wikimatch.report.matches import unreadable_note

    check_own_format(output, "an index")
    check_writable(output, force=force, inputs=[model, candidates])
    with working(scheduler, encoding, sheet, text_column, id_column, lines) as progress:
        made = Matcher.load(model, progress=progress).index(candidates, lang=langs)
        made.save(output)
    if made.unreadable:
        say(unreadable_note("candidates", made.unreadable))
    say(f"Wrote an index of {counted(len(made), 'candidate')} in {made.lang} to {written_name(output)}.")
