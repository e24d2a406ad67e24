"""`wikimatch group`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wikimatch.cli import options
from wikimatch.cli.output import deliver, say, working
from wikimatch.report.terminal import counted


def group(
    inputs: options.Inputs,
    langs: options.AnyLangs = None,
    source: Annotated[
        str | None, Option(metavar="LANG", help="The language of the originals. Default: English, or the largest.")
    ] = None,
    precision: Annotated[
        float, Option(metavar="P", help="The share of the pairs within groups that should be right.")
    ] = 0.95,
    dictionary: options.Dictionary = None,
    encoder: options.Encoder = None,
    ignore: options.Ignore = "",
    seed: options.Seed = 0,
    output: options.TableOutput = None,
    sentences: Annotated[
        Path | None, Option(metavar="FILE.tmx", help="Write one translation memory for all the languages.")
    ] = None,
    save_corpus: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="Write the groups as a corpus, for rank, test and fit.")
    ] = None,
    unmatched: Annotated[Path | None, Option(metavar="FILE", help="List each document in no group, and why.")] = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Group the documents of any number of languages, with at most one of each language in a group."""
    from wikimatch.alignment.unpaired import Unpaired
    from wikimatch.corpus.readers.jsonl import check_corpus_path, write_documents
    from wikimatch.io.files import check_outputs, check_suffix, written_name
    from wikimatch.matcher import Matcher
    from wikimatch.report.matches import grouping_notes, result_table
    from wikimatch.report.spreadsheets import check_table_paths, save_table
    from wikimatch.report.translation_memory import write_sentences

    check_table_paths(output, unmatched)
    check_suffix(sentences, [".tmx"], "the sentences of several languages")
    if save_corpus:
        check_corpus_path(save_corpus)
    check_outputs([output, sentences, save_corpus, unmatched], force=force, inputs=[*inputs, dictionary])
    with working(None, encoding, sheet, text_column, id_column, lines) as progress:
        matcher = Matcher(dictionary=dictionary or "auto", encoder=encoder, ignore=ignore, seed=seed, progress=progress)
        grouping = matcher.group(inputs, langs=langs, source=source, precision=precision)
        n_units = write_sentences(grouping, sentences) if sentences else 0
    deliver(*result_table(grouping), output, as_json=as_json, langs=grouping.langs)
    for note in grouping_notes(grouping, precision):
        say(note)
    if sentences:
        say(f"Wrote {counted(n_units, 'unit')} to {written_name(sentences)}.")
    if unmatched:
        rows = [row for row in grouping.unpaired if row.side]
        save_table(Unpaired._fields, rows, unmatched)
        say(f"Wrote {counted(len(rows), 'document')} in no group to {written_name(unmatched)}.")
    if save_corpus:
        corpus = grouping.to_corpus()
        write_documents(corpus, save_corpus)
        say(f"Wrote {counted(len(corpus), 'document')} to {written_name(save_corpus)}.")
