"""Dividing a text into paragraphs and sentences, each of which keeps its characters as they were typed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
import regex
from sentencex import segment

from wikimatch.corpus.language_tags import base_language
from wikimatch.words.sentence_ends import UNSPACED_TERMINATORS, ends_sentence
from wikimatch.words.tokens import with_plain_spacing

# Editors and mail programs wrap text to a width in this range, in columns.
MIN_WRAP_WIDTH = 30
MAX_WRAP_WIDTH = 132
# The width of a text is this quantile of its lines' widths, so that a few overlong lines do not set it.
WIDTH_QUANTILE = 0.9
# A line that fills this share of the width may have been broken for lack of room.
MIN_SHARE_OF_FULL_LINE = 0.6
# A quotation or a bracket holds its sentences together only up to this length, in characters.
MAX_ENCLOSED_CHARACTERS = 200
# Where spaces are all that ends a sentence, a segment has at least this many characters.
MIN_UNPUNCTUATED_CHARACTERS = 35

# sentencex wrongly ends a sentence after the number of a heading, as in "Figure 4.4.", and after a French title.
_HEADING_NUMBER = r"^(\w+\s)?((\d{1,3}|[A-Z]|[IVX]+)\.)+$"
_FRENCH_TITLE = r"(^|[\s(«])(M|MM|Mme|Mlle)\.$"
_FALSE_END = re.compile(f"{_HEADING_NUMBER}|{_FRENCH_TITLE}")
# Heading numbers and French titles are short, so only this many characters at a sentence's end are searched for them.
_MAX_FALSE_END_CHARACTERS = 30
_WORD_WITHOUT_VOWEL = re.compile(r"\b[b-df-hj-np-tv-xz]{3,}\.$")

# Each of these matches a quotation or a bracket that opens and closes as it should, with no like mark inside.
_ENCLOSED = regex.compile(
    r"""
    (?<![\p{Latin}\p{Cyrillic}\d]) " [^"\s] [^"]*? (?<=\S) " (?![\p{Latin}\p{Cyrillic}\d])
    | (?<!\w) ' \p{Lu} (?: [^'] | (?<=\w)'(?=\w) )*? (?<=\p{P}) ' (?!\w)
    | (?<!\w) ‘ (?: [^‘’] | (?<=\w)’(?=\w) )*? ’ (?!\w)
    | “ [^“”]* ” | „ [^„“”]* [“”] | ” [^”\s] [^”]* (?<=\S) ” | « [^«»]* » | » [^«»\s] [^«»]* (?<=\S) «
    | 「 [^「」]* 」 | 『 [^『』]* 』 | （ [^（）]* ） | \[ [^\[\]]* \]
    | \( [^()]* (?<![:;]-?) \)
    """,
    regex.VERBOSE,
)
_ENCLOSING_MARK = re.compile(r"""["“”„«»「」『』()（）\[\]]|(?<!\w)['‘’]|['‘’](?!\w)""")
_LIST_ITEM = re.compile(r"([-–—*+•·▪◦‣●■]|\(?(\d{1,3}|[a-z])[.)])\s")
_UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}\u3000-\u303f\u30fc\uff00-\uff65]"
_BREAK_IN_UNSPACED_TEXT = regex.compile(
    rf"(?<={_UNSPACED_LETTER})\n(?={_UNSPACED_LETTER}|\p{{P}}|\d)|(?<=\p{{P}}|\d)\n(?={_UNSPACED_LETTER})"
)
_SPACE_AFTER_UNSPACED_END = re.compile(f"(?<=[{UNSPACED_TERMINATORS}]) ")
# Khmer and Burmese have a full stop, which sentencex passes over. Thai and Lao have only a space.
_AFTER_SOUTHEAST_ASIAN_STOP = re.compile(r"(?<=[។៕။])(?![។៕။”»)\"]|ល។)")
_AFTER_SPACE_BETWEEN_CLAUSES = re.compile(r"(?<=[\u0e01-\u0e45\u0e47-\u0eff] )(?=[\u0e01-\u0e45\u0e81-\u0ec4])")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?!\d)|:$")
_LINE_BREAK = re.compile(r"\r\n?|\n")
# XML cannot hold most control characters, lone surrogates or these two code points.
_UNWRITABLE = regex.compile(r"[[\p{Cc}\p{Cs}\ufffe\uffff]--\s]", regex.V1)


