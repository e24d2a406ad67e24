"""Following language links, and keeping only one-to-one matches between articles."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from wikimatch.wikipedia.site import ARTICLE
from wikimatch.wikipedia.wiki import Page, Wiki


class Dropped(StrEnum):
    MISSING = "no such page"
    NOT_ARTICLE = "not an article"
    NO_LINK = "no language link"
    BROKEN_LINK = "language link to a missing page"
    FRAGMENT = "language link to a section (#fragment)"
    MANY_TO_ONE = "several articles link to one target"
    DISAMBIGUATION = "disambiguation page"
    TOO_SHORT = "too few words"
    LINKS_OUT = "has a link to the other language"
    LINKED_TO = "an article in the other language links to it"


Match = tuple[Page, ...]


class Pairing:
    """Meets each article of the first wiki once, under whichever titles it comes."""

    def __init__(self, wikis: Sequence[Wiki]) -> None:
        self._first, *self._others = wikis
        self._seen: set[str] = set()
        self._taken: set[tuple[str, str]] = set()

    def outcomes(self, titles: Sequence[str]) -> Iterator[Match | Dropped]:
        """In the order of the titles, a page for each wiki or the reason that there is none."""
        titles = [self._first.site.page_title(title) for title in titles]
        pages = self._first.look_up(titles)
        linked = [page for page in pages.values() if page.title not in self._seen and not self._own_fault(page)]
        targets = [wiki.look_up([_target_title(page, wiki) for page in linked]) for wiki in self._others]
        for title in titles:
            page = pages.get(title)
            if (name := page.title if page else title) not in self._seen:
                self._seen.add(name)
                yield Dropped.MISSING if page is None else self._own_fault(page) or self._match(page, targets)

    def _own_fault(self, page: Page) -> Dropped | None:
        links = [page.langlinks.get(wiki.site.lang) for wiki in self._others]
        if fault := kind_fault(page):
            return fault
        if not all(links):
            return Dropped.NO_LINK
        return Dropped.FRAGMENT if any("#" in str(link) for link in links) else None

    def _match(self, page: Page, targets: Sequence[dict[str, Page]]) -> Match | Dropped:
        match = [page]
        for wiki, found in zip(self._others, targets, strict=True):
            target = found.get(_target_title(page, wiki))
            if target is None:
                return Dropped.BROKEN_LINK
            if fault := Dropped.FRAGMENT if target.via_section else kind_fault(target):
                return fault
            rivals = self._first.linking_to(target, wiki.site, known=page)
            if (wiki.site.lang, target.title) in self._taken or any(title != page.title for title in rivals):
                return Dropped.MANY_TO_ONE
            match.append(target)
        self._taken.update((wiki.site.lang, target.title) for wiki, target in zip(self._others, match[1:], strict=True))
        return tuple(match)


def _target_title(page: Page, wiki: Wiki) -> str:
    return wiki.site.page_title(page.langlinks[wiki.site.lang])


def kind_fault(page: Page) -> Dropped | None:
    if page.namespace != ARTICLE:
        return Dropped.NOT_ARTICLE
    return Dropped.DISAMBIGUATION if page.disambiguation else None
