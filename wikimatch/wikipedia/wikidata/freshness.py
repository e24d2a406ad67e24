"""Asking the wikis again about articles that were fetched too long ago to base an edit on.

A sitelink command replaces whatever sitelink the item has, including one that somebody added after the fetch.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time
from typing import Any
from urllib.parse import urlsplit

from wikimatch.corpus.documents import Document
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import inform
from wikimatch.runtime.progress import silent
from wikimatch.wikipedia.api.cache import LIFE_OF_LANGUAGE_LINKS
from wikimatch.wikipedia.api.connection import live_wikis
from wikimatch.wikipedia.api.errors import FetchError
from wikimatch.wikipedia.api.live_wiki import LiveWiki
from wikimatch.wikipedia.api.pacing import CARRY_ON
from wikimatch.wikipedia.options import CommonOptions
from wikimatch.wikipedia.pairing import kind_fault
from wikimatch.wikipedia.site import edition
from wikimatch.wikipedia.wikidata.edits import Article

# A date this many seconds ahead is put down to the clocks of two machines.
_MAX_CLOCK_ERROR = 300


def needs_checking(documents: Sequence[Document]) -> bool:
    """Return whether any of the articles was fetched too long ago, or at an unknown time, as from a dump."""
    # Articles with neither a date nor an address were put together by the caller, and name no wiki to ask.
    fetched = [document for document in documents if document.fetched or document.url]
    if len(fetched) < len(documents):
        inform("Some articles do not say when or where they were fetched. Check that they are still unlinked.")
    return not all(_is_recent(document.fetched) for document in fetched)


def check_are_on_wikipedia(documents: Sequence[Document]) -> None:
    """Refuse articles of other wikis, about which Wikipedia's API would give wrong answers."""
    for document in documents:
        if _host_of(document.url) != f"{edition(document.lang).host}.wikipedia.org":
            raise InputError(
                f"{document.id!r:.80} was fetched over an hour ago or from a dump, so an edit could overwrite a newer "
                f"sitelink. Give its wiki's {option('api_url')} to check the pairs again, or repeat the fetch."
            )


def current_articles(
    sides: Sequence[Sequence[Article]], *, api_url: str | None, contact: str | None
) -> list[Mapping[Any, Article]]:
    """Return each side's articles as they are now, by id, without those that were linked, moved or deleted."""
    langs = [side[0].lang for side in sides]
    inform(f"Checking {len(sides[0]):,} of the pairs on the wikis, since they were not fetched within the last hour.")
    # The cache is a new one, so that every answer comes from the wikis.
    with TemporaryDirectory() as scratch:
        options = CommonOptions(api_url=api_url, contact=contact, cache=Path(scratch, "cache"))
        try:
            with live_wikis(langs, options.api_settings, chosen=(), progress=silent) as wikis:
                return [_still_unlinked(sides[side], wikis[side], langs[1 - side]) for side in (0, 1)]
        except FetchError as error:
            cause = str(error).partition(CARRY_ON)[0].strip()  # The advice after it is for a fetch.
            raise InputError(f"The pairs could not be checked again, so no edits were written. {cause}") from error


def _still_unlinked(articles: Sequence[Article], wiki: LiveWiki, other_lang: str) -> dict[Any, Article]:
    if wiki.site.id != articles[0].site:
        raise InputError(f"{option('api_url')} leads to {wiki.site.id}, but the articles are from {articles[0].site}.")
    titles = [article.title for article in articles]
    pages = wiki.look_up_briefly(titles)
    language_links = wiki.language_links(titles)
    current = {}
    for article in articles:
        page = pages.get(article.title)
        is_in_place = page is not None and page.title == article.title and not kind_fault(page)
        if page and is_in_place and other_lang not in language_links[article.title]:
            current[article.id] = article._replace(item=page.wikidata or "", langlinks=language_links[article.title])
    return current


def _is_recent(fetched: str | None) -> bool:
    try:
        age = time() - datetime.fromisoformat(fetched or "").timestamp()
    except (ValueError, OverflowError):
        return False
    return -_MAX_CLOCK_ERROR <= age <= LIFE_OF_LANGUAGE_LINKS


def _host_of(url: str | None) -> str | None:
    try:
        return urlsplit(url or "").hostname
    except ValueError:
        return None
