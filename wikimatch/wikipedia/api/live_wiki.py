"""A wiki behind its API. Every answer goes through the cache."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from time import time
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from wikimatch.runtime.batches import batches
from wikimatch.runtime.progress import Progress
from wikimatch.stats.order import shuffled
from wikimatch.wikipedia.api.cache import Cache
from wikimatch.wikipedia.api.client import Client, Parameters, Reply, continued
from wikimatch.wikipedia.api.replies import merged_pages, page_record, titles_by_lang
from wikimatch.wikipedia.site import ARTICLE, CATEGORY, Site, edition, label_for
from wikimatch.wikipedia.wiki import Page, Revision

TITLES_PER_REQUEST = 50
ROWS_PER_REQUEST = 500
# Listing all the links between two wikis takes about 100 requests if the smaller has this many articles.
SMALL_WIKI_ARTICLES = 25_000
_LINKS_PER_ARTICLE = 2  # a listing also holds those of categories and templates
_VALID_TITLE = re.compile(r"[^|\x00-\x1f]{1,255}")


class Drawn(NamedTuple):
    """A random article, the target of its language link, and the bytes of its wikitext."""

    title: str
    link: str
    length: int


class LiveWiki:
    """`partners` are the run's other wikis, by language."""

    knows_items = True

    def __init__(
        self, lang: str, url: str, linked_langs: Sequence[str], client: Client, cache: Cache, progress: Progress
    ) -> None:
        self._lang, self._linked_langs, self._cache, self._progress = lang, linked_langs, cache, progress
        self._ask, self.requests_a_minute = partial(client.ask, url), client.rate
        # A password in the address stays out of the cache and the corpus.
        self._url = urlsplit(url)._replace(netloc=urlsplit(url).netloc.rpartition("@")[2]).geturl()
        self.partners: dict[str, LiveWiki] = {}
        self._fully_listed: set[str] = set()
        self._links_by_target: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def _info(self) -> Reply:
        wanted = "general|namespaces|namespacealiases|rightsinfo|statistics"
        return next(self._listing({"meta": "siteinfo", "siprop": wanted}))

    @cached_property
    def site(self) -> Site:
        general = self._info["general"]
        names = {
            namespace[key]: namespace["id"]
            for namespace in (*self._info["namespaces"].values(), *self._info.get("namespacealiases", ()))
            for key in ("name", "canonical", "alias")
            if key in namespace
        }
        return Site(
            self._lang,
            names,
            capitalizes=general.get("case") != "case-sensitive",
            article_url=urljoin(self._url, general["server"]) + general["articlepath"],
            licence=self._info.get("rightsinfo", {}).get("text") or None,
            database=general.get("wikiid"),
        )

    @property
    def n_articles(self) -> int:
        return self._info.get("statistics", {}).get("articles", 0)

    def listing_requests(self, lang: str) -> int:
        """About how many it takes to list all the links to `lang`. The smaller wiki limits their number."""
        is_small = self.n_articles <= SMALL_WIKI_ARTICLES
        n_articles = self.n_articles if is_small else min(self.n_articles, self.partners[lang].n_articles)
        return 1 + _LINKS_PER_ARTICLE * n_articles // ROWS_PER_REQUEST

    def will_list(self, lang: str, instead_of: float = 0) -> bool:
        """Whether listing all the links to `lang` is cheap, or cheaper than so many requests. The answer is kept."""
        cheap = 1 + _LINKS_PER_ARTICLE * SMALL_WIKI_ARTICLES // ROWS_PER_REQUEST
        if self.listing_requests(lang) <= max(cheap, instead_of):
            self._fully_listed.add(lang)
        return lang in self._fully_listed

    def _labelled(self, links: dict[str, str]) -> dict[str, str]:
        return {label_for(code, self.partners): title for code, title in links.items()}

    @property
    def fetched(self) -> str:
        """The time of the oldest answer about items and language links that the run has used, in ISO 8601."""
        return datetime.fromtimestamp(min(self._cache.oldest_perishable, time()), UTC).isoformat(timespec="seconds")

    def look_up(self, titles: Sequence[str]) -> dict[str, Page]:
        return self._pages(titles, briefly=False)

    def look_up_briefly(self, titles: Sequence[str]) -> dict[str, Page]:
        return self._pages(titles, briefly=True)

    def _pages(self, titles: Sequence[str], *, briefly: bool) -> dict[str, Page]:
        codes = ",".join(sorted(edition(lang).stored for lang in self._linked_langs))
        kind = f"{'brief page' if briefly else 'page'} with links to {codes}"
        valid = [title for title in titles if _VALID_TITLE.fullmatch(title)]
        records = self._by_title(kind, valid, partial(self._ask_for_pages, briefly=briefly), perishable=not briefly)
        return {
            title: Page(**each | {"langlinks": self._labelled(each["langlinks"])}) for title, each in records.items()
        }

    def revisions(self, titles: Sequence[str]) -> dict[str, Revision]:
        records = self._by_title("revision", titles, self._ask_for_revisions)
        return {title: Revision(*record) for title, record in records.items()}

    def language_links(self, titles: Sequence[str]) -> dict[str, dict[str, str]]:
        found = self._by_title("all language links", titles, self._ask_for_language_links, perishable=True)
        return {title: self._labelled(found.get(title, {})) for title in titles}

    def article_titles(self, *, sample: bool, seed: int) -> Iterable[str]:
        if sample and self.n_articles > SMALL_WIKI_ARTICLES:
            return (page["title"] for page in self._random_pages(seed, {}))
        titles: list[str] = []
        for query in self._listing({"list": "allpages", "apfilterredir": "nonredirects", "aplimit": "max"}):
            titles += (page["title"] for page in query.get("allpages", ()))
            self._progress(f"Listing the articles in {self._lang}", len(titles), None)
        return shuffled(titles, seed) if sample else titles

    def linked_titles(self, lang: str, *, sample: bool, seed: int) -> Iterable[str]:
        self._fully_listed.add(lang)
        return shuffled((title for title, _ in self.links_to(lang)), seed)

    def linking_to(self, target: Page, target_site: Site, *, known: Page | None = None) -> Iterator[str]:
        lang = target_site.lang
        if self.will_list(lang):
            if lang not in self._links_by_target:
                self._links_by_target[lang] = defaultdict(list)
                for title, link in self.links_to(lang):
                    if "#" not in link:
                        self._links_by_target[lang][target_site.page_title(link)].append(title)
            for name in target.names:
                yield from self._links_by_target[lang].get(name, ())
        # A large wiki costs a request a title, which a link back makes needless: Wikidata keeps those one to one.
        elif known is None or self.site.page_title(target.langlinks.get(self._lang, "")) not in known.names:
            for name in target.names:
                yield from (title for title, _ in self.links_to(lang, name))

    def category_members(self, name: str) -> tuple[list[str], list[str]]:
        parameters = {"list": "categorymembers", "cmtitle": f"Category:{name}", "cmnamespace": "0|14", "cmlimit": "max"}
        members = [member for query in self._listing(parameters) for member in query.get("categorymembers", ())]
        return (
            [member["title"] for member in members if member["ns"] == ARTICLE],
            [self.site.category_name(member["title"]) for member in members if member["ns"] == CATEGORY],
        )

    def links_to(self, lang: str, target: str | None = None) -> Iterator[tuple[str, str]]:
        """Each article's title, and the target of its link to `lang`."""
        parameters = {"list": "langbacklinks", "lbllang": edition(lang).stored, "lblprop": "lltitle", "lbllimit": "max"}
        n_listed = 0
        asked = parameters if target is None else {**parameters, "lbltitle": target}
        for query in self._listing(asked, perishable=True):
            rows = query.get("langbacklinks", ())
            yield from (
                (row["title"], row["lltitle"]) for row in rows if row["ns"] == ARTICLE and not row.get("redirect")
            )
            if target is None:
                self._progress(f"Listing the links from {self._lang} to {lang}", n_listed := n_listed + len(rows), None)

    def random_links_to(self, lang: str, seed: int) -> Iterator[Drawn]:
        details: Parameters = {"prop": "langlinks|info", "lllang": edition(lang).stored, "lllimit": "max"}
        for page in self._random_pages(seed, details):
            if page.get("langlinks"):
                yield Drawn(page["title"], page["langlinks"][0]["title"], page.get("length", 0))

    def _random_pages(self, seed: int, details: Parameters) -> Iterator[Reply]:
        """The wiki's own random order, which visits each article once. The cache makes it repeatable."""
        drawing: Parameters = {"generator": "random", "grnnamespace": ARTICLE, "grnlimit": "max", "requestid": seed}
        lengths: dict[str, int] = {}  # a reply that only continues the links has no lengths
        for query in self._listing({**drawing, **details}):
            pages = {page["title"]: page for page in query.get("pages", ())}
            lengths = {title: page.get("length", lengths.get(title, 0)) for title, page in pages.items()}
            yield from (pages[title] | {"length": lengths[title]} for title in shuffled(pages, seed))

    def _listing(self, parameters: Parameters, *, perishable: bool = False) -> Iterator[Reply]:
        def ask_or_recall(asked: Parameters) -> Reply:
            key = json.dumps(asked, sort_keys=True)
            if (reply := self._cache.get(self._url, "reply", [key], perishable=perishable).get(key)) is None:
                self._cache.put(self._url, "reply", {key: (reply := self._ask(asked))}, perishable=perishable)
            return reply

        return continued(ask_or_recall, parameters)

    def _by_title(
        self,
        kind: str,
        titles: Sequence[str],
        ask: Callable[[list[str]], Iterable[dict[str, Any]]],
        *,
        perishable: bool = False,
    ) -> dict[str, Any]:
        """Records for the titles that have one. Each reply is stored as it comes, and so is each absence."""
        found = self._cache.get(self._url, kind, titles, perishable=perishable)
        for batch in batches([title for title in dict.fromkeys(titles) if title not in found], TITLES_PER_REQUEST):
            for records in ask(batch):
                self._cache.put(self._url, kind, records, perishable=perishable)
                found.update(records)
            absent = {title: None for title in batch if title not in found}
            self._cache.put(self._url, kind, absent, perishable=perishable)
        return {title: found[title] for title in titles if found.get(title)}

    def _ask_for_pages(self, titles: list[str], *, briefly: bool) -> Iterator[dict[str, Any]]:
        common: Parameters = {"titles": "|".join(titles), "redirects": 1, "converttitles": 1, "lllimit": "max"}
        details = {"prop": "langlinks|pageprops", "ppprop": "disambiguation|wikibase_item"}
        if not briefly:  # Fifty popular pages have more redirects than one reply holds.
            details |= {"prop": "info|langlinks|pageprops|redirects", "rdprop": "title|fragment", "rdlimit": "max"}
        # One language a request: unfiltered, fifty popular pages have thousands of language links.
        first, *others = (edition(lang).stored for lang in self._linked_langs)
        questions = [{**common, **details, "lllang": first}]
        questions += [{**common, "prop": "langlinks", "lllang": lang} for lang in others]
        queries = [query for question in questions for query in continued(self._ask, question)]
        pages, steps = merged_pages(queries)
        yield {title: page_record(title, pages, steps) for title in titles}

    def _ask_for_language_links(self, titles: list[str]) -> Iterator[dict[str, Any]]:
        parameters = {"titles": "|".join(titles), "prop": "langlinks", "lllimit": "max"}
        pages, _ = merged_pages(continued(self._ask, parameters))
        yield {title: titles_by_lang(page) for title, page in pages.items()}

    def _ask_for_revisions(self, titles: list[str]) -> Iterator[dict[str, Any]]:
        parameters = {"titles": "|".join(titles), "prop": "revisions", "rvprop": "ids|content", "rvslots": "main"}
        for query in continued(self._ask, parameters):
            # A reply that hits the size cap leaves some pages' revisions for a later one.
            yield {
                page["title"]: (revision["revid"], revision["slots"]["main"]["content"])
                for page in query.get("pages", ())
                for revision in page.get("revisions", ())
                if "content" in revision["slots"]["main"]
            }
