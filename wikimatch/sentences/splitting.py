"""Dividing a text into paragraphs and sentences."""

import re
from collections.abc import Sequence

import numpy as np
from sentencex import segment

from wikimatch.corpus.language_tags import base_language
from wikimatch.words.sentence_ends import UNSPACED_TERMINATORS, ends_sentence

# Editors and mail programs wrap text to a width in this range, in characters.
MIN_WRAP_WIDTH = 30
MAX_WRAP_WIDTH = 132
# The width of a text is this quantile of its lines' lengths, so that a few overlong lines do not set it.
WIDTH_QUANTILE = 0.9
# A line that fills this share of the width may have been broken for lack of room.
MIN_SHARE_OF_FULL_LINE = 0.6

# sentencex wrongly ends a sentence after the number of a heading, as in "Figure 4.4.", and after a French title.
_HEADING_NUMBER = r"^(\w+\s)?((\d{1,3}|[A-Z]|[IVX]+)\.)+$"
_FRENCH_TITLE = r"(^|[\s(«])(M|MM|Mme|Mlle)\.$"
_FALSE_END = re.compile(f"{_HEADING_NUMBER}|{_FRENCH_TITLE}")
# Heading numbers and French titles are short, so only this many characters at a sentence's end are searched for them.
_MAX_FALSE_END_CHARACTERS = 30
_SPACE_AFTER_UNSPACED_END = re.compile(f"(?<=[{UNSPACED_TERMINATORS}]) ")


def in_sentences(text: str, lang: str) -> str:
    """Return the text with one sentence on each line, and an empty line between paragraphs."""
    paragraphs = ["\n".join(sentences) for sentences in sentences_by_paragraph(text, lang)]
    return "\n\n".join(paragraphs) + "\n"


def sentences_by_paragraph(text: str, lang: str) -> list[list[str]]:
    """Return a list of sentences for each paragraph of a text.

    `lang` is a language tag, such as de-DE, whose base language chooses the abbreviations that end no sentence. A label
    that names no language gets the rules for English.
    """
    language = base_language(lang) or "en"
    return [_sentences(paragraph, language) for paragraph in _paragraphs(text) if paragraph]


def joined(sentences: Sequence[str]) -> str:
    """Return the sentences as one text, with spaces between them unless their script uses none."""
    return _SPACE_AFTER_UNSPACED_END.sub("", " ".join(sentences))


def _sentences(paragraph: str, language: str) -> list[str]:
    """Return a paragraph's sentences as sentencex finds them, with its known false breaks undone."""
    sentences: list[str] = []
    for piece in segment(language, paragraph):
        if sentences and (_has_false_end(sentences[-1]) or _is_only_punctuation(piece)):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return [sentence for sentence in map(str.strip, sentences) if sentence]


def _has_false_end(sentence: str) -> bool:
    """Return whether the final dot belongs to the number of a heading, or to a title such as the French "M."."""
    return bool(_FALSE_END.search(sentence.strip()[-_MAX_FALSE_END_CHARACTERS:]))


def _is_only_punctuation(text: str) -> bool:
    """Return whether a text has no letter or digit."""
    return not any(map(str.isalnum, text))


def _paragraphs(text: str) -> list[str]:
    """Return a text's paragraphs. Each line is a paragraph, except in wrapped text, where empty lines divide them."""
    lines = [" ".join(line.split()) for line in text.splitlines()]
    blocks = [block.strip() for block in re.split(r"\n{2,}", "\n".join(lines).strip())]
    continued_lines = [line for block in blocks for line in block.split("\n")[:-1]]
    if _is_wrapped(continued_lines):
        return [_unwrapped(block) for block in blocks]
    return [line for line in lines if line]


def _unwrapped(block: str) -> str:
    """Return the lines of a block as one line. No space is added after a word that ends with a hyphen."""
    return re.sub(r"(?<=\w-)\n", "", block).replace("\n", " ")


def _is_wrapped(continued_lines: list[str]) -> bool:
    """Return whether a text was wrapped to a fixed width, given those of its lines that another directly follows.

    It was if most of them are nearly full and stop in the middle of a sentence.
    """
    # A line with no space, such as a long address, could not be wrapped and says nothing about the width.
    lengths = [len(line) for line in continued_lines if " " in line]
    if not lengths:
        return False
    width = float(np.quantile(lengths, WIDTH_QUANTILE))
    if not MIN_WRAP_WIDTH <= width <= MAX_WRAP_WIDTH:
        return False
    n_broken = sum(len(line) >= MIN_SHARE_OF_FULL_LINE * width and not ends_sentence(line) for line in continued_lines)
    return n_broken > len(continued_lines) / 2
