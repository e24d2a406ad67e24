"""What choosing and pairing articles needs from a wiki, be it an API or a dump."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from wikimatch.wikipedia.site import Site


@dataclass(frozen=True)
class Page:
    """The page that a title leads to, after any redirect."""

    title: str
    namespace: int
    langlinks: dict[str, str]
    redirects: dict[str, bool]  # the titles that lead here, and whether only to a section
    via_section: bool = False
    disambiguation: bool = False
    wikidata: str | None = None
    length: int | None = None  # of its wikitext in bytes, if that is known

    @property
    def names(self) -> list[str]:
        """The titles that stand for the whole page."""
        return [self.title, *(title for title, to_section in self.redirects.items() if not to_section)]


class Revision(NamedTuple):
    id: int | None
    wikitext: str


class Wiki(Protocol):
    @property
    def site(self) -> Site: ...

    @property
    def knows_items(self) -> bool:
        """Whether a page with no `wikidata` really has no item."""

    def look_up(self, titles: Sequence[str]) -> dict[str, Page]:
        """The pages of those titles that exist."""

    def look_up_briefly(self, titles: Sequence[str]) -> dict[str, Page]:
        """Return the pages as `look_up` does, but perhaps without their redirects, and from a cache of any age."""

    def revisions(self, titles: Sequence[str]) -> dict[str, Revision]:
        """The current revisions of pages, by their own titles."""

    def language_links(self, titles: Sequence[str]) -> dict[str, dict[str, str]]:
        """Pages' links to every language, by their own titles. A `Page` may hold only those to the run's languages."""

    def article_titles(self, *, sample: bool, seed: int) -> Iterable[str]:
        """All articles: in random order if `sample` says that few will be read, and else in the fastest."""

    def linked_titles(self, lang: str, *, sample: bool, seed: int) -> Iterable[str]:
        """The articles with a link to `lang`, in random order. `sample` says that few will be read."""

    def linking_to(self, target: Page, target_site: Site, *, known: Page | None = None) -> Iterator[str]:
        """The articles whose language link leads to `target`. It may leave out the `known` one."""

    def category_members(self, name: str) -> tuple[list[str], list[str]]:
        """The titles of a category's articles, and the names of its subcategories."""
