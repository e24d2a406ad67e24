"""What the user has said about how to read files. A public call looks it up once, and passes it on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import Notify, sending_messages_to


class ReadingOptions(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None
    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    lines: str | None = None  # "sentences" or "documents", if that is what each line of a text is
    langs: Sequence[str] = ()  # the languages that were asked for: a column or folder of such a name is that language
    is_site: bool = False  # a folder whose pages will be sorted by language, wherever they lie


_options: ContextVar[ReadingOptions] = ContextVar("reading_options")


def current_options(**changes: Any) -> ReadingOptions:
    """Those of the enclosing `reading_as`, with each of the `changes` that is set."""
    given = {name: value for name, value in changes.items() if value}
    try:
        b" ".decode(given.get("encoding", "ascii"), "ignore")
    except LookupError:
        raise InputError(f"Unknown encoding {given['encoding']!r}. Examples are utf-8, cp1252 and cp1256.") from None
    if given.get("lines", "sentences") not in ("sentences", "documents"):
        raise InputError(f"{option('lines')} takes sentences or documents, not {given['lines']!r}.")
    return _options.get(ReadingOptions())._replace(**given)


@contextmanager
def reading_as(
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    lines: str | None = None,
    notify: Notify | None = None,
) -> Iterator[None]:
    """How to read the files and data frames within this block.

    Parameters
    ----------
    encoding : str, optional
        For files that are not Unicode.
    sheet : str, optional
        For workbooks that have several.
    text_column, id_column : str, optional
        A column's name, or several with commas between them.
    lines : "sentences" or "documents", optional
        Each line of any text is one sentence, or each line of a text file is a document.
    notify : callable, optional
        Is told which columns were read, and which files could not be.
    """
    changes = {"encoding": encoding, "sheet": sheet, "text_column": text_column, "id_column": id_column}
    token = _options.set(current_options(**changes, lines=lines))
    try:
        with sending_messages_to(notify):
            yield
    finally:
        _options.reset(token)
