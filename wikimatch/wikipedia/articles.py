"""From the wikitext of a match to its articles. This is the work that is spread over the cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wikimatch.wikipedia.pairing import Dropped
from wikimatch.wikipedia.site import Site
from wikimatch.wikipedia.wiki import Revision
from wikimatch.wikipedia.wikitext.plain_text import wikitext_to_text
from wikimatch.wikipedia.wikitext.references import reference_keys
from wikimatch.wikipedia.wikitext.structure import is_disambiguation, linked_titles
from wikimatch.words.tokens import tokenize


class Article(NamedTuple):
    revision: int | None
    text: str
    linked_titles: list[str]
    references: list[str]


@dataclass(frozen=True)
class ArticleReader:
    sites: Sequence[Site]
    min_words: int
    min_distinct: int

    def __call__(self, revisions: Sequence[Revision | None]) -> list[Article] | Dropped:
        present = [revision for revision in revisions if revision is not None]
        if len(present) < len(revisions):  # deleted or hidden since it was looked up
            return Dropped.MISSING
        if any(is_disambiguation(revision.wikitext) for revision in present):
            return Dropped.DISAMBIGUATION
        articles = {}
        # The shortest first: if it fails, the long ones need no parsing.
        for side, revision in sorted(enumerate(present), key=lambda each: len(each[1].wikitext)):
            site = self.sites[side]
            text = wikitext_to_text(revision.wikitext, site)
            if not self._long_enough(text, site.lang):
                return Dropped.TOO_SHORT
            titles = linked_titles(revision.wikitext, site)
            articles[side] = Article(revision.id, text, titles, reference_keys(revision.wikitext))
        return [articles[side] for side in sorted(articles)]

    @property
    def fewest_bytes(self) -> int:
        """No shorter page can have enough words. The densest text is Chinese, with two tokens in three bytes."""
        return 3 * (max(self.min_words, self.min_distinct) - 1) // 2

    def has_enough_words(self, revision: Revision, site: Site) -> bool:
        return self._long_enough(wikitext_to_text(revision.wikitext, site), site.lang)

    def _long_enough(self, text: str, lang: str) -> bool:
        if max(self.min_words, self.min_distinct) <= 1:
            return bool(text)
        words = tokenize(text, lang)
        return len(words) >= self.min_words and len(set(words)) >= self.min_distinct
