"""The state of each translation of a site: what is missing, untranslated or out of date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

STATES = "missing", "untranslated", "partly translated", "out of date", "current"


class Passage(NamedTuple):
    """A sentence of a page, or a few, beside its translation."""

    kind: str
    source_text: str
    text: str
    old_source_text: str = ""
    source_sentences: tuple[int, ...] = ()
    sentences: tuple[int, ...] = ()


@dataclass(frozen=True)
class PageStatus:
    """The state of one page in one language."""

    page: Any
    title: str
    lang: str
    translation: Any
    state: str
    share: float
    passages: list[Passage]


@dataclass(frozen=True)
class Status(Sequence[PageStatus]):
    """The state of each page in each language, the worst first."""

    pages: list[PageStatus]
    source: str
    langs: list[str]
    tags: dict[str, str | None]
    has_since: bool = False

    @overload
    def __getitem__(self, index: int) -> PageStatus: ...
    @overload
    def __getitem__(self, index: slice) -> list[PageStatus]: ...
    def __getitem__(self, index: int | slice) -> PageStatus | list[PageStatus]:
        return self.pages[index]

    def __iter__(self) -> Iterator[PageStatus]:
        return iter(self.pages)

    def __len__(self) -> int:
        return len(self.pages)
