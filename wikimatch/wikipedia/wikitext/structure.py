"""What a page's wikitext says beyond its prose: its links, its categories, and its kind."""

import html
import re
from urllib.parse import unquote

from wikimatch.wikipedia.site import ARTICLE, CATEGORY, Site, is_other_wiki
from wikimatch.wikipedia.wikitext.markup import without_hidden_parts

_LINK_TARGET = re.compile(r"\[\[([^\[\]{}<>|\n]{1,500}+)(?=\||\]\])")
_DISAMBIGUATION_TEMPLATES = (
    r"(?:[\w-]++ ){0,3}disambiguation|disambig|disamb|dab|hndis|geodis|numberdis|homonymie|patronymie|toponymie|sigle"
    r"|ابهام[\u200c ]?زدایی|رفع ابهام|begriffsklärung|desambiguación|desambiguação|disambigua|dp|ujednoznacznienie"
    r"|förgrening|неоднозначность|многозначность|توضيح|aimai|曖昧さ回避|消歧义|消歧義"
)
_DISAMBIGUATION = re.compile(rf"\{{\{{\s*+(?:{_DISAMBIGUATION_TEMPLATES})\s*+[|}}]", re.IGNORECASE)
# Hatnotes and maintenance notes on ordinary articles.
_ABOUT_DISAMBIGUATION = re.compile(r"italic|needs|requires|incoming", re.IGNORECASE)


def _targets(source: str) -> list[str]:
    return [html.unescape(unquote(target)) for target in _LINK_TARGET.findall(without_hidden_parts(source))]


def linked_titles(source: str, site: Site) -> list[str]:
    """The articles linked in the wikitext itself, in order. Links that templates add are not seen."""
    titles = dict.fromkeys(map(site.page_title, _targets(source)))
    return [title for title in titles if title and site.namespace_of(title) == ARTICLE and not _is_foreign(title)]


def categories(source: str, site: Site) -> set[str]:
    return {site.category_name(target) for target in _targets(source) if site.namespace_of(target) == CATEGORY}


def is_disambiguation(source: str) -> bool:
    visible = without_hidden_parts(source)
    marks = _DISAMBIGUATION.findall(visible)
    return "__DISAMBIG__" in visible or any(not _ABOUT_DISAMBIGUATION.search(mark) for mark in marks)


def _is_foreign(title: str) -> bool:
    prefix, colon, _ = title.partition(":")
    return bool(colon) and is_other_wiki(prefix)
