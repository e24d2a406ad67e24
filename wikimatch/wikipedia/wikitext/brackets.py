"""Finding the links and templates of a page, whatever brackets it leaves unclosed.

mwparserfromhell backtracks on what is left open, which can take minutes, and then returns the markup
as text. So it is given one balanced link or template at a time.
"""

import re
from collections.abc import Iterator

from wikimatch.wikipedia.wikitext.markup import as_entity

_DEEPEST_NESTING = 10
# The last kind is text in single brackets, whose end must not be taken for a link's in [[a|[0,1]]].
_BRACKET = re.compile(r"\{\{|\}\}|\[\[(?!\[[^\[])|\]\]|\[[^\[\]{}\n]{1,99}+\](?=\]\])")
# Where the parser would try a tag, table, external link, argument or heading, and scan far before giving up.
_FALSE_START = re.compile(r"<|(?<!\{)\{(?!\{)|\{(?=\{\{)|(?<!\[)\[(?!\[)|\](?=\]\](?!\]))|(?<=\[)/|^=", re.MULTILINE)


def outermost_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each link or template that is not inside another."""
    end = 0
    for opening, closing in sorted(_partners(text).items()):
        if opening >= end:
            yield opening, (end := closing + 2)


def safe_to_parse(span: str) -> str:
    """Without the double brackets that have no partner or lie too deep."""
    partners = _partners(span)
    closings = set(partners.values())
    depth = 0

    def kept(bracket: re.Match[str]) -> str:
        nonlocal depth
        if len(bracket[0]) > 2:
            return bracket[0]
        opens, closes = bracket.start() in partners, bracket.start() in closings
        depth += opens - closes
        return bracket[0] if (opens or closes) and depth + closes <= _DEEPEST_NESTING else " "

    return _FALSE_START.sub(as_entity, _BRACKET.sub(kept, span))


def _partners(text: str) -> dict[int, int]:
    """For each opening bracket, where it closes. Closing a template gives up the links still open in it."""
    partners = {}
    templates: list[int] = []
    links: list[int] = []
    for bracket in _BRACKET.finditer(text):
        kind, position = bracket[0], bracket.start()
        if kind == "{{":
            templates.append(position)
        elif kind == "[[":
            links.append(position)
        elif kind == "}}" and templates:
            while links and links[-1] > templates[-1]:
                links.pop()
            partners[templates.pop()] = position
        elif kind == "]]" and links and not (templates and templates[-1] > links[-1]):
            partners[links.pop()] = position
    return partners
