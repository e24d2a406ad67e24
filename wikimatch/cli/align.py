"""`wikimatch align`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import deliver, say, working


def align(
    left: Annotated[Path, Argument(metavar="LEFT", help="A file or folder of documents.")],
    right: Annotated[Path, Argument(metavar="RIGHT", help="The same, in another language.")],
    model: Annotated[Path | None, Option("--model", metavar="MODEL", help="Without one, it teaches itself.")] = None,
    langs: options.TwoLangs = None,
    precision: Annotated[float, Option(metavar="P", help="The share of reported pairs that should be right.")] = 0.95,
    seed: options.Seed = 0,
    output: options.CsvOutput = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Pair two collections one to one, leaving alone the documents with no partner."""
    from wikimatch.files import check_writable
    from wikimatch.matching.matcher import Matcher
    from wikimatch.report.matches import alignment_notes, alignment_table

    if output:
        check_writable(output, force=force, inputs=[model, left, right])
    with working(scheduler) as progress:
        matcher = Matcher.load(model, progress=progress) if model else Matcher(seed=seed, progress=progress)
        alignment = matcher.align(left, right, langs=langs, precision=precision)
    details = {
        name: getattr(alignment, name) for name in ("langs", "estimated_partners", "unmatched", "unreadable", "copies")
    }
    deliver(*alignment_table(alignment), output, as_json=as_json, **details)
    for note in alignment_notes(alignment, precision):
        say(note)
