"""Labels that name a language: BCP 47 tags such as pt-BR or zh-Hant, and names such as French or anglais."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from babel import Locale
from langcodes import Language
from langcodes.tag_parser import LanguageTagError

_NAMED_IN = ("en", "fr", "fa", "de", "es")
# Programs write Bokmål and Filipino under either code. Wikipedia and the identifier use these.
_USUAL_CODES = {"nb": "no", "fil": "tl"}
# These happen to be codes of languages, but as labels they mean the source and the target.
_SIDE_NAMES = {"src", "tgt"}
_POSIX_SCRIPTS = {"@latin": "-latn", "@cyrillic": "-cyrl"}
_SHORT_TAG = re.compile(r"[a-z]{2,3}([-_][a-z]{2,4})?", re.IGNORECASE)


def language_tag(label: str) -> str | None:
    """Return the label as BCP 47 spells it, or None if it names no language.

    Both `pt_br` and `PT-BR` give pt-BR, and `French` gives fr. Nothing is added or dropped.
    """
    language = _parsed(label)
    return language.to_tag() if language else None


def base_language(label: str) -> str | None:
    """Return the code of the label's language, without its script or region: pt for pt-BR, and fr for fra."""
    language = _parsed(label)
    if language is None:
        return None
    code = Language.get(language.to_tag()).prefer_macrolanguage().language
    return _USUAL_CODES.get(code or "", code)


def looks_like_language(label: str) -> bool:
    """Return whether a folder or column of this name can be taken for a language without the user saying so.

    Nearly any three letters are the code of some language, so only the widely used ones count.
    """
    label = label.strip().lower()
    language = _parsed(label)
    code = _codes_by_name().get(label) or re.split("[-_@]", label)[0]
    if language is None or code not in _codes_by_name().values():
        return False
    return language.is_valid() or bool(_SHORT_TAG.fullmatch(label))


def is_registered_tag(label: str) -> bool:
    """Return whether the label looks like a language and all its parts exist: pt-BR does, and en-fa does not."""
    language = _parsed(label)
    return language is not None and looks_like_language(label) and language.is_valid()


def names_a_language(label: str) -> bool:
    """Return whether a column or sheet is named after a language. Any two letters are, since no list is complete."""
    return looks_like_language(label) or bool(re.fullmatch("[a-zA-Z]{2}", label))


def same_language(first: str, second: str) -> bool:
    """Return whether two labels differ only in spelling, as fr and French do. Two variants are not the same."""
    return first == second or (language_tag(first) or first) == (language_tag(second) or second)


def closest_labels(wanted: str, labels: Iterable[str]) -> list[str]:
    """Return the labels that best stand for the wanted language. Several different ones mean that it is ambiguous.

    The same tag comes first. Failing that, a label of the same base language will do if its script and region do not
    contradict the wanted ones, so en-US serves for en and zh-TW for zh-Hant, but pt-PT never serves for pt-BR.
    """
    labels = sorted(set(labels))
    exact = [label for label in labels if same_language(label, wanted)]
    if exact:
        return exact
    return [label for label in labels if _can_serve(label, wanted)]


def narrowed(label: str, declared: str | None) -> str:
    """Return a page's declared tag in the place of a bare label that it narrows, as pt-PT does pt."""
    tag = language_tag(declared or "")
    is_bare = "-" not in (language_tag(label) or "-")
    return tag.lower() if tag and is_bare and base_language(tag) == base_language(label) else label


def english_name(code: str) -> str:
    """Return the English name of a base language, or its code if it has none."""
    return Locale("en").languages.get(code, code)


def likely_script(label: str) -> str | None:
    """Return the script that the label states or implies, such as Hant for zh-TW."""
    language = _parsed(label)
    return language.maximize().script if language else None


def _can_serve(label: str, wanted: str) -> bool:
    offered, asked = _parsed(label), _parsed(wanted)
    if offered is None or asked is None or base_language(label) != base_language(wanted):
        return False
    if (asked.script or asked.territory) and likely_script(label) != likely_script(wanted):
        return False
    return not (asked.territory and offered.territory and asked.territory != offered.territory)


@lru_cache(maxsize=10_000)
def _parsed(label: str) -> Language | None:
    label = label.strip().lower()
    if label in _SIDE_NAMES:
        return None
    for modifier, script in _POSIX_SCRIPTS.items():
        label = label.replace(modifier, script)
    # The English names are tried first, since those in the other languages are slow to load and seldom needed.
    is_code = len(label) <= 3 and (label in Locale("en").languages or label in _codes_by_name().values())
    try:
        language = Language.get(label if is_code else _codes_by_name().get(label, label), normalize=False)
    except LanguageTagError:
        return None
    # BCP 47 has no three-letter code where there is one of two letters, so fra becomes fr.
    for spelling in (language, Language.get(language.to_tag())):
        if spelling.language and Language.make(spelling.language).is_valid():
            return spelling
    return None


@cache
def _codes_by_name() -> dict[str, str]:
    codes = {"farsi": "fa"}
    for locale in _NAMED_IN:
        for code, name in Locale(locale).languages.items():
            if "_" not in code:
                codes[name.lower()] = code
    return codes
