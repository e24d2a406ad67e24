"""Two wikis too large to install, which answer in place of the API, so that a fetch's requests can be counted.

English has 7 million articles. Four in five of the partner's have a link, and one in fourteen has 500 words.
Every page comes with one to five kilobytes of template. That holds twenty links, whose targets follow Zipf's law.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

N_ENGLISH, CATEGORY_SIZE = 7_000_000, 2000
_ROWS, _PRIME = 500, 1_000_003_051
_LINKS_PER_PAGE = 20
_WORDS = {"en": [f"word{n}" for n in range(300)], "fa": [f"واژه{n}" for n in range(300)]}
Reply = dict[str, Any]


class SimulatedWiki:
    """Article n is called "Page n". In English, its partner is article n times `step`."""

    def __init__(self, lang: str, n_partner: int) -> None:
        self._lang, self._n_partner, self._step = lang, n_partner, N_ENGLISH // n_partner
        self._size = N_ENGLISH if lang == "en" else n_partner

    def _partner(self, number: int) -> int | None:
        own, rest = divmod(number, self._step) if self._lang == "en" else (number, 0)
        if rest or own % 5 == 0 or own >= self._n_partner:
            return None
        return own if self._lang == "en" else own * self._step

    def _shape(self, number: int) -> tuple[int, int]:
        """Its words, and the bytes of its template."""
        random = Random(number // self._step if self._lang == "en" else number)
        return int(random.lognormvariate(4.75, 1) * (3 if self._lang == "en" else 1)) + 1, random.randint(1000, 5000)

    def _links(self, number: int) -> str:
        random = Random(number)
        ranks = [int(self._size ** random.random()) for _ in range(_LINKS_PER_PAGE)]
        return "".join(f"[[Page {rank * _PRIME % self._size}]]" for rank in ranks)

    def _page(self, number: int, wanted: str) -> Reply:
        page: Reply = {"pageid": number + 1, "ns": 0, "title": f"Page {number}"}
        n_words, padding = self._shape(number)
        if "langlinks" in wanted and (partner := self._partner(number)) is not None:
            page["langlinks"] = [{"lang": "fa" if self._lang == "en" else "en", "title": f"Page {partner}"}]
            page["pageprops"] = {"wikibase_item": f"Q{number if self._lang == 'en' else partner}"}
        if "info" in wanted:
            page["length"] = padding + n_words * (len(_WORDS[self._lang][-1].encode()) + 1)
        if "revisions" in wanted:
            words = Random(number).choices(_WORDS[self._lang], k=n_words)
            text = "{{Box|" + self._links(number).ljust(padding, "x") + "}}" + " ".join(words)
            page["revisions"] = [{"revid": 1, "slots": {"main": {"content": text}}}]
        return page

    def answer(self, asked: Mapping[str, Any]) -> Reply:
        start, wanted = int(asked.get("from", 0)), asked.get("prop", "")
        rows = range(start, start + _ROWS)

        def listing(query: Reply, total: int) -> Reply:
            return {"query": query} | ({"continue": {"from": rows.stop}} if rows.stop < total else {})

        if "meta" in asked:
            general = {"server": "http://127.0.0.1", "articlepath": "/$1"}
            return {"query": {"general": general, "namespaces": {}, "statistics": {"articles": self._size}}}
        if "titles" in asked:
            return {"query": {"pages": [self._page(int(title[5:]), wanted) for title in asked["titles"].split("|")]}}
        if "generator" in asked:
            return listing({"pages": [self._page(at * _PRIME % self._size, wanted) for at in rows]}, self._size)
        if asked["list"] != "langbacklinks":
            pages = [self._page(at, "") for at in rows]
            return listing({asked["list"]: pages}, CATEGORY_SIZE if asked["list"] == "categorymembers" else self._size)
        if "lbltitle" in asked:  # it is asked only about articles with no link
            return {"query": {}}
        # Half of the rows are of categories and templates.
        numbers = [at // 2 * (self._step if self._lang == "en" else 1) for at in rows[::2]]
        links = [self._page(at, "") | {"lltitle": f"Page {self._partner(at)}"} for at in numbers if self._partner(at)]
        return listing({"langbacklinks": links}, 2 * self._n_partner)


@contextmanager
def counting_requests(n_partner: int) -> Iterator[tuple[dict[str, Any], list[Mapping[str, Any]]]]:
    """The options for a fetch from English and a partner of that size, and the list that its requests go into."""
    wikis, requests = {lang: SimulatedWiki(lang, n_partner) for lang in _WORDS}, list[Mapping[str, Any]]()

    def ask(_: object, url: str, parameters: Mapping[str, Any]) -> Reply:
        requests.append(parameters)
        return wikis[url.split("/")[3]].answer(parameters)

    with TemporaryDirectory() as scratch, patch("wikimatch.wikipedia.api.client.Client.ask", ask):
        yield (
            {"langs": "en,fa", "api_url": "http://127.0.0.1/{lang}/api.php", "cache": Path(scratch, "cache")},
            requests,
        )
