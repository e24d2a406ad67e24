"""Wikitext to the prose that a reader sees."""

import re
from functools import cache

import mwparserfromhell
from mwparserfromhell.nodes import Argument, Node, Template, Wikilink
from mwparserfromhell.wikicode import Wikicode

from wikimatch.wikipedia.site import CATEGORY, FILE, Site, editions
from wikimatch.wikipedia.wikitext.layout import paragraphs
from wikimatch.wikipedia.wikitext.markup import only_links_and_templates
from wikimatch.wikipedia.wikitext.templates import printer_for

_MEDIA_FILE = re.compile(r"\.(jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|mid|flac|pdf|djvu)$", re.IGNORECASE)
_SISTER_PROJECTS = {"w", "wikt", "wiktionary", "s", "wikisource", "q", "wikiquote", "b", "n", "v", "d", "c", "commons"}


def wikitext_to_text(source: str, lang: str | Site) -> str:
    """The prose of a page, a line for each paragraph, heading or list item.

    References, tables, infoboxes, images, formulas, categories and language links are left out.
    `lang` is the edition's code, which gives its names for files and categories.
    """
    site = _site(lang) if isinstance(lang, str) else lang
    code = mwparserfromhell.parse(only_links_and_templates(source), skip_style_tags=True)
    return "\n".join(paragraphs(_printed(code, site)))


@cache
def _site(lang: str) -> Site:
    return Site(lang.strip().lower())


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
    prefix, colon, rest = target.partition(":")
    # Without a leading colon these are not links in the text. A language link would give the match away.
    if colon and prefix:
        is_language_link = prefix.strip().lower() in editions()
        if is_language_link or site.namespace_of(target) in (FILE, CATEGORY) or _MEDIA_FILE.search(rest):
            return " "
    if link.text is not None and (label := _printed(link.text, site)).strip():
        return label
    while (parts := target.partition(":"))[1] and _is_prefix(parts[0], site):
        target = parts[2]
    return target.replace("_", " ").replace("#", " ")


def _is_prefix(prefix: str, site: Site) -> bool:
    folded = prefix.strip().lower()
    return not folded or folded in _SISTER_PROJECTS or folded in editions() or bool(site.namespace_of(f"{prefix}:"))


def _printed_template(template: Template, site: Site) -> str:
    name = str(template.name).strip()
    printer = printer_for(name)
    if printer is None:
        return " "
    arguments = {str(each.name).strip(): _printed(each.value, site).strip() for each in template.params}
    return printer({**arguments, "0": _printed(template.name, site).strip()}) or " "
