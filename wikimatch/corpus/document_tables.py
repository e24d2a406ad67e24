"""Documents in a table: one a row, or with a column for each language."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Document, RowNumber, canonical_lang, cell_id
from wikimatch.corpus.tables import Row, column_rows, read_rows, under_header
from wikimatch.errors import InputError

_ROLES = {
    "id": ("id", "identifier", "identifiant", "key", "no", "nr", "n°", "#", "شناسه"),
    "lang": ("lang", "language", "langue", "زبان"),
    "text": ("text", "texte", "متن", "body", "content", "contenu"),
    "title": ("title", "titre", "عنوان", "headline"),
    "url": ("url", "link", "address"),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_NO_LANGUAGE = re.compile(
    r"(author|category|comment|date|doi|file|index|name|note|num|ref|remark|row|status|tag|topic|type|year)s?|unnamed.*"
)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{2,4})?")
_LABEL = re.compile(r"[^\W\d][\w()\-. ]{0,29}")
_WANTED = "a text column, or a column for each language"
_MANGLED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


def read_table(path: Path) -> Iterator[Document]:
    # A title above the table can pass for a header of odd labels, so those are taken only where nothing else is.
    rows = read_rows(path, _is_plain_header, _is_header)
    return _documents(rows, str(path))


def read_columns(columns: Mapping[Any, Sequence[Any]], index: Sequence[Any], name: str) -> Iterator[Document]:
    """Without an id column, the ids are the `index`."""
    return _documents(column_rows(columns), name, list(map(cell_id, index)))


def has_text_column(names: Iterable[object]) -> bool:
    return any(_ROLE_OF.get(str(name).strip().lower()) == "text" for name in names)


def id_column(header: Sequence[str]) -> str | None:
    """`id`, or else one such as `doc_id`."""
    named = [name for role_name in _ROLES["id"] for name in header if name == role_name]
    endings = [name for name in header if re.fullmatch(r".+[ _.-]id|(doc|page)id", name)]
    return named[0] if named else endings[0] if len(endings) == 1 else None


def _documents(rows: Sequence[Row], name: str, index: Sequence[str] | None = None) -> Iterator[Document]:
    header, body = under_header(rows, [_is_plain_header, _is_header], name, _WANTED)
    columns, identifying = _columns(header), id_column(header)
    first_seen: dict[tuple[str, str], int] = {}
    for number, (line, cells) in enumerate(body, start=1):
        row, place = dict(zip(header, cells, strict=True)), f"{name}, {'line' if index is None else 'row'} {line}"
        for lang, names in columns.items():
            values = {role: row[column] for role, column in names.items()}
            identifier = cell_id(row[identifying]) if identifying else index[line] if index else RowNumber(number)
            own_lang = lang or canonical_lang(values.get("lang", ""))
            if not values["text"] and (len(columns) > 1 or not identifier or ("lang" in values and not own_lang)):
                continue  # no document in this language, or a note under the table
            if not identifier or (not own_lang and "lang" in values):
                raise InputError(f"{place}: the {'language' if identifier else 'id'} is empty.")
            if (earlier := first_seen.setdefault((identifier, own_lang), line)) != line:
                hint = " A spreadsheet has rounded it: format ids as text." * bool(
                    _MANGLED_NUMBER.fullmatch(identifier)
                )
                raise InputError(f"{place}: the id {identifier!r:.80} repeats that of {earlier}.{hint}")
            yield Document(
                identifier, own_lang, values["text"], title=values.get("title") or None, url=values.get("url") or None
            )


def _columns(header: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each language, the column in each role. The language is "" where the header does not name it."""
    by_lang: dict[str, dict[str, str]] = {"": {}}
    bare = []
    for name in header:
        words = re.findall(r"[^\s_.()]+", name)
        roles = [word for word in words if word in _ROLE_OF]
        if name in _ROLE_OF:
            by_lang[""].setdefault(_ROLE_OF[name], name)
        elif len(roles) == 1 and len(words) == 2:  # title_en, or Text (fr)
            by_lang.setdefault(words[1 - words.index(roles[0])], {})[_ROLE_OF[roles[0]]] = name
        elif _LABEL.fullmatch(name) and not _NO_LANGUAGE.fullmatch(name) and name != id_column(header):
            bare.append(name)
    if "text" in (shared := by_lang.pop("")):
        return {"": shared}
    for name in bare:
        by_lang.setdefault(name, {}).setdefault("text", name)
    langs = [lang for lang in by_lang if "text" in by_lang[lang]]
    if codes := [lang for lang in langs if _LANGUAGE_CODE.fullmatch(lang)]:
        langs = codes
    elif len(langs) == 1:
        return {"": shared | by_lang[langs[0]]}
    return {lang: shared | by_lang[lang] for lang in langs}


def _is_plain_header(names: Sequence[str]) -> bool:
    columns = _columns(names) if all(len(name) <= 60 for name in names) else {}
    has_roles = any(_ROLE_OF.get(name) in ("id", "text") for name in names) and bool(columns)
    return has_roles or sum(bool(_LANGUAGE_CODE.fullmatch(lang)) for lang in columns) >= 2


def _is_header(names: Sequence[str]) -> bool:
    filled = [name for name in names if name]
    if len(filled) == 1:
        return bool(_LANGUAGE_CODE.fullmatch(filled[0]))
    return all(_LABEL.fullmatch(name) and len(name.split()) <= 2 for name in filled) and bool(_columns(names))
