"""Kept articles wait on disk until it is known which of their links stay inside the corpus."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

from wikimatch.corpus.documents import Document
from wikimatch.wikipedia.articles import Article
from wikimatch.wikipedia.pairing import Match
from wikimatch.wikipedia.site import Site

_SCHEMA = """
CREATE TABLE articles (id TEXT, side INTEGER, page TEXT, article TEXT, PRIMARY KEY (id, side));
CREATE TABLE names (side INTEGER, title TEXT, id TEXT, PRIMARY KEY (side, title)) WITHOUT ROWID;
CREATE TABLE targets (title TEXT PRIMARY KEY, shared_key TEXT) WITHOUT ROWID;
"""
_LINKED_IDS = "SELECT DISTINCT id FROM names WHERE side = ? AND title IN (SELECT value FROM json_each(?)) ORDER BY id"
_SHARED_KEYS = "SELECT shared_key FROM targets WHERE shared_key NOT NULL AND title IN (SELECT value FROM json_each(?))"


def id_prefix(lang: str) -> str:
    return f"{lang}:"


class Spool:
    """A match's id is its title in the first language.

    That of an `unlinked` article has its language in front, since equal titles on two wikis need not match.
    It also keeps what an edit to Wikidata needs, and its links to articles that have a partner become references.
    """

    def __init__(self, sites: Sequence[Site], *, unlinked: bool = False) -> None:
        self._sites, self._unlinked = sites, unlinked
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, match: Match, articles: Sequence[Article]) -> None:
        identifier = (id_prefix(self._sites[0].lang) if self._unlinked else "") + match[0].title
        for side, (page, article) in enumerate(zip(match, articles, strict=True)):
            row = (identifier, side, json.dumps([page.title, page.wikidata, page.langlinks]), json.dumps(article))
            self._database.execute("INSERT INTO articles VALUES (?, ?, ?, ?)", row)
            names = [(side, title, identifier) for title in (page.title, *page.redirects)]
            self._database.executemany("REPLACE INTO names VALUES (?, ?, ?)", names)
            if self._unlinked:
                targets = [(title,) for title in article.linked_titles]
                self._database.executemany("INSERT OR IGNORE INTO targets VALUES (?, NULL)", targets)

    def outside_titles(self) -> list[str]:
        """Return the titles that unlinked articles link to, other than those of the kept articles."""
        rows = self._database.execute("SELECT title FROM targets EXCEPT SELECT title FROM names ORDER BY 1")
        return [title for (title,) in rows]

    def add_shared_keys(self, keys: Mapping[str, str]) -> None:
        """Record the reference that a link to each of these titles becomes."""
        self._database.executemany("REPLACE INTO targets VALUES (?, ?)", keys.items())

    def documents(self, fetched: str | None = None) -> Iterator[Document]:
        for identifier, side, page, stored in self._database.execute("SELECT * FROM articles ORDER BY 1, 2"):
            title, wikidata, langlinks = json.loads(page)
            article, site = Article(*json.loads(stored)), self._sites[side]
            linked_titles = json.dumps(article.linked_titles)
            linked = self._database.execute(_LINKED_IDS, (side, linked_titles))
            shared_keys = {key for (key,) in self._database.execute(_SHARED_KEYS, (linked_titles,))}
            yield Document(
                id=identifier,
                lang=site.lang,
                text=article.text,
                title=title,
                links=tuple(other for (other,) in linked if other != identifier),
                revision=article.revision,
                wikidata=wikidata,
                url=site.address(title),
                licence=site.licence,
                site=site.id if self._unlinked else None,
                langlinks=dict(sorted(langlinks.items())) if self._unlinked else None,
                references=sorted({*shared_keys, *article.references}) or None,
                fetched=fetched,
            )