def in_sentences(text: str, lang: str, *, is_split: bool = False) -> str:
    """Return the text with one sentence on each line, and an empty line between paragraphs."""
    paragraphs = ["\n".join(sentences) for sentences in sentences_by_paragraph(text, lang, is_split=is_split)]
    return "\n\n".join(paragraphs) + "\n"


def sentences_by_paragraph(text: str, lang: str, *, is_split: bool = False) -> list[list[str]]:
    """Return a list of sentences for each paragraph of a text.

    `lang` is a language tag, such as de-DE, whose base language chooses the abbreviations that end no sentence. A label
    that names no language gets the rules for English. If the text `is_split`, each of its lines is one sentence.
    """
    paragraphs = spaced_sentences(text, lang, is_split=is_split)
    return [[sentence.strip() for sentence in paragraph] for paragraph in paragraphs]


def spaced_sentences(text: str, lang: str, *, is_split: bool = False) -> list[list[str]]:
    """As `sentences_by_paragraph`, but each sentence ends with whatever space parts it from the next."""
    text = _UNWRITABLE.sub(" ", text)
    if is_split:
        blocks = _blocks(_LINE_BREAK.split(text))
        return [[line if line[-1] in UNSPACED_TERMINATORS else f"{line} " for line in block] for block in blocks]
    language = base_language(lang) or "en"
    return [_sentences(f"{paragraph} ", language) for paragraph in _paragraphs(text)]


def joined(sentences: Sequence[str]) -> str:
    """Return the sentences as one text, with spaces between them unless their script uses none."""
    return _SPACE_AFTER_UNSPACED_END.sub("", " ".join(sentences))


def _sentences(paragraph: str, language: str) -> list[str]:
    """Return a paragraph's sentences as sentencex finds them, with its known faults undone."""
    ends = accumulate(map(len, segment(language, _without_stray_marks(paragraph))))
    cuts = sorted({0, *ends, len(paragraph)})
    sentences: list[str] = []
    for piece in (paragraph[start:end] for start, end in pairwise(cuts)):
        if sentences and (_has_false_end(sentences[-1], language) or _goes_on(sentences[-1], piece)):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    if paragraph.isascii():
        return sentences
    return [part for sentence in sentences for part in _southeast_asian_parts(sentence)]


def _without_stray_marks(paragraph: str) -> str:
    """Return the paragraph with a space for each quotation mark or bracket that encloses nothing short.

    sentencex ends no sentence between two such marks, so a stray one would swallow all up to the next.
    """
    if not _ENCLOSING_MARK.search(paragraph):
        return paragraph
    parts, start = [], 0
    for match in _ENCLOSED.finditer(paragraph):
        if len(match[0]) <= MAX_ENCLOSED_CHARACTERS:
            parts += [_blanked(paragraph, start, match.start()), match[0]]
            start = match.end()
    return "".join([*parts, _blanked(paragraph, start, len(paragraph))])


def _blanked(paragraph: str, start: int, end: int) -> str:
    """Return a part of the paragraph without its enclosing marks. One that opens a word becomes a part of it."""
    characters = list(paragraph[start:end])
    for match in _ENCLOSING_MARK.finditer(paragraph, start, end):
        following = paragraph[match.end() : match.end() + 1]
        opens = match[0] in "„«「『(（[" or (following.isalnum() and match[0] not in "”」』)）]")
        characters[match.start() - start] = (following if following.isalnum() else "A") if opens else " "
    return "".join(characters)


def _southeast_asian_parts(sentence: str) -> list[str]:
    """Cut after the full stop of Khmer or Burmese, and at those spaces of Thai or Lao that leave long enough parts."""
    parts: list[str] = []
    for stopped in _AFTER_SOUTHEAST_ASIAN_STOP.split(sentence):
        for number, clause in enumerate(_AFTER_SPACE_BETWEEN_CLAUSES.split(stopped)):
            is_short = number > 0 and len(parts[-1]) < MIN_UNPUNCTUATED_CHARACTERS
            if parts and (is_short or _is_only_punctuation(clause)):
                parts[-1] += clause
            else:
                text = clause.lstrip() if parts else clause
                parts[-1:] = [*(part + clause.removesuffix(text) for part in parts[-1:]), text]
    return parts


def _has_false_end(sentence: str, language: str) -> bool:
    """Return whether the final dot belongs to the number of a heading, or to an abbreviation that sentencex lacks."""
    ending = sentence.strip()[-_MAX_FALSE_END_CHARACTERS:]
    # German writes nouns with a capital, so a word in small letters that has no vowel, like "zzgl.", is abbreviated.
    return bool(_FALSE_END.search(ending) or (language == "de" and _WORD_WITHOUT_VOWEL.search(ending)))


