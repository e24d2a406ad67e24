"""`fetch_corpus`: choose articles, pair them, clean them and write the corpus."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.jsonl import check_corpus_path, write_documents
from wikimatch.io.files import check_writable
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Notify, Progress, silent, unheard
from wikimatch.wikipedia import selection
from wikimatch.wikipedia.api.connection import live_wikis
from wikimatch.wikipedia.articles import ArticleReader
from wikimatch.wikipedia.dumps.dump_wiki import dump_wikis
from wikimatch.wikipedia.harvest import Harvest, Tally
from wikimatch.wikipedia.options import DEFAULT_SEED_PAGE, FetchOptions
from wikimatch.wikipedia.pairing import Pairing
from wikimatch.wikipedia.spool import Spool
from wikimatch.wikipedia.wiki import Wiki


@dataclass(frozen=True)
class FetchReport:
    output: str
    langs: list[str]
    kept: int
    dropped: dict[str, int]
    cut_short: bool


def fetch_corpus(
    output: str | PathLike[str] = "corpus.jsonl.gz",
    *,
    force: bool = False,
    progress: Progress = silent,
    notify: Notify = unheard,
    **options: Any,
) -> FetchReport:
    """Write a corpus of matched Wikipedia articles. The options are those of `FetchOptions`."""
    settings, path = FetchOptions(**options), Path(output)
    check_corpus_path(path)
    check_writable(path, force=force, inputs=settings.input_files)
    titles = None if settings.titles is None else selection.listed_titles(settings.titles)
    with _wikis(settings, progress, notify) as wikis, closing(Spool([wiki.site for wiki in wikis])) as spool:
        reader = ArticleReader([wiki.site for wiki in wikis], settings.min_words, settings.min_distinct)
        harvest = Harvest(wikis, Pairing(wikis), reader, spool, bool(settings.dumps), settings.pair_limit, progress)
        tally = harvest.run([titles] if titles else _chosen_titles(wikis[0], settings, progress))
        if not tally.kept:
            raise InputError(_why_nothing(tally, settings))
        progress(f"Writing {path}", 0, None)
        check_writable(path, force=force)  # hours may have passed
        write_documents(spool.documents(), path)
    return FetchReport(str(path), settings.languages, tally.kept, tally.reasons, tally.cut_short)


def _wikis(options: FetchOptions, progress: Progress, notify: Notify) -> AbstractContextManager[Sequence[Wiki]]:
    if options.dumps and options.langlinks:
        dumps = {lang: Path(options.dumps[lang]) for lang in options.languages}
        return dump_wikis(
            dumps,
            Path(options.langlinks),
            with_categories=options.category is not None,
            all_pairs=not (options.takes_neighbourhood or options.category or options.titles or options.pair_limit),
            progress=progress,
        )
    chosen = (options.seed_page, options.all_pairs, options.category, options.titles)
    return live_wikis(options.languages, options.api_settings, chosen=chosen, progress=progress, notify=notify)


def _chosen_titles(wiki: Wiki, options: FetchOptions, progress: Progress) -> Iterable[Iterable[str]]:
    if options.takes_neighbourhood:
        page = DEFAULT_SEED_PAGE if options.seed_page is None else options.seed_page
        return selection.neighbourhood(wiki, page, options.steps, options.seed, progress)
    if options.category is not None:
        return [selection.category_titles(wiki, options.category, options.steps, options.seed)]
    return [wiki.linked_titles(options.languages[1], sample=options.pair_limit is not None, seed=options.seed)]


def _why_nothing(tally: Tally, options: FetchOptions) -> str:
    first, second, *_ = options.languages
    reasons = tally.reasons_in_words
    cause = f"Dropped: {reasons}." if reasons else f"No {first} article has a language link to {second}."
    hint = f" The langlinks file must be that of the {first} dump." if options.dumps else ""
    return f"Found no pairs, so nothing was written. {cause}{hint}"
