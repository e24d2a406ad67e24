"""`fetch_corpus`: choose articles, pair them, clean them and write the corpus."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.readers.jsonl import check_corpus_path, write_documents
from wikimatch.io.files import check_writable, protecting_outputs
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import Notify, sending_messages_to
from wikimatch.runtime.progress import Progress, silent
from wikimatch.wikipedia import selection
from wikimatch.wikipedia.api.connection import announce, live_wikis
from wikimatch.wikipedia.api.live_wiki import TITLES_PER_REQUEST, LiveWiki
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
    notify: Notify | None = None,
    **options: Any,
) -> FetchReport:
    """Write a corpus of matched Wikipedia articles. The options are those of `FetchOptions`."""
    settings, path = FetchOptions(**options), Path(output)
    check_corpus_path(path)
    with sending_messages_to(notify), protecting_outputs():
        check_writable(path, force=force, inputs=settings.input_files)
        return _write_corpus(path, settings, progress)


def _write_corpus(path: Path, settings: FetchOptions, progress: Progress) -> FetchReport:
    titles = None if settings.titles is None else selection.listed_titles(settings.titles)
    with _wikis(settings, progress) as wikis, closing(Spool([wiki.site for wiki in wikis])) as spool:
        reader = ArticleReader([wiki.site for wiki in wikis], settings.min_words, settings.min_distinct)
        harvest = Harvest(wikis, Pairing(wikis), reader, spool, bool(settings.dumps), settings.pair_limit, progress)
        if settings.category is not None:
            titles = selection.category_titles(wikis[0], settings.category, settings.steps, settings.seed)
        live = [wiki for wiki in wikis if isinstance(wiki, LiveWiki)]
        if live and _will_draw(live, settings, titles):
            tally = harvest.run([selection.drawn_titles(live, reader, settings.seed, harvest.tally.dropped)])
        else:
            tally = harvest.run([titles] if titles else _chosen_titles(wikis[0], settings, progress))
        if not tally.kept:
            raise InputError(_why_nothing(tally, settings))
        progress(f"Writing {path}", 0, None)
        write_documents(spool.documents(), path)
    return FetchReport(str(path), settings.languages, tally.kept, tally.reasons, tally.cut_short)


def _wikis(options: FetchOptions, progress: Progress) -> AbstractContextManager[Sequence[Wiki]]:
    if options.dumps and options.langlinks:
        dumps = {lang: options.dump_files[lang] for lang in options.languages}
        return dump_wikis(
            dumps,
            Path(options.langlinks),
            with_categories=options.category is not None,
            all_pairs=not (options.takes_neighbourhood or options.category or options.titles or options.pair_limit),
            progress=progress,
        )
    chosen = (options.seed_page, options.all_pairs, options.category, options.titles)
    return live_wikis(options.languages, options.api_settings, chosen=chosen, progress=progress)


def _will_draw(wikis: Sequence[LiveWiki], options: FetchOptions, titles: Sequence[str] | None) -> bool:
    """Whether to draw articles at random, because listing all the links would cost more. It announces a long fetch."""
    first, second, limit = wikis[0], options.languages[1], options.pair_limit
    n_pairs = min(limit or inf, len(titles) if titles else min(wiki.n_articles for wiki in wikis))
    n_requests = 2 * len(wikis) * n_pairs / TITLES_PER_REQUEST  # for each wiki, the pages and then their text
    will_list = first.will_list(second, instead_of=inf if options.all_pairs and not limit else n_requests / 4)
    n_requests += first.listing_requests(second) * will_list
    remedy = f"{'lower' if limit else 'set'} {option('limit')}, or read dumps with {option('dumps', '--dump')}"
    is_selective = options.takes_neighbourhood or (bool(limit) and max(options.min_words, options.min_distinct) > 1)
    announce(n_requests, first, remedy, at_least=is_selective)
    return options.all_pairs and not will_list


def _chosen_titles(wiki: Wiki, options: FetchOptions, progress: Progress) -> Iterable[Iterable[str]]:
    if options.takes_neighbourhood:
        page = DEFAULT_SEED_PAGE if options.seed_page is None else options.seed_page
        return selection.neighbourhood(wiki, page, options.steps, options.seed, progress)
    return [wiki.linked_titles(options.languages[1], sample=options.pair_limit is not None, seed=options.seed)]


def _why_nothing(tally: Tally, options: FetchOptions) -> str:
    first, second, *_ = options.languages
    reasons = tally.reasons_in_words
    cause = f"Dropped: {reasons}." if reasons else f"No {first} article has a language link to {second}."
    hint = f" The langlinks file must be that of the {first} dump." if options.dumps else ""
    return f"Found no pairs, so nothing was written. {cause}{hint}"
