"""`fetch_title_pairs`: the titles of linked articles in two editions, as a dictionary. No article text is needed."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.io.cells import as_cell
from wikimatch.io.files import check_writable, protecting_outputs, written_whole
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import Notify, sending_messages_to
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.order import shuffled
from wikimatch.wikipedia.api.connection import announce, live_wikis
from wikimatch.wikipedia.api.live_wiki import ROWS_PER_REQUEST
from wikimatch.wikipedia.dumps.dump_wiki import opened_dumps
from wikimatch.wikipedia.options import CommonOptions, File
from wikimatch.wikipedia.site import ARTICLE, Site

_DEFAULT_LIMIT = 100_000


@dataclass(frozen=True, kw_only=True)
class TitleOptions(CommonOptions):
    """Of the dumps, only the first language's is needed, with its `langlinks`."""

    langlinks: File | None = None

    def __post_init__(self) -> None:
        self._check_common([])
        if len(self.languages) != 2:
            raise InputError(f"Title pairs are between two languages, not {','.join(self.languages)}.")
        if (self.dumps or self.langlinks) and not (self.languages[0] in (self.dumps or ()) and self.langlinks):
            raise InputError(
                f"From dumps, this takes {option('dumps', '--dump')} and {option('langlinks')} of {self.languages[0]}."
            )


@dataclass(frozen=True)
class TitleReport:
    output: str
    langs: list[str]
    kept: int


def fetch_title_pairs(
    output: str | PathLike[str] = "titles.tsv",
    *,
    force: bool = False,
    progress: Progress = silent,
    notify: Notify | None = None,
    **options: Any,
) -> TitleReport:
    """Write a table with a column for each language. The options are those of `TitleOptions`.

    `limit` is the size of a random sample. It is 100,000 from the API and none from dumps, unless it is given.
    """
    settings, path = TitleOptions(**options), Path(output)
    if path.suffix.lower() not in (".tsv", ".csv"):
        raise InputError(f"Cannot write {path}: title pairs are written as .tsv or .csv.")
    with sending_messages_to(notify), protecting_outputs():
        check_writable(path, force=force, inputs=[settings.langlinks, settings.cache, *settings.dump_inputs])
        return _write_title_pairs(path, settings, progress)


def _write_title_pairs(path: Path, settings: TitleOptions, progress: Progress) -> TitleReport:
    limit = settings.limit or (_DEFAULT_LIMIT if settings.limit is None and not settings.dumps else None)
    with closing(_from_dumps(settings, progress) if settings.dumps else _from_api(settings, limit, progress)) as found:
        pairs = sorted(islice(found, limit))
    if not pairs:
        raise InputError(f"Found no links between {' and '.join(settings.languages)}, so nothing was written.")
    with written_whole(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n")
        writer.writerows([settings.languages, *(map(as_cell, pair) for pair in pairs)])
    return TitleReport(str(path), settings.languages, len(pairs))


def _from_api(options: TitleOptions, limit: int | None, progress: Progress) -> Any:
    chosen = ["title pairs"]
    with live_wikis(options.languages, options.api_settings, chosen=chosen, progress=progress) as wikis:
        first, second = wikis
        smaller, larger = sorted(wikis, key=lambda wiki: wiki.n_articles)
        n_requests = (limit or inf) / ROWS_PER_REQUEST
        will_list = first.will_list(second.site.lang, instead_of=4 * n_requests)
        n_requests = first.listing_requests(second.site.lang) if will_list else n_requests
        announce(n_requests, first, f"set a lower {option('limit')}", at_least=not will_list)
        if will_list:
            yield from _in_random_order(_of_articles(first.links_to(second.site.lang), second.site), options.seed)
            return
        drawn = _of_articles(
            (each[:2] for each in smaller.random_links_to(larger.site.lang, options.seed)), larger.site
        )
        for number, pair in enumerate(drawn):
            progress("Drawing titles", number, limit)
            yield pair if smaller is first else pair[::-1]


def _from_dumps(options: TitleOptions, progress: Progress) -> Any:
    dumps = {lang: options.dump_files[lang] for lang in options.languages if lang in options.dump_files}
    with opened_dumps(dumps) as (first, *others):
        site = others[0].site if others else Site(options.languages[1])
        first.index_langlinks(Path(options.langlinks or ""), {site.lang: site}, progress)
        first.index_pages(progress, with_categories=False)
        yield from _in_random_order(_of_articles(first.links_to(site.lang), site), options.seed)


def _of_articles(links: Iterable[tuple[str, str]], target: Site) -> Iterator[tuple[str, str]]:
    """A link to a section or to another namespace is no translation of the title."""
    for title, link in links:
        if link and "#" not in link and target.namespace_of(link) == ARTICLE:
            yield title, target.page_title(link)


def _in_random_order(pairs: Iterable[tuple[str, str]], seed: int) -> Iterator[tuple[str, str]]:
    by_title = dict(pairs)
    return ((title, by_title[title]) for title in shuffled(by_title, seed))