def _goes_on(sentence: str, piece: str) -> bool:
    """Return whether a piece is only punctuation, or the "said" that Japanese puts after a quotation."""
    return _is_only_punctuation(piece) or (sentence.endswith("」") and piece.startswith(("と", "って")))


def _is_only_punctuation(text: str) -> bool:
    """Return whether a text has no letter or digit."""
    return not any(map(str.isalnum, text))


def _blocks(lines: Sequence[str]) -> list[list[str]]:
    """Return the runs of lines that empty lines divide."""
    blocks: list[list[str]] = [[]]
    for line in map(with_plain_spacing, lines):
        if line:
            blocks[-1].append(line)
        else:
            blocks.append([])
    return [block for block in blocks if block]


def _paragraphs(text: str) -> list[str]:
    """Return a text's paragraphs. Each line is a paragraph, except in text that was wrapped to a fixed width."""
    blocks = _blocks(text.splitlines())
    width = _wrap_width([pair for block in blocks for pair in pairwise(block)])
    if width is None:
        return [line for block in blocks for line in block]
    return [_unwrapped(lines) for block in blocks for lines in _wrapped_paragraphs(block, width)]


def _wrapped_paragraphs(block: Sequence[str], width: float) -> Iterator[list[str]]:
    """Yield the lines of each paragraph. A new one begins with an item of a list, or after a line that stops short."""
    lines = [block[0]]
    for line, following in pairwise(block):
        has_room = not _lacks_room(line, following, width)
        is_short = has_room and _columns(line) < MIN_SHARE_OF_FULL_LINE * width
        may_begin_item = has_room or ends_sentence(line) or _LIST_ITEM.match(lines[0])
        if (is_short and not following[0].islower()) or (may_begin_item and _LIST_ITEM.match(following)):
            yield lines
            lines = []
        lines.append(following)
    yield lines


def _unwrapped(lines: Sequence[str]) -> str:
    """Return lines as one. No space is added after a word that ends with a hyphen, or in a script that has none."""
    text = _BREAK_IN_UNSPACED_TEXT.sub("", "\n".join(lines))
    return re.sub(r"(?<=\w-)\n", "", text).replace("\n", " ")


def _wrap_width(neighbours: Sequence[tuple[str, str]]) -> float | None:
    """Return the width to which a text was wrapped, if it was, given each line that another directly follows.

    It was if most of those lines stop in the middle of a sentence, and for lack of room.
    """
    # A line that has nowhere to break, such as a long address, says nothing about the width.
    widths = [_columns(line) for line, _ in neighbours if " " in line or not line.isascii()]
    # Where not one sentence ends, the lines are the items of a list.
    if not widths or not any(_SENTENCE_END.search(line) for pair in neighbours for line in pair):
        return None
    width = float(np.quantile(widths, WIDTH_QUANTILE))
    if not MIN_WRAP_WIDTH <= width <= MAX_WRAP_WIDTH:
        return None
    in_prose = [(line, following) for line, following in neighbours if not _LIST_ITEM.match(following)]
    n_broken = sum(
        _columns(line) >= MIN_SHARE_OF_FULL_LINE * width
        and (following[0].islower() or _lacks_room(line, following, width))
        for line, following in in_prose
        if not ends_sentence(line)
    )
    # A line may also fill the width just as its sentence ends. If others are broken, that is no sign of anything.
    n_full_stops = sum(ends_sentence(line) and _lacks_room(line, following, width) for line, following in in_prose)
    n_telling = len(in_prose) - min(n_full_stops, n_broken)
    # So they are where each begins with a capital and has no full stop, unless they all fill the width.
    is_list = all(following[0].isupper() and not ends_sentence(following) for _, following in in_prose)
    has_room = any(not _lacks_room(line, following, width) for line, following in in_prose)
    return width if n_broken > n_telling / 2 and not (is_list and has_room) else None


def _lacks_room(line: str, following: str, width: float) -> bool:
    """Return whether the first word of the following line would not have fitted on this one."""
    first_word = (
        following[:1] if _BREAK_IN_UNSPACED_TEXT.search(f"{line[-1]}\n{following[0]}") else following.split()[0]
    )
    return _columns(line) + 1 + _columns(first_word) > width


def _columns(line: str) -> int:
    """Return the width of a line, in which a Chinese or Japanese character takes two columns."""
    if line.isascii() or len(line) > MAX_WRAP_WIDTH:
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in line)
