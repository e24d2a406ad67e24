"""The title of an HTML page, its main text in paragraphs, and what that text links to."""

import re
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from wikimatch.corpus.readers.page_links import alternates_of, links_in
from wikimatch.words.tokens import with_plain_spacing

_UNSEEN = (
    "script, style, template, noscript, svg, iframe, select, dialog, rt, rp, [hidden]:not([hidden=until-found i]), "
    "[style*='display:none' i], [style*='display: none' i]"
)
_MENUS = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], #nav, #menu, #navigation, "
    ".nav, .navbar, .navigation, .navheader, .navfooter, .docnav, .breadcrumb, .breadcrumbs"
)
_MARGINS = "aside:not([role=note], [class*=note], [class*=warning]), footer, [role=complementary], [role=contentinfo]"
_INLINE = (
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp small span "
    "strike strong sub sup time tt u var wbr img input button label math"
)
_BLOCKS = f":not({', '.join(_INLINE.split())}, math *)"  # so that words never fuse across an unknown element
# XHTML may close any element in its start tag. An HTML parser would take the rest of the page for its contents.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*)((?:\s[^<>]*)?)/>")
_BREAK = "\u2029"
_LONGEST_LINK = 40


class Contents(NamedTuple):
    """What a file that is one document holds. The fields are those of `Document`."""

    title: str | None
    text: str
    frame: frozenset[str] = frozenset()
    code: frozenset[str] = frozenset()
    declared_lang: str | None = None
    hrefs: tuple[str, ...] = ()
    references: tuple[str, ...] | None = None
    alternates: dict[str, str] | None = None


def page_contents(html: str) -> Contents:
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    title = " ".join(node.text().split()) if (node := page.css_first("head title")) else ""
    if (body := page.body) is None:
        return Contents(title or None, "")
    names = [*(node.text() for node in body.css("a")), *(node.attrs.get("alt") or "" for node in body.css("a img"))]
    declared_lang = page.root and (page.root.attrs.get("lang") or page.root.attrs.get("xml:lang"))
    frame = frozenset(name.strip() for name in names if 0 < len(name) < _LONGEST_LINK)
    alternates = alternates_of(page)
    has_only_menus = False
    _remove([each for each in body.css(_UNSEEN) if each.tag != "body"])
    for selector in (_MENUS, _MARGINS):  # unless they are all that there is
        nodes = [each for each in body.css(selector) if each.tag != "body" and not each.css_first("h1, main")]
        if _length(_outermost(nodes)) < _length([body]):
            _remove(nodes)
        elif nodes:
            has_only_menus = True
    parts = _outermost(body.css("main, [role=main], article, h1")) if body.css_first("main, [role=main]") else [body]
    if 5 * _length(parts) < _length([body]):  # what is marked as the main part is only a notice
        parts = [body]
    for node in body.css("img, input, button, label, math *"):
        node.insert_before(" ")
        node.insert_after(" ")
    for node in body.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    code = frozenset(_paragraphs(body.css("pre")))
    text = "\n\n".join(_paragraphs(parts))
    hrefs, references = links_in(page, [] if has_only_menus else parts, text)
    return Contents(title or None, text, frame, code, declared_lang or None, hrefs, references, alternates or None)


def _paragraphs(nodes: list[Any]) -> list[str]:
    return [text for node in nodes for part in node.text().split(_BREAK) if (text := with_plain_spacing(part))]


def _remove(nodes: list[Any]) -> None:
    for node in _outermost(nodes):
        node.replace_with("" if node.tag in _INLINE.split() or node.tag in ("rt", "rp") else _BREAK)


def _outermost(nodes: list[Any]) -> list[Any]:
    """Each once, and none that lies within another."""
    by_id = {node.mem_id: node for node in nodes}

    def is_within(node: Any) -> bool:
        while (node := node.parent) is not None:
            if node.mem_id in by_id:
                return True
        return False

    return [node for node in by_id.values() if not is_within(node)]


def _length(nodes: list[Any]) -> int:
    return sum(len(node.text(strip=True).replace(_BREAK, "")) for node in nodes)
