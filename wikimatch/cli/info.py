"""`wikimatch info`."""

from dataclasses import asdict
from pathlib import Path

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say


def info(
    corpus: options.CorpusName = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Describe a corpus, a collection, a model or an index."""
    from wikimatch.corpus.loading import corpus_or_collection
    from wikimatch.features.summary import summarize_corpus
    from wikimatch.io.reading_options import reading_as
    from wikimatch.matching.index import Index
    from wikimatch.matching.matcher import Matcher
    from wikimatch.matching.persistence import MODEL_FILE
    from wikimatch.report.models import model_lines, model_summary
    from wikimatch.report.summaries import corpus_lines

    if corpus and MODEL_FILE.describes(Path(corpus)):
        matcher = Matcher.load(corpus, notify=say)
        figures = {"method": matcher.method, "results": list(map(model_summary, matcher.models_))}
        lines = model_lines(matcher)
    elif corpus and Index.is_named_by(corpus):
        index = Index.load(corpus)
        figures = {"results": [{"lang": index.lang, "candidates": len(index), "unreadable": len(index.unreadable)}]}
        lines = [f"An index of {len(index):,} candidates in {index.lang}."]
    else:
        with reading_as(encoding=encoding, sheet=sheet):
            summary = summarize_corpus(corpus_or_collection(options.corpus_or_default(corpus)))
        figures, lines = asdict(summary), corpus_lines(summary)
    if as_json:
        print_json(figures)
    else:
        print_lines(lines)
