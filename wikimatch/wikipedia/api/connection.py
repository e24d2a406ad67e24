"""Opening the wikis of a run, with one client and one cache between them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from math import ceil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time
from urllib.parse import urlsplit

import requests
from platformdirs import user_cache_path

from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import warn
from wikimatch.runtime.progress import Progress
from wikimatch.wikipedia.api.cache import open_cache
from wikimatch.wikipedia.api.client import Client
from wikimatch.wikipedia.api.live_wiki import LiveWiki
from wikimatch.wikipedia.api.pacing import RATE_WITH_CONTACT, RATE_WITHOUT_CONTACT
from wikimatch.wikipedia.site import edition, is_wikimedia

WIKIPEDIA_API = "https://{lang}.wikipedia.org/w/api.php"
_LONG_FETCH = 150  # requests
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True, kw_only=True)
class ApiSettings:
    url: str
    contact: str | None
    cache: str | PathLike[str] | None
    refresh: bool
    timeout: float

    def __post_init__(self) -> None:
        if "{lang}" not in self.url or not _is_web_address(self.url.replace("{lang}", "en")):
            raise InputError(
                f"{option('api_url')} must be an http or https address with {{lang}} in it, like {WIKIPEDIA_API}"
            )
        if not 0 < self.timeout <= 3600:
            raise InputError(f"{option('timeout')} must be above 0 and at most 3,600 seconds, not {self.timeout}.")


@contextmanager
def live_wikis(
    langs: Sequence[str], settings: ApiSettings, *, chosen: Sequence[object], progress: Progress, expiring: bool = False
) -> Iterator[list[LiveWiki]]:
    """Open a wiki for each language. With `expiring`, cached language links are used only while they are recent.

    `chosen` says which articles are wanted, so that an interrupted refresh knows its own sequel.
    """
    job = sha256(ascii((langs, *chosen, settings.url)).encode()).hexdigest()
    urls = [settings.url.replace("{lang}", edition(lang).host) for lang in langs]
    with (
        _cache_path(settings.cache) as path,
        closing(Client(settings.contact, timeout=settings.timeout)) as client,
        open_cache(path, job=job, refresh=settings.refresh, expiring=expiring) as cache,
    ):
        if not client.has_contact and any(map(is_wikimedia, urls)):
            lacking = (
                "Wikimedia will not recognise that contact, and so"
                if settings.contact
                else "With no contact, Wikimedia"
            )
            warn(
                f"{lacking} allows {RATE_WITHOUT_CONTACT} requests a minute. For {RATE_WITH_CONTACT}, set "
                f"{option('contact')} or WIKIMATCH_CONTACT to your account as User:Name, a web page or an e-mail "
                "address. Wikimedia misses some addresses, such as me@163.com."
            )
        wikis = {
            lang: LiveWiki(lang, url, langs[1:] if lang == langs[0] else langs[:1], client, cache, progress)
            for lang, url in zip(langs, urls, strict=True)
        }
        for lang, wiki in wikis.items():
            wiki.partners = {other: each for other, each in wikis.items() if other != lang}
        try:
            yield list(wikis.values())
        finally:
            if cache.oldest_used is not None:
                age = _in_words(time() - cache.oldest_used)
                refresh = option("refresh=True", "--refresh")
                warn(f"Used cached pages up to {age} old, from {path}. {refresh} fetches them anew.")


@contextmanager
def _cache_path(given: str | PathLike[str] | None) -> Iterator[Path]:
    if given:
        yield Path(given)
        return
    folder = user_cache_path("wikimatch")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        yield folder / "fetch.sqlite"
        return
    warn(f"Cannot write to {folder}, so this fetch cannot be resumed. {option('cache')} names another place.")
    with TemporaryDirectory() as scratch:
        yield Path(scratch, "fetch.sqlite")


def announce(n_requests: float, wiki: LiveWiki, remedy: str, *, at_least: bool = False, job: str = "this") -> None:
    """Before a long fetch."""
    if n_requests >= _LONG_FETCH or n_requests > 2 * wiki.requests_a_minute:
        faster = f"give {option('contact')}, " * (wiki.requests_a_minute < RATE_WITH_CONTACT)
        rounded, minutes = float(f"{n_requests:.2g}"), max(ceil(n_requests / wiki.requests_a_minute), 2)
        warn(
            f"Unless it is cached, {job} takes {'at least' if at_least else 'about'} {rounded:,.0f} requests, or "
            f"{minutes:,} minutes at Wikimedia's pace. To shorten it, {faster}{remedy}."
        )


def _is_web_address(url: str) -> bool:
    try:
        requests.Request("GET", url).prepare()
        return urlsplit(url).scheme in ("http", "https")
    except ValueError:
        return False


def _in_words(seconds: float) -> str:
    unit = next((unit for unit, size in _SECONDS_IN.items() if seconds >= 2 * size), "second")
    return f"{max(round(seconds / _SECONDS_IN[unit]), 2):,} {unit}s"
