"""One wiki's conventions: how it spells titles, names its namespaces and gives addresses."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import quote, urlsplit

ARTICLE, FILE, CATEGORY = 0, 6, 14
_SISTER_PROJECTS = {"w", "wikt", "wiktionary", "s", "wikisource", "q", "wikiquote", "b", "n", "v", "d", "c", "commons"}
WIKIPEDIA_LICENCE = "CC BY-SA 4.0"

_NAMESPACES_EVERYWHERE = {"file": FILE, "image": FILE, "category": CATEGORY}
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_WIKIMEDIA_HOST = re.compile(
    r"(^|\.)(wik(ipedia|imedia|idata|ibooks|inews|iquote|isource|iversity|ivoyage|ifunctions|tionary)|mediawiki)\.org\.?$"
)


class Edition(NamedTuple):
    """A Wikipedia's codes: in its address, in the `langlinks` tables of the others, and as their API shows it."""

    host: str
    stored: str
    shown: str


# Wikimedia's wgInterlanguageLinkCodeMap. Every other edition has one code for all three.
_SEVERAL_CODES = [
    Edition("als", "als", "gsw"),
    Edition("bat-smg", "bat-smg", "sgs"),
    Edition("be-tarask", "be-x-old", "be-tarask"),
    Edition("fiu-vro", "fiu-vro", "vro"),
    Edition("no", "no", "nb"),
    Edition("roa-rup", "roa-rup", "rup"),
    Edition("zh-classical", "zh-classical", "lzh"),
    Edition("zh-min-nan", "zh-min-nan", "nan"),
    Edition("zh-yue", "zh-yue", "yue"),
]
# These capitalise i as İ. MediaWiki does so for Kazakh only in its Latin variants, which titles do not use.
_WITH_DOTTED_I = {"az", "kaa", "tr"}


@cache
def edition(code: str) -> Edition:
    """From any of its codes."""
    return next((each for each in _SEVERAL_CODES if code in each), Edition(code, code, code))


def label_for(code: str, langs: Iterable[str]) -> str:
    """The user's own code for that edition if it is one of their `langs`, and else that of its host."""
    return next((lang for lang in langs if edition(lang) == edition(code)), edition(code).host)


def is_wikimedia(url: str) -> bool:
    return bool(_WIKIMEDIA_HOST.search(urlsplit(url).hostname or ""))


def site_id(database: str) -> str:
    """Wikidata calls a wiki by its database's name. A bare language code stands for that Wikipedia."""
    return _wikipedia_id(database) if database in editions() else database


def _wikipedia_id(lang: str) -> str:
    return f"{edition(lang).stored.replace('-', '_')}wiki"


@cache
def editions() -> dict[str, dict[str, int]]:
    """For each language code, its names for the file and category namespaces."""
    return json.loads(files(__package__).joinpath("editions.json").read_text(encoding="utf-8"))


def is_other_wiki(prefix: str) -> bool:
    return (folded := prefix.strip().lower()) in _SISTER_PROJECTS or folded in editions()


def _spaced(title: str) -> str:
    if not title.isascii():
        title = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", title))
    return " ".join(title.replace("_", " ").split())


@dataclass(frozen=True)
class Site:
    lang: str
    namespaces: Mapping[str, int] = field(default_factory=dict)
    capitalizes: bool = True
    article_url: str | None = None  # with $1 for the title
    licence: str | None = None
    database: str | None = None

    @property
    def id(self) -> str:
        return site_id(self.database) if self.database else _wikipedia_id(self.lang)

    @cached_property
    def _namespace_numbers(self) -> dict[str, int]:
        names = {**_NAMESPACES_EVERYWHERE, **editions().get(edition(self.lang).host, {}), **self.namespaces}
        return {_spaced(name).casefold(): number for name, number in names.items() if name}

    def namespace_of(self, title: str) -> int:
        prefix, colon, _ = title.partition(":")
        return self._namespace_numbers.get(_spaced(prefix).casefold(), ARTICLE) if colon else ARTICLE

    def page_title(self, target: str) -> str:
        """The title of the page that a link leads to, without any #fragment."""
        title = _spaced(target.partition("#")[0]).removeprefix(":").lstrip()
        first = "İ" if title[:1] == "i" and self.lang in _WITH_DOTTED_I else title[:1].title()
        return first + title[1:] if self.capitalizes and len(first) == 1 else title

    def category_name(self, title: str) -> str:
        """A category's name, whether or not it came with its namespace."""
        title = self.page_title(title)
        return self.page_title(title.partition(":")[2]) if self.namespace_of(title) == CATEGORY else title

    def address(self, title: str) -> str | None:
        if self.article_url is None:
            return None
        return self.article_url.replace("$1", quote(title.replace(" ", "_"), safe="/:(),!*;@$"))
