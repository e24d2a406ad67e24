"""The title of an HTML page, the main text that a browser shows of it, and what that text links to."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

import regex
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from wikimatch.corpus.readers.page_links import alternates_of, links_in
from wikimatch.runtime.errors import InputError
from wikimatch.words.sentence_ends import ends_sentence
from wikimatch.words.tokens import with_plain_spacing

# A parser's time grows with the square of the depth. Browsers give up on nesting at about 500.
MAX_DEPTH = 5000

_UNSEEN = (
    "script, style, template, noscript, svg, iframe, video, audio, canvas, select, dialog, annotation, .katex-html, "
    "[hidden]:not([hidden=until-found i])"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# A reader sees these, but does not read them as words of the sentence.
_NO_PART_OF_SENTENCE = (
    "del, s, strike, rt, rp, rtc, a.headerlink, a.hash-link, .mw-editsection, sup.reference, [role=doc-noteref], "
    "[epub\\:type~=noteref], [role=doc-backlink], [role=doc-pagebreak], [epub\\:type~=pagebreak]:is(span, a), "
    "a.footnote-ref, :is(i, span)[class*=material-icons], :is(i, span)[class*=material-symbols]"
)
_MAY_BE_A_MARK = "sup:has(> a[href*='#']), a[href*='#']:has(> sup), a[href*='#'], :is(i, span)[aria-hidden=true]"
_FOOTNOTE_MARK = re.compile(r"(,?\s?[\[(]?(\d{1,3}+|[a-z*†‡]{1,3}+(?![a-z]))[\])]?){1,9}")
_PERMALINK_MARK = re.compile(r"[¶#§🔗↩↑^][\ufe0e\ufe0f]?")
_ICON = re.compile(r"[a-z]+(_[a-z]+)+|\W{1,2}")
_MENUS = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], :is(#nav, #menu, #navigation):not(section), "
    ".nav, .navbar, .navigation, .navheader, .navfooter, .docnav, .breadcrumb, .breadcrumbs"
)
_MARGINS = (
    "aside:not([role*=note], [class*=note], [class*=warning], [epub\\:type], main [class*=admonition], "
    "main [class*=aside--]), footer:not(blockquote *), [role=complementary], [role=contentinfo]"
)
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb rp rt rtc ruby s samp small "  # noqa: SIM905
    "span strike strong sub sup time tt u var wbr br img picture source input button label math meter output progress "
    "svg video audio canvas select iframe script style template noscript object".split()
)
_BLOCK = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p pre section summary table "
    "tbody td textarea tfoot th thead tr ul".split()
)
_HOLDS_ONLY_TEXT = _INLINE | {"p", "h1", "h2", "h3", "h4", "h5", "h6"}
_NOT_INLINE = f":not({', '.join(sorted(_INLINE))}, math *)"
# XHTML may close any element in its start tag. An HTML parser would take the rest of the page for its contents.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*)((?:\s[^<>]*)?)/>")
# The end tags of these elements are needed, so a page that never closes them nests ever deeper.
_NESTING_TAG = re.compile(r"<(/?)(?:div|span|blockquote|section|article|[uod]l|table|[biu]|em|strong|\w+-\w+)\b", re.I)
_EXPONENT = re.compile(r"[-−+]?\d+([.,]\d+)*|n[-−+]\d+")
_SUPERSCRIPTS = str.maketrans("0123456789-−+n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺ⁿ")
_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fc\uff01-\uff60]"
_NEWLINE_BETWEEN_WIDE_CHARACTERS = regex.compile(rf"(?<={_WIDE})[ \t]*\n[ \t\n]*(?={_WIDE})")
_BREAK = "\u2029"
_LINE_BREAK = "\u2028"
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


def decoded_page(data: bytes, content_type: str | None = None) -> str:
    """Return a page's text by the rules of the WHATWG, which browsers follow. `content_type` is its HTTP header."""
    return html_to_unicode(content_type, data, default_encoding=None)[1]


def page_contents(html: str, name: str = "The page", address: str = "") -> Contents:
    """Read a page. `name` stands for it in errors, and `address` is where it was served, if that is known."""
    _check_depth(html, name)
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    title = " ".join(node.text().split()) if (node := page.css_first("head title")) else ""
    if (body := page.body) is None:
        return Contents(title or None, "")
    _place_streamed_parts(body)
    names = [*(node.text() for node in body.css("a")), *(node.attrs.get("alt") or "" for node in body.css("a img"))]
    declared_lang = page.root and (page.root.attrs.get("lang") or page.root.attrs.get("xml:lang"))
    frame = frozenset(name.strip() for name in names if 0 < len(name) < _LONGEST_LINK)
    alternates = alternates_of(page)
    _remove(_unread_elements(body))
    has_only_menus = _remove_menus(body)
    parts = _outermost(body.css("main, [role=main], article, h1")) if body.css_first("main, [role=main]") else [body]
    if 5 * _length(parts) < _length([body]):  # What is marked as the main part is only a notice.
        parts = [body]
    _mark_breaks(body)
    code = frozenset(_paragraphs(body.css("pre")))
    text = "\n\n".join(_paragraphs(parts))
    hrefs, references = links_in(page, [] if has_only_menus else parts, text, address)
    return Contents(title or None, text, frame, code, declared_lang or None, hrefs, references, alternates or None)


def raised(text: str) -> str:
    """Return the text of a superscript. A number is written in raised digits, so that 10³ does not become 103."""
    return text.translate(_SUPERSCRIPTS) if _EXPONENT.fullmatch(text.strip()) else text


