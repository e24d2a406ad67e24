"""The options of a fetch, checked before anything is read."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from wikimatch.runtime.errors import InputError, check_whole_number, option
from wikimatch.wikipedia.api.connection import WIKIPEDIA_API, ApiSettings
from wikimatch.wikipedia.dumps.parts import parts_of
from wikimatch.wikipedia.site import edition, label_for

File = str | PathLike[str]

DEFAULT_SEED_PAGE = "Algebraic geometry"
_DEFAULT_LANGS = ("en", "fr")
_NEIGHBOURHOOD_LIMIT = 2500
_NEIGHBOURHOOD_DEPTH = 2
_UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")
_LANGUAGE_CODE = re.compile(r"[a-z][a-z0-9-]{0,30}")


@dataclass(frozen=True, kw_only=True)
class CommonOptions:
    """Those that mean the same for pairs and for unlinked articles."""

    langs: str | Sequence[str] | None = None
    depth: int | None = None
    limit: int | None = None
    min_words: int = 1
    min_distinct: int = 1
    seed: int = 0
    contact: str | None = None
    api_url: str | None = None
    cache: File | None = None
    refresh: bool = False
    timeout: float = 30
    dumps: Mapping[str, File | Sequence[File]] | None = None

    def _check_common(self, texts: Iterable[str | None]) -> None:
        for name in ("depth", "limit", "min_words", "min_distinct", "seed"):
            if (value := getattr(self, name)) is not None:
                check_whole_number(value, option(name), minimum=0)
        if any(_UNDECODED_BYTE.search(text or "") for text in (*texts, self.contact)):
            raise InputError("An option holds bytes that are not text in this terminal's encoding.")
        langs = self.languages
        for name in ("dumps", "category", "titles", "langlinks", "page_props"):  # no=FILE serves a run in nb
            if isinstance(given := getattr(self, name, None), Mapping):
                object.__setattr__(self, name, {label_for(lang, [*langs, lang]): each for lang, each in given.items()})
        if len(set(map(edition, langs))) < max(len(langs), 2) or not all(map(_LANGUAGE_CODE.fullmatch, langs)):
            raise InputError(
                f"Name two or more different language codes in {option('langs')}, like en,fr, not {','.join(langs)!r}."
            )

    @property
    def languages(self) -> list[str]:
        given = self.langs.split(",") if isinstance(self.langs, str) else self.langs or self._implied_langs
        return [lang.strip().lower() for lang in given or _DEFAULT_LANGS]

    @property
    def _implied_langs(self) -> list[str]:
        return list(self.dumps or ())

    @cached_property
    def dump_files(self) -> dict[str, list[Path]]:
        return {lang: parts_of(given, lang) for lang, given in (self.dumps or {}).items()}

    @property
    def dump_inputs(self) -> list[Path]:
        return [path for parts in self.dump_files.values() for path in parts]

    @property
    def api_settings(self) -> ApiSettings:
        return ApiSettings(
            url=self.api_url or WIKIPEDIA_API,
            contact=self.contact or os.environ.get("WIKIMATCH_CONTACT"),
            cache=self.cache or os.environ.get("WIKIMATCH_CACHE"),
            refresh=self.refresh,
            timeout=self.timeout,
        )


@dataclass(frozen=True, kw_only=True)
class FetchOptions(CommonOptions):
    """The options of `wikimatch fetch`, which docs/guides/fetching.md describes."""

    seed_page: str | None = None
    all_pairs: bool = False
    category: str | None = None
    titles: File | Iterable[str] | None = None
    langlinks: File | None = None

    def __post_init__(self) -> None:
        if (
            sum(choice is not None for choice in (self.seed_page, self.all_pairs or None, self.category, self.titles))
            > 1
        ):
            raise InputError(
                f"Choose articles in one way only: {option('seed_page')}, {option('all_pairs', '--all')}, "
                f"{option('category')} or {option('titles')}."
            )
        if self.depth is not None and (self.all_pairs or self.titles is not None):
            raise InputError(f"{option('depth')} goes with {option('seed_page')} or {option('category')}.")
        if bool(self.dumps) != (self.langlinks is not None):
            raise InputError(
                f"{option('dumps', '--dump')} and {option('langlinks')} go together: "
                "a dump a language, and the first one's langlinks."
            )
        self._check_common([self.seed_page, self.category])
        if self.dumps and self.api_url:
            raise InputError(f"Give either {option('dumps', '--dump')} or {option('api_url')}, not both.")
        if self.dumps and set(self.dumps) != set(self.languages):
            raise InputError(
                f"The languages are {','.join(self.languages)}, but the dumps are of {','.join(self.dumps)}."
            )

    @property
    def takes_neighbourhood(self) -> bool:
        """That is the default, except that dumps are read whole."""
        if self.all_pairs or self.category is not None or self.titles is not None:
            return False
        return not self.dumps or self.seed_page is not None or self.depth is not None

    @property
    def pair_limit(self) -> int | None:
        return _NEIGHBOURHOOD_LIMIT if self.limit is None and self.takes_neighbourhood else self.limit or None

    @property
    def steps(self) -> int:
        return _NEIGHBOURHOOD_DEPTH if self.depth is None and self.takes_neighbourhood else self.depth or 0

    @property
    def input_files(self) -> list[object]:
        return [self.titles, self.langlinks, self.cache, *self.dump_inputs]
