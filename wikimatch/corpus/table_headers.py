"""What a table's header says: which columns hold the ids, and which each language's texts."""

import re
from collections.abc import Callable, Iterable, Sequence

from wikimatch.corpus.language_names import CODE_SHAPE, language_code, names_a_language
from wikimatch.runtime.errors import InputError

# Of two names for one role, the earlier wins.
_ROLES = {
    "id": ("id", "identifier", "identifiant", "شناسه"),
    "lang": ("lang", "language", "langue", "زبان"),
    "text": ("text", "texte", "متن", "body", "content", "contenu"),
    "title": ("title", "titre", "عنوان", "headline"),
    "url": ("url", "link", "address"),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_ENDS_IN_ID = re.compile(r".+[ _.-]id|(doc|page|u|uu|gu|pm|q)id")
_OWN_ID = re.compile(r"(doc|document|page|article|text|pair)[ _.-]?id")
_OTHER_KEYS = ("key", "filename", "file", "file name", "file_name", "path", "doi", "isbn", "slug", "ref", "name")
_COUNTERS = ("no", "no.", "nr", "n°", "#", "number", "num", "index", "", "unnamed: 0")
_NO_LANGUAGE = re.compile(
    r"(author|category|comment|date|doi|file|index|key|name|note|num|qa|ok|ref|remark|row|status|tag|topic|type|year)s?"
    r"|unnamed.*"
)
_LABEL = re.compile(r"[^\W\d][\w()\-. ]{0,29}")


def has_text_column(names: Iterable[object]) -> bool:
    return any(_ROLE_OF.get(str(name).strip().lower()) == "text" for name in names)


def id_column(header: Sequence[str], identifies: Callable[[str], bool], name: str) -> str | None:
    """`id` and `doc_id` always are. One such as `story_id`, `filename` or `No` is, if it tells the rows apart."""
    if named := [each for each in _ROLES["id"] if each in header]:
        return named[0]
    endings = list(filter(_ENDS_IN_ID.fullmatch, header))
    if own := [each for each in endings if _OWN_ID.fullmatch(each)]:
        return own[0]
    if len(endings := list(filter(identifies, endings))) > 1:
        raise InputError(f"In {name}, the ids could be under {' or '.join(endings)}. Call the right column id.")
    others = (each for each in (*_OTHER_KEYS, *_COUNTERS) if each in header and (each or not header[0]))
    return next(iter(endings), None) or next(filter(identifies, others), None)


def columns_by_lang(header: Sequence[str], identifying: str | None = None) -> dict[str, dict[str, str]]:
    """For each language, the column in each role. The language is "" where the header does not name it."""
    shared = {_ROLE_OF[name]: name for name in reversed(_ROLE_OF) if name in header}
    if "text" in shared:
        return {"": shared}
    by_lang: dict[str, dict[str, str]] = {}
    for name in (each for each in header if each not in _ROLE_OF and each != identifying):
        words = re.findall(r"[^\s_.()]+", name)
        roles = [word for word in words if word in _ROLE_OF]
        if len(roles) == 1 and len(words) == 2:  # title_en, or Text (fr)
            by_lang.setdefault(words[1 - words.index(roles[0])], {})[_ROLE_OF[roles[0]]] = name
        elif _LABEL.fullmatch(name) and not _NO_LANGUAGE.fullmatch(name):
            by_lang.setdefault(name, {}).setdefault("text", name)
    langs = [lang for lang in by_lang if "text" in by_lang[lang]]
    if named := list(filter(names_a_language, langs)):
        # Beside a single language, another column is its partner only if it could be a code.
        langs = named if len(named) > 1 else [lang for lang in langs if lang in named or CODE_SHAPE.fullmatch(lang)]
    elif len(langs) == 1:
        return {"": shared | by_lang[langs[0]]}
    return {lang: shared | by_lang[lang] for lang in langs}


def plain_header_score(names: Sequence[str]) -> int:
    """How many of the names are roles or languages, if there are enough. A title above the header has fewer."""
    columns = columns_by_lang(names) if all(len(name) <= 60 for name in names) else {}
    n_roles = sum(_ROLE_OF.get(name) in ("id", "lang", "text") for name in names) if columns else 0
    n_langs = sum(bool(language_code(lang)) for lang in columns)
    return n_roles + n_langs if n_roles or n_langs > 1 else 0


def could_be_header(names: Sequence[str]) -> bool:
    filled = [name for name in names if name]
    if len(filled) == 1:
        return names_a_language(filled[0])
    return all(_LABEL.fullmatch(name) and len(name.split()) <= 2 for name in filled) and bool(columns_by_lang(names))
