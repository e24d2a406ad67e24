"""The edit that links two articles, or the reason to make none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from wikimatch.runtime.errors import option
from wikimatch.wikipedia.site import Site
from wikimatch.wikipedia.wikidata import commands


class Action(StrEnum):
    SITELINK = "sitelink"
    MERGE = "merge"
    CREATE = "create"
    CONFLICT = "conflict"
    SKIP = "skip"


@dataclass(frozen=True)
class Edit:
    """A conflict or a skip has a `reason`, and no `commands`."""

    left: Any
    right: Any
    action: Action
    commands: tuple[str, ...] = ()
    reason: str = ""


class Article(NamedTuple):
    """`item` is "" where there is none, and None where that is unknown."""

    id: Any
    lang: str
    site: str
    title: str
    item: str | None
    langlinks: Mapping[str, str]

    @property
    def name(self) -> str:
        return f"{self.lang}:{self.title}"


def edit_for(left: Article, right: Article, holders: Mapping[str, Sequence[Article]]) -> Edit:
    """`holders` are all the known articles of each item."""
    if left.item and left.item == right.item:
        return Edit(left.id, right.id, Action.SKIP, reason=f"both already belong to {left.item}")
    if conflict := _conflict(left, right, holders):
        return Edit(left.id, right.id, Action.CONFLICT, reason=conflict)
    if obstacle := _obstacle(left, right):
        return Edit(left.id, right.id, Action.SKIP, reason=obstacle)
    if left.item and right.item:
        return Edit(left.id, right.id, Action.MERGE, (commands.merge(left.item, right.item),))
    item = left.item or right.item
    sitelinks = tuple(
        commands.set_sitelink(item or commands.LAST, each.site, each.title) for each in (left, right) if not each.item
    )
    if item:
        return Edit(left.id, right.id, Action.SITELINK, sitelinks)
    return Edit(left.id, right.id, Action.CREATE, (commands.CREATE, *sitelinks))


def _conflict(left: Article, right: Article, holders: Mapping[str, Sequence[Article]]) -> str | None:
    """An item has one article a wiki. Setting another would silently replace it, and a merge would be refused."""
    for one, other in ((left, right), (right, left)):
        if rivals := [each for each in holders.get(one.item or "", ()) if each != one]:
            return f"{one.item}, the item of {one.name}, also has {rivals[0].name}"
        if (linked := one.langlinks.get(other.lang)) is not None and not _same_page(linked, other.title):
            return f"{one.name} already links to {other.lang}:{linked}"
    for lang in sorted(left.langlinks.keys() & right.langlinks.keys()):
        if not _same_page(first := left.langlinks[lang], second := right.langlinks[lang]):
            return f"one links to {lang}:{first} and the other to {lang}:{second}"
    return None


def _obstacle(left: Article, right: Article) -> str | None:
    for each in (left, right):
        if each.item is None:
            return f"it is unknown whether {each.name} has an item. Fetch its dump with {option('page_props')}"
    for each in (left, right):
        if not each.item and not commands.can_be_written(each.title):
            return f"QuickStatements could misread the title of {each.name}. Link it by hand"
    if not (left.item or right.item):
        links = {**left.langlinks, **right.langlinks}
        if third := sorted(links.keys() - {left.lang, right.lang}):
            return f"neither has an item, but {third[0]}:{links[third[0]]} may. Add them to that by hand"
    return None


def _same_page(first: str, second: str) -> bool:
    """Links written in wikitext may differ in underscores and in the first letter's case."""
    spelt = Site("").page_title
    return spelt(first) == spelt(second)
