"""`wikimatch info`."""

from dataclasses import asdict

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines


def info(corpus: options.CorpusName = None, as_json: options.Json = False) -> None:
    """Describe a corpus: its languages, pairs, lengths and licence."""
    from wikimatch.corpus.loading import load_corpus
    from wikimatch.features.summary import summarize_corpus
    from wikimatch.report.summaries import corpus_lines

    summary = summarize_corpus(load_corpus(options.corpus_or_default(corpus)))
    if as_json:
        print_json(asdict(summary))
    else:
        print_lines(corpus_lines(summary))
