"""The words that common templates print. Any other template, such as an infobox, prints none."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import count, takewhile

# A template's arguments by name, with "1", "2", … for those given by position, and its own name as "0".
Arguments = Mapping[str, str]
Printer = Callable[[Arguments], str]

_RANGE_WORDS = {"-", "–", "to", "to(-)", "and", "and(-)", "or", "by", "x", "×", "+/-"}


def _positional(arguments: Arguments) -> list[str]:
    return [arguments[key] for key in takewhile(arguments.__contains__, map(str, count(1)))]


def _first_of(*keys: str) -> Printer:
    return lambda arguments: next((arguments[key] for key in keys if arguments.get(key)), "")


def _joined(arguments: Arguments) -> str:
    return " ".join(_positional(arguments))


def _measure(arguments: Arguments) -> str:
    """The numbers and their unit, without the unit converted to."""
    words = _positional(arguments)
    amount = list(takewhile(lambda word: word in _RANGE_WORDS or any(map(str.isdigit, word[:2])), words))
    end = len(amount) + 1
    while end + 1 < len(words) and words[end].isdigit():  # as in 5 ft 6 in
        end += 2
    return " ".join(words[:end])


def _centuries(arguments: Arguments) -> str:
    words = [word for word in _positional(arguments) if word not in ("e", "er", "s")]
    return " ".join(re.sub(r"^[IVX]+$", r"\g<0>e", word) for word in words) + " siècle"


def _fixed(text: str) -> Printer:
    return lambda _: text


# Each pattern is matched against the whole name, in lower case.
_PRINTERS: list[tuple[str, Printer]] = [
    (r"convert|cvt|تبدیل", _measure),
    (r"lang|langue|rtl-lang|script|native name|زبان", _first_of("text", "texte", "3", "2")),
    (r"langx", _first_of("text", "2")),
    (r"transl|transliteration", _first_of("3", "2")),
    (r"lang-[a-z-]+|به .+|latin|grec ancien|en (anglais|allemand|latin)", _first_of("text", "1")),
    (r"انگلیسی|فرانسوی|آلمانی|اسپانیایی|ایتالیایی|روسی|عربی|ترکی|کردی|یونانی|لاتین", _first_of("1")),
    (r"nihongo|japonais", lambda arguments: " ".join(_positional(arguments)[:3])),
    (r"ill|interlanguage link( multi)?|پم|پیوند با میان‌ویکی", _first_of("lt", "1")),
    (r"lien", _first_of("texte", "4", "fr", "1", "trad")),
    (r"(block|c)?quote|citation( bloc)?|cita|نقل قول|گفتاورد", _first_of("text", "1")),
    (r"citation étrangère", _first_of("2", "1")),
    (r"no(wrap|br|bold|italic)|small(er|caps)?|big|larger?|em|strong|su[bp]|sic|var|mvar|math", _first_of("1")),
    (r"abbr|tooltip|abréviation( discrète)?|incise|petites capitales|pc|souverain-?\d?|noble-?", _first_of("1")),
    (r"référence (nécessaire|souhaitée|insuffisante)|refnec|citation needed span|کوچک|چر|عبارت چپ‌چین", _first_of("1")),
    (
        r"(birth|death|start|end) (date|year)( and age)?|as of|date (de naissance|de décès)",
        lambda a: " ".join(_positional(a)[:3]),
    ),
    (r"date-?|unité(/2)?|nombre|nb|euro|heures?|val|frac|sfrac|fraction|circa|c\.|us\$|usd|ب", _joined),
    (r"numéro|n°", lambda arguments: f"n° {_joined(arguments)}"),
    (r"-?s2?-?|-?sp-?|siècle", _centuries),
    (r"s mini-?", lambda arguments: f"{arguments.get('1', '')}e"),
    (r"(\d+|[ivx]+)(e|er|re)( siècle| \w+)?|\w+ ier|mme|mlle|dr|cie|etc\.", _first_of("0")),
    (r"e|er|re", _first_of("0")),
    (r"av\.? ?j\.?-?c\.?", lambda arguments: f"{_joined(arguments)} av. J.-C."),
    (r"['`]|' \"|\" '", _fixed("&#39;")),
    (r"'s", _fixed("&#39;s")),
    (r"snd|spnd|spaced ndash", _fixed(" – ")),
    (r"ndash|en dash|–", _fixed("–")),
    (r"mdash|em dash|—", _fixed("—")),
    (r"=", _fixed("&#61;")),
    (r"(s-|fs )?end|fin|پایان|!\)", _fixed("\n|}\n")),  # these close a table
    (r"!", _fixed("|")),
]
_ANY_PRINTER = re.compile("|".join(f"(?P<p{number}>{pattern})" for number, (pattern, _) in enumerate(_PRINTERS)))
_NUMBER_FORMATTER = "formatnum:"


@lru_cache(maxsize=4096)
def printer_for(name: str) -> Printer | None:
    folded = name.replace("_", " ").lower()
    if folded.startswith(_NUMBER_FORMATTER):
        return _fixed(name[len(_NUMBER_FORMATTER) :])
    match = _ANY_PRINTER.fullmatch(folded)
    return _PRINTERS[int(match.lastgroup[1:])][1] if match and match.lastgroup else None
