"""`fetch_unlinked`: write each language's articles that have no link to the other."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from wikimatch.corpus.readers.jsonl import check_corpus_path, write_documents
from wikimatch.io.files import check_outputs, protecting_outputs, written_whole
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import Notify, sending_messages_to
from wikimatch.runtime.progress import Progress, silent
from wikimatch.wikipedia import selection
from wikimatch.wikipedia.api.connection import announce, live_wikis
from wikimatch.wikipedia.api.live_wiki import TITLES_PER_REQUEST, LiveWiki
from wikimatch.wikipedia.articles import ArticleReader
from wikimatch.wikipedia.dumps.dump_wiki import opened_dumps
from wikimatch.wikipedia.harvest import Harvest, Tally
from wikimatch.wikipedia.options import File
from wikimatch.wikipedia.spool import Spool
from wikimatch.wikipedia.unlinked.options import UnlinkedOptions
from wikimatch.wikipedia.unlinked.partners import shared_keys
from wikimatch.wikipedia.unlinked.sieve import UnlinkedSieve
from wikimatch.wikipedia.wiki import Wiki

DEFAULT_OUTPUT = "unlinked-{lang}.jsonl.gz"
_MANY_TITLES = 5000
_TARGETS_AT_ONCE = 20 * TITLES_PER_REQUEST


@dataclass(frozen=True)
class UnlinkedReport:
    output: str
    lang: str
    kept: int
    dropped: dict[str, int]
    cut_short: bool
    items_known: bool


def fetch_unlinked(
    output: File = DEFAULT_OUTPUT,
    *,
    force: bool = False,
    progress: Progress = silent,
    notify: Notify | None = None,
    **options: Any,
) -> list[UnlinkedReport]:
    """Write a file for each of two languages, both or neither. The options are those of `UnlinkedOptions`."""
    settings = UnlinkedOptions(**options)
    if "{lang}" not in str(output):
        fetch, name = option("fetch_unlinked", "--unlinked"), option("output", "-o")
        raise InputError(f"{fetch} writes a file a language, so {name} needs {{lang}} in it, like {DEFAULT_OUTPUT}")
    paths = [Path(str(output).replace("{lang}", lang)) for lang in settings.languages]
    check_corpus_path(paths[0])
    with sending_messages_to(notify), protecting_outputs():
        check_outputs(paths, force=force, inputs=settings.input_files)
        return _write_sides(paths, settings, progress)


def _write_sides(paths: Sequence[Path], settings: UnlinkedOptions, progress: Progress) -> list[UnlinkedReport]:
    listed = {lang: selection.listed_titles(titles) for lang, titles in settings.titles.items()}
    with _wikis(settings, progress) as wikis, ExitStack() as stack:
        # Both choices are made first, so that a mistyped second one does not wait for the first side's articles.
        chosen = [listed.get(wiki.site.lang) or _chosen_titles(wiki, settings) for wiki in wikis]
        _plan_requests(wikis, chosen, settings)
        spools = [stack.enter_context(closing(Spool([wiki.site], unlinked=True))) for wiki in wikis]
        tallies = [
            _harvest(wikis[side], wikis[1 - side], chosen[side], spools[side], settings, progress) for side in (0, 1)
        ]
        _resolve_links(wikis, spools, progress)
        for path, wiki, spool in zip(paths, wikis, spools, strict=True):
            progress(f"Writing {path}", 0, None)
            fetched = wiki.fetched if isinstance(wiki, LiveWiki) else None
            write_documents(spool.documents(fetched), stack.enter_context(written_whole(path)))
        return [
            UnlinkedReport(str(path), wiki.site.lang, tally.kept, tally.reasons, tally.cut_short, wiki.knows_items)
            for path, wiki, tally in zip(paths, wikis, tallies, strict=True)
        ]


@contextmanager
def _wikis(options: UnlinkedOptions, progress: Progress) -> Iterator[list[Wiki]]:
    """Each side comes from its dump if it has one, and else from the API."""
    langs = options.languages
    with ExitStack() as stack:
        by_lang: dict[str, Wiki] = {}
        if len(options.dumps) < len(langs):
            chosen = ("unlinked", options.category, options.titles, list(options.dumps))
            live = live_wikis(langs, options.api_settings, chosen=chosen, progress=progress, expiring=True)
            by_lang.update(zip(langs, stack.enter_context(live), strict=True))
        if options.dumps:
            dumps = stack.enter_context(opened_dumps(options.dump_files))
            by_lang.update(zip(options.dumps, dumps, strict=True))
            for lang, dump in zip(options.dumps, dumps, strict=True):
                targets = {other: wiki.site for other, wiki in by_lang.items() if other != lang}
                if lang in options.page_props:
                    dump.index_page_props(Path(options.page_props[lang]), progress)
                dump.index_langlinks(Path(options.langlinks[lang]), targets, progress, every_lang=True)
            # The long part comes last, after any fault in the tables has shown.
            for dump in dumps:
                dump.index_pages(progress, with_categories=dump.site.lang in options.category)
        yield [by_lang[lang] for lang in langs]


def _chosen_titles(wiki: Wiki, options: UnlinkedOptions) -> Iterable[str]:
    if (category := options.category.get(wiki.site.lang)) is not None:
        return selection.category_titles(wiki, category, options.depth or 0, options.seed)
    return wiki.article_titles(sample=bool(options.limit), seed=options.seed)


def _plan_requests(wikis: Sequence[Wiki], chosen: Sequence[Iterable[str]], options: UnlinkedOptions) -> None:
    """The other wiki is asked what links to each article, unless they are so many that listing its links is cheaper."""
    n_requests = 0.0
    for wiki, other, titles in zip(wikis, wikis[::-1], chosen, strict=True):
        n_titles = min(len(titles) if isinstance(titles, Sized) else inf, options.limit or inf)
        n_requests += 3 * n_titles / TITLES_PER_REQUEST * isinstance(wiki, LiveWiki)
        if isinstance(other, LiveWiki):
            will_list = other.will_list(wiki.site.lang, instead_of=n_titles if n_titles > _MANY_TITLES else 0)
            n_requests += other.listing_requests(wiki.site.lang) if will_list else n_titles
    if live := [wiki for wiki in wikis if isinstance(wiki, LiveWiki)]:
        announce(n_requests, live[0], f"choose fewer articles, or read dumps with {option('dumps', '--dump')}")


def _resolve_links(wikis: Sequence[Wiki], spools: Sequence[Spool], progress: Progress) -> None:
    """Find out which of the articles that the kept ones link to have a partner. Each title is asked about once."""
    titles = [spool.outside_titles() for spool in spools]
    if live := [(wiki, len(titles[side])) for side, wiki in enumerate(wikis) if isinstance(wiki, LiveWiki)]:
        n_requests = sum(n_titles for _, n_titles in live) / TITLES_PER_REQUEST
        remedy = f"choose fewer articles, or read dumps with {option('dumps', '--dump')}"
        announce(n_requests, live[0][0], remedy, job="following the articles' links")
    for side, wiki in enumerate(wikis):
        for number, batch in enumerate(batches(titles[side], _TARGETS_AT_ONCE)):
            progress(f"Following the links in {wiki.site.lang}", number * _TARGETS_AT_ONCE, len(titles[side]))
            spools[side].add_shared_keys(shared_keys(batch, wiki, wikis[1 - side]))


def _harvest(
    wiki: Wiki, other: Wiki, titles: Iterable[str], spool: Spool, options: UnlinkedOptions, progress: Progress
) -> Tally:
    lang = wiki.site.lang
    tally = Harvest(
        [wiki],
        UnlinkedSieve(wiki, other),
        ArticleReader([wiki.site], options.min_words, options.min_distinct),
        spool,
        from_dumps=lang in options.dumps,
        limit=options.limit or None,
        progress=progress,
        activity=f"Unlinked articles in {lang}",
    ).run([titles])
    if not tally.kept:
        cause = f"Dropped: {tally.reasons_in_words}." if tally.dropped else "It has no articles at all."
        raise InputError(f"Found no unlinked articles on the {lang} wiki, so nothing was written. {cause}")
    return tally
