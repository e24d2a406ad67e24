"""Which labels of columns, sheets and folders name a language."""

import re
from functools import cache

from babel import Locale

CODE_SHAPE = re.compile(r"[a-z]{2,3}([-_][a-z]{2,4})?")
_NAMED_IN = ("en", "fr", "fa", "de", "es")


def language_code(label: str) -> str | None:
    """The code of a language, given that code or its name, as in `pt-BR`, `French` or `anglais`."""
    label = label.strip().lower()
    if CODE_SHAPE.fullmatch(label) and re.split("[-_]", label)[0] in _codes().values():
        return label
    return _codes().get(label)


def base_language(label: str) -> str | None:
    """The same without its region or script: pt for pt-BR."""
    code = language_code(label)
    return code and re.split("[-_]", code)[0]


def language_of_file(stem: str) -> str | None:
    """pt-BR names a language, and en-fa a pair of them."""
    code, locale = language_code(stem), Locale("en")
    region = re.split("[-_]", code or "")[1:]
    return (
        code if all(each.upper() in locale.territories or each.title() in locale.scripts for each in region) else None
    )


def names_a_language(label: str) -> bool:
    """Any two letters do, since a list of languages is never whole."""
    return bool(language_code(label) or re.fullmatch("[a-zA-Z]{2}", label))


def same_language(first: str, second: str) -> bool:
    return first == second or (language_code(first) or first) == (language_code(second) or second)


@cache
def _codes() -> dict[str, str]:
    named = (entry for locale in _NAMED_IN for entry in Locale(locale).languages.items())
    return {name.lower(): code for code, name in named if "_" not in code} | {"farsi": "fa"}
