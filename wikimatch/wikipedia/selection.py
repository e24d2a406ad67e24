"""Which articles of the first language to consider, and in what order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from wikimatch.io.sources import numbered_lines
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.progress import Progress
from wikimatch.stats.order import shuffled
from wikimatch.wikipedia.api.live_wiki import Drawn, LiveWiki
from wikimatch.wikipedia.articles import ArticleReader
from wikimatch.wikipedia.pairing import Dropped
from wikimatch.wikipedia.site import ARTICLE
from wikimatch.wikipedia.wiki import Wiki
from wikimatch.wikipedia.wikitext.structure import linked_titles

_PAGES_AT_ONCE = 50
_ENOUGH_PASSED, _SHARE_OF_SHORTEST = 100, 0.8
_ARTICLE_ADDRESS = re.compile(r"https?://.*?(?:/(?:wiki|index\.php)/([^?#]+)|[?&]title=([^&#]+))")


def title_as_typed(text: str) -> str:
    """A title, from itself, from a [[link]] or from its pasted address."""
    if address := _ARTICLE_ADDRESS.match(text):
        return unquote(address[1] or address[2])
    return text[2:-2].partition("|")[0] if text.startswith("[[") and text.endswith("]]") else text


def listed_titles(titles: str | PathLike[str] | Iterable[str]) -> list[str]:
    lines = (line for _, line in numbered_lines(Path(titles))) if isinstance(titles, str | PathLike) else titles
    if not (listed := [title_as_typed(line.strip()) for line in lines]):
        raise InputError(f"There are no titles in {titles}.")
    return listed


def neighbourhood(wiki: Wiki, seed_page: str, depth: int, seed: int, progress: Progress) -> Iterator[list[str]]:
    """The titles at 0, 1, … `depth` links from a page. Within a step, the most linked come first."""
    level = [wiki.site.page_title(title_as_typed(seed_page))]
    if not wiki.look_up(level):
        raise InputError(
            f"There is no page {seed_page!r} on the {wiki.site.lang} wiki. Name one with {option('seed_page')}."
        )
    yield level
    seen = set(level)
    read: set[str] = set()
    for distance in range(1, depth + 1):
        mentions: Counter[str] = Counter()
        for number, batch in enumerate(batches(level, _PAGES_AT_ONCE)):
            progress(f"Following links to depth {distance}", number * _PAGES_AT_ONCE, len(level))
            pages = {page.title for page in wiki.look_up(batch).values() if page.namespace == ARTICLE} - read
            read |= pages
            for revision in wiki.revisions(sorted(pages)).values():
                mentions.update(linked_titles(revision.wikitext, wiki.site))
        level = sorted(shuffled(mentions.keys() - seen, seed), key=mentions.__getitem__, reverse=True)
        if not level:
            return
        seen.update(level)
        yield level


def drawn_titles(
    wikis: Sequence[LiveWiki], reader: ArticleReader, seed: int, dropped: Counter[Dropped]
) -> Iterator[str]:
    """Linked articles of the first wiki, at random. They are drawn on the smallest, where most have a link.

    Its articles are also the shorter ones, so those with too few words are `dropped` first, without their partners.
    """
    smallest = min(wikis, key=lambda wiki: wiki.n_articles)
    target = min(wikis[1:], key=lambda wiki: wiki.n_articles) if smallest is wikis[0] else wikis[0]
    drawn = smallest.random_links_to(target.site.lang, seed)
    for each in _with_enough_words(drawn, smallest, reader, dropped) if reader.fewest_bytes else drawn:
        if smallest is wikis[0] or "#" not in each.link:
            yield each.title if smallest is wikis[0] else each.link


def _with_enough_words(
    drawn: Iterable[Drawn], wiki: Wiki, reader: ArticleReader, dropped: Counter[Dropped]
) -> Iterator[Drawn]:
    """Once many pages have passed, one that is much shorter than the shortest of those is not downloaded."""
    n_passed, shortest = 0, inf

    def could_pass(each: Drawn) -> bool:
        least = _SHARE_OF_SHORTEST * shortest if n_passed >= _ENOUGH_PASSED else reader.fewest_bytes
        if each.length < least:
            dropped[Dropped.TOO_SHORT] += 1
        return each.length >= least

    for batch in batches(filter(could_pass, drawn), _PAGES_AT_ONCE):
        revisions = wiki.revisions([each.title for each in batch])
        for each in batch:
            if each.title in revisions and reader.has_enough_words(revisions[each.title], wiki.site):
                n_passed, shortest = n_passed + 1, min(shortest, each.length)
                yield each
            else:
                dropped[Dropped.TOO_SHORT if each.title in revisions else Dropped.MISSING] += 1


def category_titles(wiki: Wiki, category: str, depth: int, seed: int) -> list[str]:
    """The articles in a category and in its subcategories down to `depth`, in random order."""
    level = {wiki.site.category_name(title_as_typed(category))}
    seen, titles = set(level), []
    for _ in range(depth + 1):
        members = [wiki.category_members(name) for name in sorted(level)]
        titles += [title for articles, _ in members for title in articles]
        level = {name for _, subcategories in members for name in subcategories} - seen
        if not level:
            break
        seen |= level
    if not titles:
        hint = f" {option('depth=1', '--depth 1')} takes in its subcategories." if level else ""
        raise InputError(f"There are no articles in the category {category!r} on the {wiki.site.lang} wiki.{hint}")
    return shuffled(titles, seed)
