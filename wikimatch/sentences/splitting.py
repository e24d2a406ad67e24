"""Dividing a text into paragraphs and sentences."""

import re
from collections.abc import Sequence

import numpy as np
from sentencex import segment

_SENTENCE_END = re.compile(r"""[.!?:…؟。！？]["'»”’)\s]*$""")
# sentencex ends a sentence after the number of a heading, as in "Figure 4.4.", and after the French "M."
_UNFINISHED = re.compile(r"^(\w+\s)?((\d{1,3}|[A-Z]|[IVX]+)\.)+$|(^|[\s(«])(M|MM|Mme|Mlle)\.$")
_NARROWEST, _WIDEST = 30, 132
_FULL_LINE = 0.6  # of the width


def in_sentences(text: str, lang: str) -> str:
    """A line a sentence, and an empty line between paragraphs."""
    return "\n\n".join(map("\n".join, sentences_by_paragraph(text, lang))) + "\n"


def sentences_by_paragraph(text: str, lang: str) -> list[list[str]]:
    return [_sentences(paragraph, lang) for paragraph in _paragraphs(text) if paragraph]


def joined(sentences: Sequence[str]) -> str:
    return re.sub(r"(?<=[。！？]) ", "", " ".join(sentences))


def _sentences(paragraph: str, lang: str) -> list[str]:
    pieces: list[str] = []
    for piece in segment(lang, paragraph):
        if pieces and (_UNFINISHED.search(pieces[-1].strip()[-30:]) or not any(map(str.isalnum, piece))):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return list(filter(None, map(str.strip, pieces)))


def _paragraphs(text: str) -> list[str]:
    """Each line is one, unless the text is wrapped to a width: then only empty lines divide it."""
    lines = [" ".join(line.split()) for line in text.splitlines()]
    blocks = [block.strip().split("\n") for block in re.split(r"\n{2,}", "\n".join(lines).strip())]
    if not _is_wrapped([line for block in blocks for line in block[:-1]]):
        return list(filter(None, lines))
    return [re.sub(r"(?<=\w-)\n", "", "\n".join(block)).replace("\n", " ") for block in blocks]


def _is_wrapped(continued: list[str]) -> bool:
    """Of the lines that another follows. A long address among them sets no width."""
    width = np.quantile([len(line) for line in continued if " " in line] or [0], 0.9)
    n_cut = sum(len(line) >= _FULL_LINE * width and not _SENTENCE_END.search(line) for line in continued)
    return bool(_NARROWEST <= width <= _WIDEST and 2 * n_cut > len(continued))
