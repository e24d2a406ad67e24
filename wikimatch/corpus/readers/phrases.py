"""A dictionary's table: a column for each language, with a word, phrase or title in each cell."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from wikimatch.corpus.documents import canonical_lang
from wikimatch.corpus.language_tags import names_a_language
from wikimatch.corpus.readers.tables import read_table
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError

_WANTED = "a column for each of two languages, such as en and fr"


def language_in_header(label: str) -> str:
    """Return a column's label without a remark in brackets, as in "Portuguese (Brazil)"."""
    return label.partition("(")[0].strip()


def read_phrases(source: Any, langs: Sequence[str] = ()) -> dict[str, list[str]]:
    """Return each column's cells by its label, from a path, a data frame or a dict of lists.

    The header is the row that names two languages. The labels in `langs` count as names of languages too.
    """
    if not (isinstance(source, str | PathLike | Mapping) or hasattr(source, "columns")):
        raise InputError(f"A dictionary is a path, a data frame or a dict of lists, not {type(source).__name__}.")

    def is_header(names: Sequence[str]) -> bool:
        return sum(name in langs or names_a_language(language_in_header(name)) for name in names) >= 2

    table = read_table(source, current_options(), is_header, _WANTED, "the dictionary")
    # A column of numbers holds no words, even if it is headed ID or No, which are also codes of languages.
    columns = {canonical_lang(label): table.column(label) for label in table.header}
    filled = {label: cells for label, cells in columns.items() if any(map(str.isalpha, "".join(cells)))}
    if not any(sum(any(map(str.isalnum, cell)) for cell in row) > 1 for row in zip(*filled.values(), strict=True)):
        raise InputError(f"As a dictionary, {table.name} needs words in {_WANTED}.")
    return filled
