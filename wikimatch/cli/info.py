"""`wikimatch info`."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, working


def info(
    corpus: options.CorpusName = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    as_json: options.Json = False,
) -> None:
    """Describe a corpus, a collection, a model or an index."""
    from wikimatch.corpus.language_tags import language_tag
    from wikimatch.corpus.loading import as_corpus
    from wikimatch.features.summary import summarize_corpus
    from wikimatch.io.reading_options import current_options
    from wikimatch.matcher import Matcher
    from wikimatch.matching.index import Index
    from wikimatch.matching.model_file import MODEL_FILE
    from wikimatch.preparation.sites import versions
    from wikimatch.report.models import model_lines, model_summary
    from wikimatch.report.summaries import corpus_lines

    figures: dict[str, Any]
    if corpus and MODEL_FILE.describes(Path(corpus)):
        matcher = Matcher.load(corpus)
        figures = {"method": matcher.method, "results": list(map(model_summary, matcher.models_))}
        shown = model_lines(matcher)
    elif corpus and Index.is_named_by(corpus):
        index = Index.load(corpus)
        figures = {"results": [{"lang": index.lang, "candidates": len(index), "unreadable": len(index.unreadable)}]}
        shown = [f"An index of {len(index):,} candidates in {index.lang}."]
    else:
        with working(None, encoding, sheet, text_column, id_column, lines):
            read = as_corpus(options.corpus_or_default(corpus), current_options(), needs_langs=False)
        summary = summarize_corpus(read)
        figures, shown = asdict(summary), corpus_lines(summary)
        # A subfolder need not be a language, so its name is judged as part of the address.
        pages = [
            replace(page, lang="", path=f"{page.lang}/{page.path}") if page.path else page
            for page in read
            if page.text and (page.path or (page.url and not page.lang))
        ]
        if pages:
            counts = Counter(language_tag(label) or label for label in versions(pages)).most_common()
            figures["languages"] = dict(counts)
            listed = ", ".join(f"{tag} {count:,}" for tag, count in counts)
            shown.append(f"Languages, as the pages' addresses, lang attributes or texts suggest: {listed}.")
    if as_json:
        print_json(figures)
    else:
        print_lines(shown)
