"""`quickstatements`: from two files of unlinked articles and a person's decisions to a batch of edits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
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
from wikimatch.wikipedia.wikidata.freshness import check_are_on_wikipedia, current_articles, needs_checking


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


def quickstatements(
    left: Any, right: Any, pairs: Any, *, api_url: str | None = None, contact: str | None = None
) -> Batch:
    """Return the edits that would link the accepted `pairs` of two collections from `fetch_unlinked`. It makes none.

    Unless the articles were fetched within the last hour, it first asks their wikis about them again. `api_url` and
    `contact` are as for `fetch_unlinked`.
    """
    sides = as_collections((left, right), ("left", "right"), (None, None))
    articles = [_articles(side) for side in sides]
    if shared := {each.site for each in articles[0].values()} & {each.site for each in articles[1].values()}:
        raise InputError(f"{sides[0].name} and {sides[1].name} are both from {min(shared)}. Links join two wikis.")
    # A fresh fetch leaves out the articles that have been linked since the review.
    prefixes = [id_prefix(side.lang or "") for side in sides]
    decisions = as_decisions(pairs, sides[0].by_id, sides[1].by_id, absent_prefixes=prefixes, reviewed=True)
    accepted = list(decisions.accepted)
    edits = _edits(accepted, articles)

    to_edit = [[edit.left for edit in edits if edit.commands], [edit.right for edit in edits if edit.commands]]
    by_id = [side.by_id for side in sides]
    documents = [by_id[side][identifier] for side in (0, 1) for identifier in to_edit[side]]
    if not needs_checking(documents):
        return Batch(edits)
    if api_url is None:
        check_are_on_wikipedia(documents)
    outdated = [[articles[side].pop(identifier) for identifier in to_edit[side]] for side in (0, 1)]
    current = current_articles(outdated, api_url=api_url, contact=contact)
    new_edits = _edits(accepted, [{**articles[side], **current[side]} for side in (0, 1)])
    # A pair that was left out has not been checked, so it stays out.
    return Batch([new if old.commands else old for old, new in zip(edits, new_edits, strict=True)])


def _edits(accepted: Sequence[tuple[Any, Any]], articles: Sequence[Mapping[Any, Article]]) -> list[Edit]:
    holders = defaultdict(list)
    for article in (article for side in articles for article in side.values() if article.item):
        holders[str(article.item)].append(article)
    edits = []
    for first, second in accepted:
        if gone := [each for each, side in zip((first, second), articles, strict=True) if each not in side]:
            reason = f"{gone[0]} is not among the unlinked articles. It may have been linked, moved or deleted"
            edits.append(Edit(first, second, Action.SKIP, reason=reason))
        else:
            edits.append(edit_for(articles[0][first], articles[1][second], holders))
    return edits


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
