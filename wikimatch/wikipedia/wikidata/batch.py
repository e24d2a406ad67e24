"""`quickstatements`: from two files of unlinked articles and a person's decisions to a batch of edits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.collections import Collection, as_collections
from wikimatch.corpus.decisions import as_decisions
from wikimatch.io.files import check_writable, written_whole
from wikimatch.runtime.errors import InputError, option
from wikimatch.wikipedia.spool import id_prefix
from wikimatch.wikipedia.wikidata.commands import ITEM, SITE
from wikimatch.wikipedia.wikidata.edits import Action, Article, Edit, edit_for


@dataclass(frozen=True)
class Batch:
    """An edit for each accepted pair. `text` is what QuickStatements takes."""

    results: list[Edit]

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.results)

    @property
    def text(self) -> str:
        return "".join(f"{command}\n" for edit in self for command in edit.commands)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the commands, whole or not at all, over any file of that name."""
        check_writable(Path(path), force=True)
        with written_whole(Path(path)) as partial:
            partial.write_bytes(self.text.encode())


def quickstatements(left: Any, right: Any, pairs: Any) -> Batch:
    """The edits that would link the accepted `pairs` of two collections from `fetch_unlinked`. It makes none."""
    sides = as_collections((left, right), ("left", "right"), (None, None))
    articles = [_articles(side) for side in sides]
    if shared := {each.site for each in articles[0].values()} & {each.site for each in articles[1].values()}:
        raise InputError(f"{sides[0].name} and {sides[1].name} are both from {min(shared)}. Links join two wikis.")
    holders = defaultdict(list)
    for article in (each for side in articles for each in side.values() if each.item):
        holders[str(article.item)].append(article)
    # A fresh fetch leaves out the articles that have been linked since the review.
    prefixes = [id_prefix(side.lang or "") for side in sides]
    decisions = as_decisions(pairs, sides[0].by_id, sides[1].by_id, absent_prefixes=prefixes, reviewed=True)
    edits = []
    for first, second in decisions.accepted:
        if gone := [each for each, side in zip((first, second), articles, strict=True) if each not in side]:
            reason = f"{gone[0]} is not among the unlinked articles. It may have been linked, moved or deleted"
            edits.append(Edit(first, second, Action.SKIP, reason=reason))
        else:
            edits.append(edit_for(articles[0][first], articles[1][second], holders))
    return Batch(edits)


def _articles(side: Collection) -> dict[Any, Article]:
    if not side.ids:
        raise InputError(f"{side.name} holds no documents.")
    articles = {}
    for identifier, each in zip(side.ids, side.documents, strict=True):
        place = f"In {side.name}, {identifier!r:.80}"
        if not (side.lang and each.title and each.site and each.langlinks is not None):
            fetch = option("fetch_unlinked", "`fetch --unlinked`")
            raise InputError(f"{place} lacks its lang, title, site or langlinks. Use the files of {fetch}.")
        if not SITE.fullmatch(each.site):
            raise InputError(f"{place} has the site {each.site!r:.40}, and QuickStatements takes one like enwiki.")
        if each.wikidata and not ITEM.fullmatch(each.wikidata):
            raise InputError(f"{place} has the item {each.wikidata!r:.40}, and Wikidata's are like Q42.")
        articles[identifier] = Article(identifier, side.lang, each.site, each.title, each.wikidata, each.langlinks)
    return articles