def _check_depth(html: str, name: str) -> None:
    depth = 0
    for slash in _NESTING_TAG.findall(html) if html.count("<") > MAX_DEPTH else ():
        depth = max(depth - 1, 0) if slash else depth + 1
        if depth > MAX_DEPTH:
            raise InputError(f"{name} is nested over {MAX_DEPTH:,} elements deep, which is the limit.")


def _place_streamed_parts(body: Any) -> None:
    """Do what React's script does with a part that it sends late: put it in the place of its "Loading…"."""
    for part in body.css("div[hidden][id^='S:']"):
        number = part.id.removeprefix("S:")
        if number.isalnum() and (slot := body.css_first(f"template:is([id='B:{number}'], [id='P:{number}'])")):
            while slot.id.startswith("B") and slot.next is not None and slot.next.html != "<!--/$-->":
                slot.next.decompose()
            del part.attrs["hidden"]
            slot.insert_after(part)
            part.decompose()


def _unread_elements(body: Any) -> list[Any]:
    """Return what a browser does not show, and the marks that are no part of a sentence."""
    hidden = [node for node in body.css("[style]") if _HIDING_STYLE.search(node.attrs["style"] or "")]
    marks = [node for node in body.css(_MAY_BE_A_MARK) if _is_a_mark(node)]
    nodes = [*body.css(_UNSEEN), *body.css(_NO_PART_OF_SENTENCE), *hidden, *marks]
    return [node for node in nodes if node.tag != "body"]


def _is_a_mark(node: Any) -> bool:
    """Return whether an element is a footnote's mark, a heading's link to itself or an icon."""
    text = node.text(strip=True)
    if node.tag in ("i", "span"):
        return bool(_ICON.fullmatch(text))
    if node.tag == "sup" or node.css_first("sup"):
        return bool(_FOOTNOTE_MARK.fullmatch(text))
    return bool(_PERMALINK_MARK.fullmatch(text) or (text.startswith("[") and _FOOTNOTE_MARK.fullmatch(text)))


def _remove_menus(body: Any) -> bool:
    """Remove the menus and margins, unless they are all that there is. Return whether they are."""
    has_only_menus = False
    for selector in (_MENUS, _MARGINS):
        nodes = [node for node in body.css(selector) if node.tag != "body" and not node.css_first("h1, main")]
        if _length(_outermost(nodes)) < _length([body]):
            _remove(nodes)
        elif nodes:
            has_only_menus = True
    return has_only_menus


def _mark_breaks(body: Any) -> None:
    """Write into the text what the elements mean for it: breaks, spaces and exponents."""
    for node in body.css("sup")[::-1]:
        if _EXPONENT.fullmatch(text := node.text(strip=True)):
            follows_sentence = node.prev is not None and ends_sentence(node.prev.text() or "")
            node.replace_with("" if follows_sentence else raised(text))
    for node in [node for node in body.css(_NOT_INLINE) if _is_block(node)]:
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in body.css("img, input, button, label, math *"):
        node.insert_before(" ")
        node.insert_after(" ")
    for node in body.css("br"):
        node.insert_before(_LINE_BREAK)


def _is_block(node: Any) -> bool:
    """Return whether an element stands apart. A style sheet may make an unknown one do so, unless it is amid text."""
    if node.tag in _BLOCK or node.tag in _INLINE:
        return node.tag in _BLOCK
    follows_text = node.prev is not None and node.prev.is_text_node and node.prev.text(strip=True)
    precedes_text = (
        node.next is not None
        and node.next.is_text_node
        and re.match(r"\s+\w|[,.:;]|[\u3040-\u309f、。]", node.next.text())
    )
    return not (follows_text or precedes_text or node.parent.tag in _HOLDS_ONLY_TEXT)


def _paragraphs(nodes: list[Any]) -> list[str]:
    blocks = [block for node in nodes for block in node.text().split(_BREAK) if block and not block.isspace()]
    texts = (text for block in blocks for text in _split_at_line_breaks(block))
    joined = (text if text.isascii() else _NEWLINE_BETWEEN_WIDE_CHARACTERS.sub("", text) for text in texts)
    return list(filter(None, map(with_plain_spacing, joined)))


def _split_at_line_breaks(block: str) -> list[str]:
    """Return the lines that <br> divides, but keep together those that are one sentence."""
    lines = [line.strip() for line in block.split(_LINE_BREAK)]
    last_with_an_end = max((number for number, line in enumerate(lines) if ends_sentence(line)), default=-1)
    texts = [lines[0]]
    for number, (line, following) in enumerate(pairwise(lines), start=1):
        is_unfinished = bool(line) and not ends_sentence(line) and number <= last_with_an_end
        if is_unfinished and following[:1].isalpha() and (line.endswith(",") or not following[0].isupper()):
            texts[-1] += f"\n{following}"
        else:
            texts.append(following)
    return texts


def _remove(nodes: list[Any]) -> None:
    for node in _outermost(nodes):
        node.replace_with(_BREAK if _is_block(node) else "")


def _outermost(nodes: list[Any]) -> list[Any]:
    """Return each node once, and none that lies within another."""
    by_id = {node.mem_id: node for node in nodes}

    def is_within(node: Any) -> bool:
        while (node := node.parent) is not None:
            if node.mem_id in by_id:
                return True
        return False

    return [node for node in by_id.values() if not is_within(node)]


def _length(nodes: list[Any]) -> int:
    return sum(len(node.text(strip=True).replace(_BREAK, "")) for node in nodes)
