"""What `info` and `fetch` print."""

from typing import TYPE_CHECKING

from wikimatch.report.terminal import counted, table

if TYPE_CHECKING:  # each command loads only its own half
    from wikimatch.features.summary import CorpusSummary
    from wikimatch.wikipedia.fetching import FetchReport


def corpus_lines(summary: "CorpusSummary") -> list[str]:
    header = ["lang", "documents", "unpaired", "empty", "median words", "distinct words"]
    rows = [
        [
            each.lang or "not stated",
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
        *(
            f"First{' in ' * bool(each.lang)}{each.lang}: {each.first_id}, {each.first_words}"
            for each in summary.results
            if each.first_words
        ),
        *(f"Pairs in {langs}: {count:,}" for langs, count in summary.pairs.items()),
    ]


def fetch_lines(report: "FetchReport") -> list[str]:
    lines = [f"Kept {counted(report.kept, 'pair')} in {' and '.join(report.langs)}, written to {report.output}."]
    if report.cut_short:
        lines.append(f"The limit of {report.kept:,} cut the selection short. Raise it with --limit; 0 lifts it.")
    lines.append(f"Dropped {sum(report.dropped.values()):,}{':' if report.dropped else '.'}")
    return lines + [f"{count:>9,}  {reason}" for reason, count in report.dropped.items()]
