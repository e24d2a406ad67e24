"""Which language a text is in, by py3langid (Lui and Baldwin 2012).

Give it the text as it was written. Tokens spell Arabic letters the Persian way, which misleads it.
"""

import zlib
from collections.abc import Collection
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
import regex
from langcodes import Language
from langcodes.data_dicts import MACROLANGUAGES
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier
from py3langid.modelio import load_model

_SURE = 0.9
RULED_OUT = 1e-3
_MIN_BYTES = 40
# Of a long text, only this many pieces of this length are read.
_PIECES = 4
_PIECE_CHARACTERS = 120
_MIN_SHARE_OF_USUAL_SCRIPT = 0.1
_NO_LANGUAGE = "zxx"
_HAN = regex.compile(r"\p{Han}")
_LETTERS_BY_SCRIPT = {"Latn": regex.compile(r"\p{Latin}"), "Cyrl": regex.compile(r"\p{Cyrillic}")}


def is_known(code: str | None) -> bool:
    """Return whether the identifier can name this language."""
    return code in _codes().values()


def family(code: str | None) -> str | None:
    """Return one code for languages that are too close to tell apart reliably, such as Malay and Indonesian."""
    return code and MACROLANGUAGES.get(code, code)


def chances(text: str) -> dict[str, float]:
    """Return the probability of each language, by its ISO 639 code, with the likeliest first."""
    if len(text) > _PIECES * _PIECE_CHARACTERS:
        starts = np.linspace(0, len(text) - _PIECE_CHARACTERS, _PIECES).astype(int).tolist()
        text = " ".join(text[start : start + _PIECE_CHARACTERS] for start in starts)
    codes = _codes()
    totals: dict[str, float] = {}
    for name, chance in _identifier().rank(text):
        code = codes[name]
        totals[code] = totals.get(code, 0.0) + chance
    return dict(sorted(totals.items(), key=itemgetter(1), reverse=True))


def likeliest_language(text: str) -> str | None:
    """Return the identifier's best guess, however doubtful, or None for a text such as a formula."""
    best = next(iter(chances(text)))
    return None if best == _NO_LANGUAGE else best


def sure_language(text: str, *, unless: Collection[str | None] = ()) -> str | None:
    """Return the text's language if there is no doubt, and if every language in `unless` can be ruled out."""
    if len(text[:_MIN_BYTES].encode(errors="replace")) < _MIN_BYTES:
        return None
    by_language = chances(text)
    best = next(iter(by_language))
    if best == _NO_LANGUAGE or by_language[best] < _SURE or family(best) in map(family, unless):
        return None
    if any(by_language.get(code or "", 0) > RULED_OUT for code in unless):
        return None
    return best


def tag_with_script(code: str, text: str) -> str:
    """Return the BCP 47 tag of a text in this language. It names the script where that is not the usual one.

    Chinese always gets its script, since neither can be taken for granted.
    """
    if code == "zh":
        # Each of these two old encodings has the characters of only one script.
        characters = "".join(_HAN.findall(text))
        simplified, traditional = (len(characters.encode(encoding, "ignore")) for encoding in ("gb2312", "big5"))
        return "zh-Hant" if traditional > simplified else "zh-Hans"
    usual_script = Language.get(code).maximize().script
    if usual_script not in _LETTERS_BY_SCRIPT:
        return code
    letters = {script: len(pattern.findall(text)) for script, pattern in _LETTERS_BY_SCRIPT.items()}
    script = max(letters, key=letters.__getitem__)
    # Commands and names are in Latin letters in any text, so a few letters of the usual script settle it.
    is_usual = letters[usual_script] >= _MIN_SHARE_OF_USUAL_SCRIPT * letters[script]
    return code if is_usual else f"{code}-{script}"


@cache
def _identifier() -> Any:
    """Return py3langid's identifier. Its model takes half a second to decompress, so that is done only once."""
    from wikimatch.runtime.kept_arrays import kept_arrays  # It imports numba, which not every command needs.

    model_path = MODEL_DIR / MODEL_FILE
    weights, priors, names, moves, rows, features = kept_arrays(
        key=f"py3langid-{zlib.crc32(model_path.read_bytes()):08x}",
        n_arrays=6,
        make=lambda: [np.asarray(part) for part in load_model(model_path)],
    )
    # The identifier reads these tables one number at a time, which is much faster from a memoryview than from an array.
    return LanguageIdentifier(
        weights, priors, names.tolist(), moves.data, features.data, norm_probs=True, tk_row=rows.data
    )


@cache
def _codes() -> dict[str, str]:
    """Return our code for each of the identifier's. A spoken variety, such as Cantonese, counts as its standard."""
    names = _identifier().nb_classes
    return {name: MACROLANGUAGES.get(name, name) if len(name) == 3 else name for name in names}
