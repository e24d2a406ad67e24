"""`wikimatch info`."""

from dataclasses import asdict
from pathlib import Path

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines


def info(
    corpus: options.CorpusName = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Describe a corpus, a collection or a model."""
    from wikimatch.corpus.loading import corpus_or_collection
    from wikimatch.features.summary import summarize_corpus
    from wikimatch.io.reading_options import reading_as
    from wikimatch.matching.matcher import Matcher
    from wikimatch.matching.model_file import is_model_file
    from wikimatch.report.models import model_lines, model_summary
    from wikimatch.report.summaries import corpus_lines

    if corpus and is_model_file(Path(corpus)):
        matcher = Matcher.load(corpus)
        figures = {"method": matcher.method, "results": list(map(model_summary, matcher.models_))}
        lines = model_lines(matcher)
    else:
        with reading_as(encoding=encoding, sheet=sheet):
            summary = summarize_corpus(corpus_or_collection(options.corpus_or_default(corpus)))
        figures, lines = asdict(summary), corpus_lines(summary)
    if as_json:
        print_json(figures)
    else:
        print_lines(lines)
