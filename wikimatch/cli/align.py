"""`wikimatch align`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import deliver, say, working
from wikimatch.report.terminal import counted
from wikimatch.runtime.errors import InputError


def align(
    left: Annotated[Path, Argument(metavar="LEFT", help="A file or folder of documents.")],
    right: Annotated[
        Path | None,
        Argument(metavar="[RIGHT]", help="The same, in another language. Without it, LEFT is split by --langs."),
    ] = None,
    model: Annotated[Path | None, Option("--model", metavar="MODEL", help="Without one, it teaches itself.")] = None,
    langs: options.TwoLangs = None,
    precision: Annotated[float, Option(metavar="P", help="The share of reported pairs that should be right.")] = 0.95,
    pairs: options.Pairs = None,
    dictionary: options.Dictionary = None,
    encoder: options.Encoder = None,
    ignore: options.Ignore = "",
    seed: options.Seed = 0,
    output: options.TableOutput = None,
    review: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page on which to accept or reject the pairs.")
    ] = None,
    save_model: Annotated[Path | None, Option(metavar="MODEL", help="Keep what it learned, for later runs.")] = None,
    unmatched: Annotated[Path | None, Option(metavar="FILE", help="List each document with no pair, and why.")] = None,
    sentences: Annotated[Path | None, Option(metavar="FILE.tmx|.tsv", help="Write the pairs of sentences.")] = None,
    all_sentences: Annotated[
        bool, Option("--all-sentences", help="Give every sentence a row of --sentences, with its status.")
    ] = False,
    moses: Annotated[
        Path | None, Option(metavar="PREFIX", help="Write the pairs of sentences as two plain files, line by line.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the paired texts, a sentence a line, for a sentence aligner.")
    ] = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Pair two collections one to one, leaving alone the documents with no partner."""
    from wikimatch.alignment.unpaired import Unpaired, to_do_list
    from wikimatch.io.files import check_location, check_outputs, check_own_format, check_suffix, written_name
    from wikimatch.matcher import Matcher
    from wikimatch.matching.training import MIN_TRAINING_PAIRS
    from wikimatch.report.bitext import check_export, write_bitext
    from wikimatch.report.matches import alignment_notes, result_table, sentence_notes
    from wikimatch.report.review.page import write_review
    from wikimatch.report.spreadsheets import check_table_paths, save_table
    from wikimatch.report.translation_memory import check_sentences_path, moses_paths, write_moses, write_sentences

    if model and seed:
        say("--seed does nothing here: a model keeps the seed that it was fitted with.")
    if model and (dictionary or encoder):
        raise InputError("A model keeps the dictionary and the encoder that it was fitted with. Give those to fit.")
    if all_sentences and not sentences:
        raise InputError("--all-sentences chooses the rows of --sentences. Give that a file too.")
    check_table_paths(output, unmatched)
    check_sentences_path(sentences)
    check_suffix(review, (".html", ".htm"), "the review page")
    check_own_format(save_model, "a model")
    outputs = [output, review, save_model, unmatched, sentences]
    inputs = [model, left, right, pairs, dictionary]
    check_outputs(outputs, force=force, inputs=inputs)
    if moses:
        check_location(moses)
    if export:
        check_export(export, force=force, others=[model, left, right, pairs, *outputs])
    with working(scheduler, encoding, sheet, text_column, id_column, lines) as progress:
        matcher = (
            Matcher.load(model, progress=progress)
            if model
            else Matcher(dictionary=dictionary or "auto", encoder=encoder, seed=seed, progress=progress)
        )
        matcher.ignore = ignore
        alignment = matcher.align(left, right, langs=langs, precision=precision, pairs=pairs, learn=bool(save_model))
        if moses:
            # The names of these files come from the languages, which may be known only now.
            check_outputs([*outputs, *moses_paths(alignment, moses)], force=force, inputs=inputs)
        about_sentences = sentence_notes(alignment) if sentences or moses else []
    details = {
        name: getattr(alignment, name)
        for name in (
            "langs",
            "estimated_partners",
            "partners_at_least",
            "unmatched",
            "unreadable",
            "copies",
            "dictionary",
        )
    }
    deliver(*result_table(alignment), output, as_json=as_json, **details)
    if sys.stdout.isatty() and not output:
        # The table has pushed these out of sight.
        for warning in alignment.warnings:
            say(warning)
    for note in [*alignment_notes(alignment, precision), *about_sentences]:
        say(note)
    if unmatched:
        to_do = to_do_list(alignment.unpaired)
        save_table(Unpaired._fields, to_do, unmatched)
        say(f"Wrote {counted(len(to_do), 'document')} with no pair to {written_name(unmatched)}.")
    if sentences:
        n_rows = write_sentences(alignment, sentences, all_sentences=all_sentences)
        say(f"Wrote {counted(n_rows, 'row' if all_sentences else 'pair')} of sentences to {written_name(sentences)}.")
    if moses:
        n_rows = write_moses(alignment, moses)
        names = " and ".join(str(written_name(path)) for path in moses_paths(alignment, moses))
        say(f"Wrote {counted(n_rows, 'pair')} of sentences to {names}.")
    if review:
        write_review(alignment, review, sentences=bool(sentences or moses))
        say(f"Wrote {written_name(review)}. It holds the documents' text, so share it only as you would them.")
        say("Open it in a browser, then give the decisions that it downloads to --pairs.")
    if export:
        write_bitext(alignment, export)
        say(f"Wrote the texts of {counted(len(alignment), 'pair')} to {written_name(export)}.")
    if save_model:
        if not matcher.models_:
            raise InputError(
                f"{save_model} was not written: a model needs {MIN_TRAINING_PAIRS} sure or accepted pairs."
            )
        matcher.save(save_model)
        say(f"Saved {written_name(save_model)}.")
