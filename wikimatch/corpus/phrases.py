"""A dictionary's table: a column for each language, with a word, phrase or title in each cell."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import canonical_lang
from wikimatch.corpus.language_names import language_code
from wikimatch.corpus.tables import column_rows, frame_columns, read_rows, under_header
from wikimatch.runtime.errors import InputError

_WANTED = "a column for each of two languages, such as en and fr"


def read_phrases(source: Any) -> dict[str, list[str]]:
    """By the label of each column, from a path, a data frame or a dict of lists."""
    if isinstance(source, str | PathLike):
        name, rows = f"The dictionary {source}", read_rows(Path(source), _names_languages)
    elif isinstance(source, Mapping) or hasattr(source, "columns"):
        name, rows = "The dictionary", column_rows(source if isinstance(source, Mapping) else frame_columns(source))
    else:
        raise InputError(f"A dictionary is a path, a data frame or a dict of lists, not {type(source).__name__}.")
    header, body = under_header(rows, [_names_languages, _has_two_labels], name, _WANTED)
    columns = list(zip(*(row.cells for row in body), strict=True))
    filled = {canonical_lang(label): list(own) for label, own in zip(header, columns, strict=False) if any(own)}
    if len(filled) < 2:
        raise InputError(f"{name} needs words in {_WANTED}.")
    return filled


def _names_languages(names: Sequence[str]) -> bool:
    return sum(bool(language_code(name)) for name in names) >= 2


def _has_two_labels(names: Sequence[str]) -> bool:
    return sum(map(bool, names)) >= 2
