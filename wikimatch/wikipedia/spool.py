"""Kept articles wait on disk until it is known which of their links stay inside the corpus."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

from wikimatch.corpus.documents import Document
from wikimatch.wikipedia.articles import Article
from wikimatch.wikipedia.pairing import Match
from wikimatch.wikipedia.site import Site

_SCHEMA = """
CREATE TABLE articles (id TEXT, side INTEGER, title TEXT, wikidata TEXT, article TEXT, PRIMARY KEY (id, side));
CREATE TABLE names (side INTEGER, title TEXT, id TEXT, PRIMARY KEY (side, title)) WITHOUT ROWID;
"""
_LINKED_IDS = "SELECT DISTINCT id FROM names WHERE side = ? AND title IN (SELECT value FROM json_each(?)) ORDER BY id"


class Spool:
    """A match's id is its title in the first language."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self._sites = sites
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, match: Match, articles: Sequence[Article]) -> None:
        identifier = match[0].title
        for side, (page, article) in enumerate(zip(match, articles, strict=True)):
            row = (identifier, side, page.title, page.wikidata, json.dumps(article))
            self._database.execute("INSERT INTO articles VALUES (?, ?, ?, ?, ?)", row)
            names = [(side, title, identifier) for title in (page.title, *page.redirects)]
            self._database.executemany("REPLACE INTO names VALUES (?, ?, ?)", names)

    def documents(self) -> Iterator[Document]:
        for identifier, side, title, wikidata, stored in self._database.execute("SELECT * FROM articles ORDER BY 1, 2"):
            article, site = Article(*json.loads(stored)), self._sites[side]
            linked = self._database.execute(_LINKED_IDS, (side, json.dumps(article.linked_titles)))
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
            )
