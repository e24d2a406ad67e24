"""The options of a fetch of unlinked articles, checked before anything is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from wikimatch.runtime.errors import InputError, option
from wikimatch.wikipedia.options import CommonOptions, File


@dataclass(frozen=True, kw_only=True)
class UnlinkedOptions(CommonOptions):
    """The options of `wikimatch fetch --unlinked`: see docs/guides/fetching.md. The dicts are by language."""

    all_articles: bool = False
    category: Mapping[str, str] = field(default_factory=dict)
    titles: Mapping[str, File | Iterable[str]] = field(default_factory=dict)
    dumps: Mapping[str, File | Sequence[File]] = field(default_factory=dict)
    langlinks: Mapping[str, File] = field(default_factory=dict)
    page_props: Mapping[str, File] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, given in self._by_lang.items():
            if not isinstance(given, Mapping):
                raise InputError(f"For unlinked articles, {name} takes a dict by language, not {given!r:.60}.")
        self._check_common(self.category.values())
        fetch, langs = option("fetch_unlinked", "--unlinked"), ",".join(self.languages)
        if len(self.languages) != 2:
            raise InputError(f"{fetch} takes two languages, not {langs}.")
        for name, given in self._by_lang.items():
            if strays := [lang for lang in given if lang not in self.languages]:
                raise InputError(
                    f"{name} names {strays[0]!r}, but the languages are {langs}. Set them with {option('langs')}."
                )
        if self.depth is not None and not self.category:
            raise InputError(f"With {fetch}, {option('depth')} goes with {option('category')}.")
        if self.api_url and len(self.dumps) == 2:
            raise InputError(f"With a dump for each language, {option('api_url')} has no use.")
        for lang in self.languages:
            self._check_side(lang)

    def _check_side(self, lang: str) -> None:
        def entry(keyword: str, flag: str, value: str = "FILE") -> str:
            return option(f"{keyword}[{lang!r}]", f"{flag} {lang}={value}")

        dump = entry("dumps", "--dump")
        if lang in self.category and lang in self.titles:
            raise InputError(
                f"Choose the articles in {lang} in one way only: {option('category')} or {option('titles')}."
            )
        if (lang in self.dumps) != (lang in self.langlinks):
            raise InputError(f"{dump} and {entry('langlinks', '--langlinks')} go together: each dump needs its own.")
        if lang in self.page_props and lang not in self.dumps:
            raise InputError(f"{entry('page_props', '--page-props')} goes with {dump}.")
        if not (self.all_articles or lang in {*self.category, *self.titles, *self.dumps}):
            raise InputError(
                f"Choose the articles in {lang} with {entry('category', '--category', 'NAME')}, "
                f"{entry('titles', '--titles')}, {dump} or {option('all_articles=True', '--all')}."
            )

    @property
    def _by_lang(self) -> dict[str, Mapping[str, object]]:
        return {
            option("dumps", "--dump"): self.dumps,
            option("category"): self.category,
            option("titles"): self.titles,
            option("langlinks"): self.langlinks,
            option("page_props"): self.page_props,
        }

    @property
    def _implied_langs(self) -> list[str]:
        named = list(dict.fromkeys([*self.dumps, *self.category, *self.titles]))
        return named if len(named) > 1 else []

    @property
    def input_files(self) -> list[object]:
        tables = (self.titles, self.langlinks, self.page_props)
        return [self.cache, *self.dump_inputs, *(file for files in tables for file in files.values())]
