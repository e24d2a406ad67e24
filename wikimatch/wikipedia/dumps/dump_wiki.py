"""A wiki read from its dump. One pass indexes the pages on disk, and text is read again only when wanted."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn
from wikimatch.runtime.progress import Progress
from wikimatch.stats.order import shuffled
from wikimatch.wikipedia.dumps.parts import Dump
from wikimatch.wikipedia.dumps.sql_tables import check_is_of, table_rows
from wikimatch.wikipedia.site import ARTICLE, CATEGORY, Site, edition, label_for
from wikimatch.wikipedia.wiki import Page, Revision
from wikimatch.wikipedia.wikitext.structure import categories

_SCHEMA = """
CREATE TABLE pages (id INTEGER, title TEXT, namespace INTEGER, redirect TEXT, to_section INTEGER, offset, length);
CREATE TABLE langlinks (page INTEGER, lang TEXT, written TEXT, target TEXT);
CREATE TABLE properties (page INTEGER, name TEXT, value TEXT, PRIMARY KEY (page, name)) WITHOUT ROWID;
CREATE TABLE copies (title TEXT PRIMARY KEY, revision INTEGER, text BLOB);
CREATE TABLE members (category TEXT, title TEXT, namespace INTEGER);
"""
_PAGE_INDEXES = """
CREATE INDEX page_ids ON pages (id);
CREATE INDEX page_titles ON pages (title);
CREATE INDEX redirect_targets ON pages (redirect) WHERE redirect IS NOT NULL;
CREATE INDEX categories ON members (category);
"""
_LINK_INDEXES = """
CREATE INDEX link_sources ON langlinks (page);
CREATE INDEX link_targets ON langlinks (target, lang) WHERE target IS NOT NULL;
"""
_LINKING_ARTICLES = "FROM langlinks JOIN pages ON id = page WHERE namespace = 0 AND redirect IS NULL"
_LONGEST_REDIRECT_CHAIN = 5
_MOST_BEYOND_PARTS, _MOST_BROKEN, _MOST_IN_ONE_FILE = 0.003, 0.02, 0.2  # shares of the links that may have no page


class DumpWiki:
    def __init__(self, dump: Dump, index: sqlite3.Connection) -> None:
        self._dump, self._index = dump, index
        self.site, self.knows_items = dump.site, False
        index.executescript(_SCHEMA)

    def index_langlinks(
        self, path: Path, targets: Mapping[str, Site], progress: Progress, *, every_lang: bool = False
    ) -> None:
        label = cache(lambda code: label_for(code, targets))
        found = table_rows(
            path, "langlinks", None if every_lang else {code for lang in targets for code in edition(lang)}
        )
        rows = (
            (page, lang, written, targets[lang].page_title(written) if lang in targets and "#" not in written else None)
            for page, code, written in found
            for lang in [label(code)]
        )
        self._store("INSERT INTO langlinks VALUES (?, ?, ?, ?)", rows, path, progress)
        self._index.executescript(_LINK_INDEXES)

    def index_page_props(self, path: Path, progress: Progress) -> None:
        rows = table_rows(path, "page_props", ("wikibase_item", "disambiguation"))
        self._store("REPLACE INTO properties VALUES (?, ?, ?)", rows, path, progress)
        self.knows_items = True

    def _store(self, statement: str, rows: Iterable[Sequence[object]], path: Path, progress: Progress) -> None:
        check_is_of(self.site, path)
        progress(f"Reading {path.name}", n_rows := 0, None)
        for batch in batches(rows, 20_000):
            self._index.executemany(statement, batch)
            progress(f"Reading {path.name}", n_rows := n_rows + len(batch), None)

    def index_pages(self, progress: Progress, *, with_categories: bool) -> None:
        activity, megabytes = f"Reading {self._dump.name} (MB)", self._dump.size // 10**6 + 1
        for number, (offset, length, page) in enumerate(self._dump.scan()):
            if number % 1000 == 0:
                progress(activity, min(self._dump.bytes_read() // 10**6, megabytes), megabytes)
            target, _, fragment = (page.redirect or "").partition("#")
            row = (page.id, page.title, page.namespace, None if page.redirect is None else target, bool(fragment))
            self._index.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, offset, length))
            if with_categories and page.namespace in (ARTICLE, CATEGORY):
                members = [(name, page.title, page.namespace) for name in categories(page.wikitext, self.site)]
                self._index.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
        self._index.executescript(_PAGE_INDEXES)
        if repeated := self._index.execute("SELECT title FROM pages GROUP BY id HAVING count(*) > 1").fetchone():
            raise InputError(f"A part of {self._dump.name} is repeated: it has the page {repeated[0]!r} twice.")
        self._check_links_have_pages()

    def _check_links_have_pages(self) -> None:
        # Within a part's range of ids, a link with no page is that of a namespace which the dump leaves out.
        within = " OR ".join(f"page BETWEEN {lowest} AND {highest}" for lowest, highest in self._dump.id_ranges)
        n_links, n_within = self._index.execute(f"SELECT count(*), total({within}) FROM langlinks").fetchone()
        # The table is not written at the same moment as the pages, and a page made in between has a higher id.
        last_id = max(highest for _, highest in self._dump.id_ranges)
        [n_newer] = self._index.execute("SELECT count(*) FROM langlinks WHERE page > ?", (last_id,)).fetchone()
        n_lacking = n_links - int(n_within)
        n_excused = n_newer if n_newer <= 1 + _MOST_BROKEN * n_links else 0
        self._check_whole(n_lacking - n_excused, n_links, _MOST_BEYOND_PARTS * n_links)
        if n_newer:
            warn(
                f"Left out {n_newer:,} of {n_links:,} language links, whose pages come after the last one in "
                f"{self._dump.name}. Those pages are newer than the dump, unless its last part is missing."
            )

    def check_has(self, targets: Iterable[str]) -> None:
        """A few language links are broken. Many more show that a part is missing."""
        found = [self._page(title) is not None for title in targets]
        self._check_whole(found.count(False), len(found), 1 + _MOST_BROKEN * len(found))

    def _check_whole(self, n_lacking: int, n_links: int, most_if_in_parts: float) -> None:
        if n_lacking > (most_if_in_parts if self._dump.is_in_parts else 1 + _MOST_IN_ONE_FILE * n_links):
            raise InputError(
                f"{n_lacking:,} of {n_links:,} language links have no page in {self._dump.name}. A part of the "
                f"{self.site.lang} dump is missing, or the langlinks table is of another date. Give all the parts."
            )

    def look_up(self, titles: Sequence[str]) -> dict[str, Page]:
        return {title: page for title in titles if (page := self._page(title))}

    def look_up_briefly(self, titles: Sequence[str]) -> dict[str, Page]:
        return self.look_up(titles)

    def link_targets(self, lang: str) -> Iterator[str]:
        rows = self._index.execute("SELECT DISTINCT target FROM langlinks WHERE lang = ? AND target != ''", (lang,))
        return (target for (target,) in rows)

    def copy_out(self, titles: Iterable[str], progress: Progress) -> None:
        """Read many pages in the file's order now. Scattered, each would cost a whole block of bzip2."""
        places = self._places({found.title for title in titles if (found := self._page(title))})
        for number, place in enumerate(places):
            progress(f"Reading the linked pages of {self._dump.name}", number, len(places))
            page = self._dump.page_at(*place)
            row = (page.title, page.revision, zlib.compress(page.wikitext.encode(), level=1))
            self._index.execute("REPLACE INTO copies VALUES (?, ?, ?)", row)

    def revisions(self, titles: Sequence[str]) -> dict[str, Revision]:
        copied = {
            title: Revision(revision, zlib.decompress(text).decode())
            for title in titles
            for revision, text in self._index.execute("SELECT revision, text FROM copies WHERE title = ?", (title,))
        }
        pages = (self._dump.page_at(*place) for place in self._places(set(titles) - copied.keys()))
        return copied | {page.title: Revision(page.revision, page.wikitext) for page in pages}

    def _places(self, titles: Iterable[str]) -> list[tuple[int, int]]:
        query = "SELECT offset, length FROM pages WHERE title = ?"
        return sorted(place for title in titles for place in self._index.execute(query, (title,)))

    def language_links(self, titles: Sequence[str]) -> dict[str, dict[str, str]]:
        query = "SELECT lang, written FROM langlinks JOIN pages ON id = page WHERE title = ?"
        return {title: dict(self._index.execute(query, (title,))) for title in titles}

    def article_titles(self, *, sample: bool, seed: int) -> Iterable[str]:
        rows = self._index.execute("SELECT title FROM pages WHERE namespace = 0 AND redirect IS NULL ORDER BY rowid")
        titles = [title for (title,) in rows]
        return shuffled(titles, seed) if sample else titles

    def linked_titles(self, lang: str, *, sample: bool, seed: int) -> Iterable[str]:
        rows = self._index.execute(f"SELECT title {_LINKING_ARTICLES} AND lang = ? ORDER BY offset", (lang,))
        titles = [title for (title,) in rows]
        # When all will be read, the order of the file is much the fastest.
        return shuffled(titles, seed) if sample else titles

    def links_to(self, lang: str) -> Iterator[tuple[str, str]]:
        """Each article's title, and the target of its link to `lang`."""
        return self._index.execute(f"SELECT title, written {_LINKING_ARTICLES} AND lang = ?", (lang,))

    def linking_to(self, target: Page, target_site: Site, *, known: Page | None = None) -> Iterator[str]:
        for name in target.names:
            rows = self._index.execute(
                f"SELECT title {_LINKING_ARTICLES} AND target = ? AND lang = ?", (name, target_site.lang)
            )
            yield from (title for (title,) in rows.fetchall())

    def category_members(self, name: str) -> tuple[list[str], list[str]]:
        rows = self._index.execute("SELECT title, namespace FROM members WHERE category = ?", (name,)).fetchall()
        return (
            [title for title, namespace in rows if namespace == ARTICLE],
            [self.site.category_name(title) for title, namespace in rows if namespace == CATEGORY],
        )

    def _page(self, title: str) -> Page | None:
        via_section = False
        for _ in range(_LONGEST_REDIRECT_CHAIN):
            found = self._index.execute(
                "SELECT id, namespace, redirect, to_section FROM pages WHERE title = ?", (title,)
            )
            if (row := found.fetchone()) is None:
                # The dumps of articles leave out most other namespaces.
                namespace = self.site.namespace_of(title)
                return None if namespace == ARTICLE else Page(title, namespace, {}, {})
            page_id, namespace, redirect, to_section = row
            if redirect is None:
                links = self._index.execute("SELECT lang, written FROM langlinks WHERE page = ?", (page_id,))
                redirects = self._index.execute("SELECT title, to_section FROM pages WHERE redirect = ?", (title,))
                properties = dict(self._index.execute("SELECT name, value FROM properties WHERE page = ?", (page_id,)))
                is_disambiguation, item = "disambiguation" in properties, properties.get("wikibase_item")
                return Page(title, namespace, dict(links), dict(redirects), via_section, is_disambiguation, item)
            title, via_section = redirect, via_section or bool(to_section)
        return None


