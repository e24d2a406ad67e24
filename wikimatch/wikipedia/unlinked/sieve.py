"""Keeping the articles that no language link joins to the other wiki, in either direction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from wikimatch.wikipedia.pairing import Dropped, Match, kind_fault
from wikimatch.wikipedia.wiki import Page, Wiki


class UnlinkedSieve:
    """Any link out counts, also one to a section, to a missing page or to a target that other articles share."""

    def __init__(self, wiki: Wiki, other: Wiki) -> None:
        self._wiki, self._other = wiki, other
        self._seen: set[str] = set()

    def outcomes(self, titles: Sequence[str]) -> Iterator[Match | Dropped]:
        titles = [self._wiki.site.page_title(title) for title in titles]
        pages = self._wiki.look_up(titles)
        links = self._wiki.language_links([page.title for page in pages.values() if not self._own_fault(page)])
        for title in titles:
            page = pages.get(title)
            if (name := page.title if page else title) not in self._seen:
                self._seen.add(name)
                yield (
                    self._outcome(replace(page, langlinks=links.get(name, page.langlinks))) if page else Dropped.MISSING
                )

    def _own_fault(self, page: Page) -> Dropped | None:
        return kind_fault(page) or (Dropped.LINKS_OUT if self._other.site.lang in page.langlinks else None)

    def _outcome(self, page: Page) -> Match | Dropped:
        if fault := self._own_fault(page):
            return fault
        if any(self._other.linking_to(page, self._wiki.site)):
            return Dropped.LINKED_TO
        return (replace(page, wikidata=page.wikidata or ("" if self._wiki.knows_items else None)),)
