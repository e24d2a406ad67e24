"""What `info` prints."""

from wikimatch.features.summary import CorpusSummary
from wikimatch.report.terminal import table


def corpus_lines(summary: CorpusSummary) -> list[str]:
    header = ["lang", "documents", "unpaired", "empty", "median words", "distinct words"]
    rows = [
        [
            each.lang,
            *(f"{n:,.0f}" for n in (each.documents, each.unpaired, each.empty, each.median_words, each.distinct_words)),
        ]
        for each in summary.results
    ]
    return [
        f"Corpus: {summary.corpus}",
        *([summary.credit] if summary.credit else []),
        "",
        *table(header, rows),
        "",
        *(f"Pairs in {langs}: {count:,}" for langs, count in summary.pairs.items()),
    ]
