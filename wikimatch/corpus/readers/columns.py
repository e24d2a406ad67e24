"""Which columns of a table hold the ids, and which each language's texts. Where that is unclear, the user is asked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wikimatch.corpus.language_tags import names_a_language
from wikimatch.corpus.readers.tables import Table
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.runtime.errors import InputError, option

# Of two names for one role, the earlier wins.
_ROLES = {
    "id": ("id", "identifier", "identifiant", "شناسه", "doc_id"),
    "lang": ("lang", "language", "langue", "زبان"),
    "text": ("text", "texte", "متن", "body", "content", "contenu"),
    "title": ("title", "titre", "عنوان", "headline"),
    "url": ("url", "link", "address"),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_SIDES = {"source", "target"}, {"src", "tgt"}, {"original", "translation"}
_ENDS_IN_ID = re.compile(r".+[ _.-]id|(doc|page|u|uu|gu|pm|q)id")
_OTHER_KEYS = ("key", "filename", "file", "file name", "file_name", "path", "doi", "isbn", "slug", "ref", "name")
_COUNTERS = ("no", "no.", "nr", "n°", "#", "number", "num", "index", "", "unnamed: 0", "__index_level_0__")


class NoSuchColumn(InputError):
    """`keyword` is the option that named it."""

    def __init__(self, message: str, keyword: str) -> None:
        super().__init__(message)
        self.keyword = keyword


class Columns(NamedTuple):
    """`by_lang` has the column in each role, for each language. That is "" where the header names none."""

    ids: str | None
    is_id_stated: bool
    by_lang: dict[str, dict[str, str]]

    def __str__(self) -> str:
        def listed(role: str) -> str:
            return " and ".join(dict.fromkeys(repr(own[role]) for own in self.by_lang.values() if role in own))

        kinds = {"text": "text", "title": "titles", "lang": "languages", "url": "addresses"}
        ids = "row numbers as ids" if self.ids is None else f"ids from {self.ids!r}"
        return ", ".join([*(f"{kind} from {listed(role)}" for role, kind in kinds.items() if listed(role)), ids])


def how_to_name(keyword: str) -> str:
    return option(f"reading_as({keyword}=...)", f"--{keyword.replace('_', '-')}")


def columns_of(table: Table, options: ReadingOptions) -> Columns:
    texts, stated = (_named(table, options, keyword) for keyword in ("text_column", "id_column"))
    asked = [name for name in table.header if name in options.langs and name not in stated]
    if not stated:
        is_language = {*texts, *asked}.__contains__
        stated = [name for name in _ROLES["id"] if name in table.header and not is_language(name)]
        if "id" in stated and not texts:
            _check_not_indonesian(table)
    ids = stated[0] if stated else _likely_ids(table, [*texts, *asked])
    by_lang = _by_lang([name for name in table.header if name != ids], texts, asked)
    if not by_lang:
        raise InputError(
            f"Which column of {table.name} holds the text? It has {', '.join(filter(None, table.header))}. "
            f"Name it with {how_to_name('text_column')}, or one for each language as A,B."
        )
    return Columns(ids, bool(stated), by_lang)


def header_score(names: Sequence[str], options: ReadingOptions) -> int:
    """How many of the names are roles or languages, if there are enough. Different roles together count for more."""
    given = {*_split(options.text_column), *_split(options.id_column), *options.langs}
    if any(len(name) > 60 for name in names if name not in given):
        return 0
    roles = {_ROLE_OF.get(name, name) for name in names if name in given or name in _ROLE_OF}
    langs = _by_lang(names, [], []).keys() - {""} - given
    n_langs = len(langs) * (len(langs) > 1 or len(names) == 1 or bool(roles))
    return len(roles) + n_langs + len(names) * bool(roles - set(options.langs) and len(roles) + n_langs > 1)


def names_text(name: object, options: ReadingOptions) -> bool:
    return str(name).strip().lower() in (*_ROLES["text"], *_split(options.text_column))


def _split(given: str | Sequence[str] | None) -> list[str]:
    names = [given, *given.split(",")] if isinstance(given, str) else given or ()
    return list(dict.fromkeys(str(name).strip().lower() for name in names))


def _named(table: Table, options: ReadingOptions, keyword: str) -> list[str]:
    """Those of the columns that an option names that this table has."""
    given = getattr(options, keyword)
    if given and not (found := [name for name in _split(given) if name in table.header]):
        names = ", ".join(filter(None, table.header))
        raise NoSuchColumn(
            f"{how_to_name(keyword)} names {given!r}, but {table.name} has the columns {names}.", keyword
        )
    return found if given else []


def _by_lang(header: Sequence[str], texts: Sequence[str], asked: Sequence[str]) -> dict[str, dict[str, str]]:
    shared = {_ROLE_OF[name]: name for name in reversed(_ROLE_OF) if name in header and name not in texts}
    if "text" in shared and not texts:
        return {"": shared}
    sides = next((names for names in _SIDES if names <= set(header)), ())
    by_lang: dict[str, dict[str, str]] = {}
    for name in header:
        words = re.findall(r"[^\s_.()]+", name)
        roles = [word for word in words if word in _ROLE_OF and word != "id"]
        if len(roles) == 1 and len(words) == 2:  # title_en, or Text (fr)
            lang, role = words[1 - words.index(roles[0])], _ROLE_OF[roles[0]]
        else:
            lang, role = name, "text"
        if name in texts or not (texts and role == "text"):
            by_lang.setdefault(lang, {}).setdefault("text" if name in texts else role, name)
    langs = [lang for lang, own in by_lang.items() if "text" in own]
    named = [lang for lang in langs if lang in asked or (names_a_language(lang) and (lang != "id" or lang in texts))]
    if len(texts) == 1 and not named:
        return {"": shared | by_lang[langs[0]]}
    if not texts:
        langs = named if len(named) > 1 else [lang for lang in langs if lang in named or lang in sides]
    return {lang: shared | by_lang[lang] for lang in langs}


def _check_not_indonesian(table: Table) -> None:
    """`id` is also a language's code. Beside other languages, cells about as long as theirs may be its texts."""
    if not (langs := _by_lang(table.header, [], []).keys() - {""}) or not langs <= set(table.header):
        return
    ids, length = table.column("id"), min(sum(map(len, table.column(lang))) for lang in langs)
    are_words = table.header[0] != "id" or any(" " in cell for cell in ids)
    if are_words and 2 * sum(map(len, ids)) > length > 0 and not all(re.search(r"\d", cell) for cell in ids if cell):
        raise InputError(
            f"In {table.name}, the column id could hold ids or Indonesian. "
            f"Name it with {how_to_name('id_column')}, or with {how_to_name('text_column')} as id,{min(langs)}."
        )


def _likely_ids(table: Table, texts: Sequence[str]) -> str | None:
    """A column such as `story_id`, `filename` or `No`, if it tells the rows apart."""
    header = [name for name in table.header if name not in texts]
    lang = next((name for name in _ROLES["lang"] if name in header), None)
    # A row with one cell may be a note under the table.
    rows = table._replace(rows=[row for row in table.rows if sum(map(bool, row.cells)) > 1])

    def identifies(name: str) -> bool:
        cells = rows.column(name)
        if name == "no":  # with words under it, that is Norwegian
            return all(re.fullmatch(r"\S*\d\S*", cell) for cell in cells)
        return all(cells) and len(set(zip(cells, rows.column(lang or name), strict=True))) == len(cells)

    if len(endings := [name for name in header if _ENDS_IN_ID.fullmatch(name) and identifies(name)]) > 1:
        raise InputError(
            f"In {table.name}, the ids could be under {' or '.join(endings)}. Name one with {how_to_name('id_column')}."
        )
    others = (name for name in (*_OTHER_KEYS, *_COUNTERS) if name in header and (name or not table.header[0]))
    return next(iter(endings), None) or next(filter(identifies, others), None)
