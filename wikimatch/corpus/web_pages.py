"""The text of an HTML page, as a reader sees it."""

from selectolax.lexbor import LexborHTMLParser

_UNSEEN = "script, style, template, noscript, svg, iframe, nav, aside, footer, body > header, [hidden]"
_BLOCKS = (
    "address, article, blockquote, br, dd, div, dt, figcaption, h1, h2, h3, h4, h5, h6, li, p, pre, section, td, th"
)
_BREAK = "\u2029"


def title_and_text(html: str) -> tuple[str | None, str]:
    """Menus and footers are left out, since every page of a site shares them."""
    page = LexborHTMLParser(html)
    title = page.css_first("head title")
    for node in reversed(page.css(_UNSEEN)):  # inner ones first
        node.decompose()
    if (body := page.css_first("main") or page.body) is None:
        return None, ""
    for node in body.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    paragraphs = (" ".join(part.split()) for part in body.text().split(_BREAK))
    return " ".join(title.text().split()) or None if title else None, "\n\n".join(filter(None, paragraphs))
