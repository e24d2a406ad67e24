"""Wikitext to the prose that a reader sees."""

import re
from functools import cache

import mwparserfromhell
from mwparserfromhell.nodes import Argument, Node, Template, Wikilink
from mwparserfromhell.wikicode import Wikicode

from wikimatch.wikipedia.site import CATEGORY, FILE, Site, editions, is_other_wiki
from wikimatch.wikipedia.wikitext.brackets import outermost_spans, safe_to_parse
from wikimatch.wikipedia.wikitext.layout import paragraphs
from wikimatch.wikipedia.wikitext.markup import only_links_and_templates
from wikimatch.wikipedia.wikitext.templates import printer_for

_MEDIA_FILE = re.compile(r"\.(jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|mid|flac|pdf|djvu)$", re.IGNORECASE)
_PLAIN_LINK = re.compile(r"\[\[([^\[\]{}|:#_]++)(?:\|([^\[\]{}]*+))?\]\]")
_NAME = re.compile(r"([^\[\]{}|]*+)[|\]}]")
_MOST_PREFIXES = 4


def wikitext_to_text(source: str, lang: str | Site) -> str:
    """The prose of a page, a line for each paragraph, heading or list item.

    References, tables, infoboxes, images, formulas, categories and language links are left out.
    `lang` is the edition's code, which gives its names for files and categories.
    """
    site = _site(lang) if isinstance(lang, str) else lang
    text = only_links_and_templates(source)
    pieces, position = [], 0
    for start, end in outermost_spans(text):
        pieces += [text[position:start], _printed_span(text[start:end], site)]
        position = end
    return "\n".join(paragraphs("".join([*pieces, text[position:]])))


@cache
def _site(lang: str) -> Site:
    return Site(lang.strip().lower())


def _printed_span(span: str, site: Site) -> str:
    """Most spans are plain links or print nothing, and building the parser's tree would be most of the work."""
    if plain := _PLAIN_LINK.fullmatch(span):
        return plain[2] or plain[1]
    name = _NAME.match(span, 2)
    if name and (_is_invisible_link(name[1], site) if span[0] == "[" else printer_for(name[1].strip()) is None):
        return " "
    return _printed(mwparserfromhell.parse(safe_to_parse(span), skip_style_tags=True), site)


def _printed(code: Wikicode, site: Site) -> str:
    return "".join(_printed_node(node, site) for node in code.nodes)


def _printed_node(node: Node, site: Site) -> str:
    if isinstance(node, Wikilink):
        return _printed_link(node, site)
    if isinstance(node, Template):
        return _printed_template(node, site)
    return " " if isinstance(node, Argument) else str(node)


def _printed_link(link: Wikilink, site: Site) -> str:
    target = _printed(link.title, site).strip()
    if _is_invisible_link(target, site):
        return " "
    if link.text is not None and (label := _printed(link.text, site)).strip():
        return label
    for _ in range(_MOST_PREFIXES):  # as in [[:wikt:fr:sable]]
        prefix, colon, rest = target.partition(":")
        if colon and (not prefix or is_other_wiki(prefix) or site.namespace_of(target)):
            target = rest
    return target.replace("_", " ").replace("#", " ")


def _is_invisible_link(target: str, site: Site) -> bool:
    """A file, a category or a language link, which would give the match away. A leading colon makes it text."""
    prefix, colon, rest = target.strip().partition(":")
    if not (prefix and colon):
        return False
    is_file_or_category = site.namespace_of(target) in (FILE, CATEGORY) or _MEDIA_FILE.search(rest)
    return bool(is_file_or_category) or prefix.strip().lower() in editions()


def _printed_template(template: Template, site: Site) -> str:
    name = str(template.name).strip()
    printer = printer_for(name)
    if printer is None:
        return " "
    arguments = {str(each.name).strip(): _printed(each.value, site).strip() for each in template.params}
    return printer({**arguments, "0": _printed(template.name, site).strip()}) or " "