@contextmanager
def opened_dumps(dumps: Mapping[str, Sequence[Path]]) -> Iterator[list[DumpWiki]]:
    """The wikis, with nothing indexed yet."""
    with ExitStack() as stack:
        # SQLite keeps a nameless database in a temporary file, which not even kill -9 leaves behind.
        wikis = [
            DumpWiki(Dump(parts, lang, stack), stack.enter_context(closing(sqlite3.connect(""))))
            for lang, parts in dumps.items()
        ]
        try:
            yield wikis
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write temporary files ({error}). Point TMPDIR at a disk with room.") from error


@contextmanager
def dump_wikis(
    dumps: Mapping[str, Sequence[Path]], langlinks: Path, *, with_categories: bool, all_pairs: bool, progress: Progress
) -> Iterator[list[DumpWiki]]:
    """The first dump is that of the wiki whose language links are given."""
    with opened_dumps(dumps) as wikis:
        first, *others = wikis
        first.index_langlinks(langlinks, {wiki.site.lang: wiki.site for wiki in others}, progress)
        for wiki in wikis:
            wiki.index_pages(progress, with_categories=with_categories and wiki is first)
            if wiki is not first:
                wiki.check_has(first.link_targets(wiki.site.lang))
            if all_pairs and wiki is not first and dumps[wiki.site.lang][0].suffix.lower() != ".xml":
                wiki.copy_out(first.link_targets(wiki.site.lang), progress)
        yield wikis
