"""`--encoding` and `--sheet`, which hold for every file read within a block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from wikimatch.runtime.errors import InputError


class ReadingOptions(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None


_options: ContextVar[ReadingOptions] = ContextVar("reading_options")


def current_options() -> ReadingOptions:
    return _options.get(ReadingOptions())


@contextmanager
def reading_as(*, encoding: str | None = None, sheet: str | None = None) -> Iterator[None]:
    """Within this block, files that are not Unicode are in `encoding`, and workbooks are read from `sheet`."""
    try:
        b" ".decode(encoding or "ascii", "ignore")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Examples are utf-8, cp1252 and cp1256.") from None
    outer = current_options()
    token = _options.set(ReadingOptions(encoding or outer.encoding, sheet or outer.sheet))
    try:
        yield
    finally:
        _options.reset(token)
