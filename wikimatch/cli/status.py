"""`wikimatch status`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from wikimatch.cli import options
from wikimatch.cli.output import deliver, say, working
from wikimatch.report.terminal import counted
from wikimatch.runtime.errors import InputError

_PAGE_SUFFIXES = ".html", ".htm"


def status(
    inputs: options.Inputs,
    source: Annotated[str, Option(metavar="LANG", help="The language of the originals.")],
    langs: options.AnyLangs = None,
    since: Annotated[
        Path | None, Option(metavar="OLD.tmx", help="An earlier memory, which shows the source sentences that changed.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="Write an .html page, or .csv, .tsv, .jsonl, .xlsx or .parquet."),
    ] = None,
    sentences: Annotated[
        Path | None, Option(metavar="FILE.tmx", help="Write the memory for the next --since. It keeps the open flags.")
    ] = None,
    fail_on: Annotated[
        str | None,
        Option(metavar="STATES", help="Exit with 1 if a page is in one of these, such as missing,out-of-date or any."),
    ] = None,
    precision: Annotated[
        float, Option(metavar="P", help="The share of the pairs of pages that should be right.")
    ] = 0.95,
    dictionary: options.Dictionary = None,
    encoder: options.Encoder = None,
    ignore: options.Ignore = "",
    seed: options.Seed = 0,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Report which translations are missing, untranslated or out of date."""
    from wikimatch.io.files import check_outputs, check_suffix, written_name
    from wikimatch.matcher import Matcher
    from wikimatch.report.spreadsheets import TABLE_SUFFIXES, check_table_paths
    from wikimatch.report.status.page import write_status_page
    from wikimatch.report.status_table import status_notes, status_table
    from wikimatch.report.translation_memory import write_sentences

    failing_states = [] if fail_on is None else _failing_states(fail_on)
    check_suffix(output, [*_PAGE_SUFFIXES, *TABLE_SUFFIXES], "the status")
    page_path = output if output and output.suffix.lower() in _PAGE_SUFFIXES else None
    table_path = None if page_path else output
    check_table_paths(table_path)
    check_suffix(sentences, [".tmx"], "the sentences of several languages")
    check_outputs([output, sentences], force=force, inputs=[*inputs, since, dictionary])
    with working(None, encoding, sheet, text_column, id_column, lines) as progress:
        matcher = Matcher(dictionary=dictionary or "auto", encoder=encoder, ignore=ignore, seed=seed, progress=progress)
        result = matcher.status(inputs, source=source, langs=langs, since=since, precision=precision)

    if page_path:
        write_status_page(result, page_path)
        say(f"Wrote {written_name(page_path)}. Open it in a browser.")
    if as_json or not page_path:
        left_out = [{"lang": row.side, "id": row.id, "reason": row.reason} for row in result.left_out]
        header, rows = status_table(result)
        deliver(header, rows, table_path, as_json=as_json, source=result.source, langs=result.langs, left_out=left_out)
    if sentences:
        n_units = write_sentences(result, sentences)
        say(f"Wrote {counted(n_units, 'unit')} to {written_name(sentences)}.")
    for note in status_notes(result):
        say(note)
    if n_failing := sum(not page.states.isdisjoint(failing_states) for page in result):
        say(f"Failing, as --fail-on asks, because of {counted(n_failing, 'page')}.")
        raise Exit(1)


def _failing_states(written: str) -> list[str]:
    """Return the states that --fail-on names. A hyphen may stand for a space, and `any` is all but current."""
    from wikimatch.status import CURRENT, STATES

    allowed = [state for state in STATES if state != CURRENT]
    names = [name.strip().lower().replace("-", " ") for name in written.split(",")]
    for name in names:
        if name not in (*allowed, "any"):
            choices = ", ".join(state.replace(" ", "-") for state in allowed)
            raise InputError(f"--fail-on takes {choices} or any, not {name!r}.")
    return allowed if "any" in names else names
