"""Which articles of the first language to consider, and in what order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from wikimatch.io.sources import numbered_lines
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.progress import Progress
from wikimatch.stats.order import shuffled
from wikimatch.wikipedia.site import ARTICLE
from wikimatch.wikipedia.wiki import Wiki
from wikimatch.wikipedia.wikitext.structure import linked_titles

_PAGES_AT_ONCE = 50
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
