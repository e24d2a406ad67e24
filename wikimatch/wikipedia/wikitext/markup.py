"""The markup that is removed before links and templates are read, each kind in one linear pass."""

import re
from xml.sax.saxutils import unescape

_HIDDEN_TAGS = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero|mapframe|maplink|syntaxhighlight|source"
    "|templatedata|templatestyles|categorytree|inputbox|indicator|includeonly|table|script|style"
)
_OPAQUE_START = re.compile(rf"<!--|<({_HIDDEN_TAGS}|nowiki|pre)(?=[\s/>])[^<>]{{0,2000}}>", re.IGNORECASE)
_INLINE_TAGS = "abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|q|rb|ruby|s|samp|small|span|strike"
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}|strong|sub|sup|time|tt|u|var|wbr)(?=[\s/>])[^<>]*+>", re.IGNORECASE)
_BLOCK_TAGS = "blockquote|br|caption|center|d[dlt]|div|h[1-6r]|li|noinclude|onlyinclude|[ou]l|p|poem|r[pt]|section"
_BLOCK_TAG = re.compile(
    rf"</?(?:{_BLOCK_TAGS}|t[dhr]|tbody|nowiki|pre|{_HIDDEN_TAGS})(?=[\s/>])[^<>]*+>", re.IGNORECASE
)
_ENTITY_OR_SPECIAL = re.compile(r"&#?\w++;|[\[\]{}|<>'=*#:;!_]")

_BOLD_OR_ITALIC = re.compile(r"''+")
# In L'''Odyssée'' the first quote is an apostrophe, since what follows is closed as italics.
# Groups here are atomic and not possessive, since Python before 3.11.5 gets a possessive group wrong.
_ELISION_BEFORE_ITALICS = re.compile(r"'''(?<=\w''')(?=[\w\[](?>(?:[^'\n]++|'(?!'))*)''(?!'))")
_ADDRESS = r"(?:(?:https?|ftps?|ircs?)://|mailto:)[^\s\[\]<>|{}]*+"
_EXTERNAL_LINK = re.compile(rf"\[(?:{_ADDRESS}|//[^\s\[\]]++)((?>(?:[^\[\]\n]|\[\[[^\[\]\n]*+\]\])*))\]", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"https?://[^\s\[\]<>|{}]*+")
# In Chinese and Serbian, -{zh-hans:A;zh-hant:B}- prints one of its spellings.
_SCRIPT_VARIANTS = re.compile(r"-\{(?:[A-Z]\|)?\s*+(?:[a-z-]++:)?([^{};]*+)[^{}]*+\}-")
_SWITCH = re.compile(r"__([^\W\d_]++(?>(?:_[^\W\d_]++)*))__")


def without_hidden_parts(source: str) -> str:
    """Drop comments, references, formulas and the like, and make what is in <nowiki> plain."""
    pieces, position = [], 0
    never_closed: set[str] = set()
    while start := _OPAQUE_START.search(source, position):
        pieces.append(source[position : start.start()])
        position = start.end()
        name = (start[1] or "").lower()
        if start[0].rstrip("> ").endswith("/") or name in never_closed:
            continue
        end = re.compile(rf"</{name}\s*>" if name else "-->", re.IGNORECASE).search(source, position)
        if end is None and not name:  # an open comment runs to the end, as on the wiki
            return "".join(pieces)
        if end is None:
            never_closed.add(name)
        elif name in ("nowiki", "pre"):
            pieces.append(_ENTITY_OR_SPECIAL.sub(as_entity, source[position : end.start()]))
        position = end.end() if end else position
        if name and name != "nowiki":
            pieces.append(" ")
    return "".join([*pieces, source[position:]])


def only_links_and_templates(source: str) -> str:
    if "<" not in source and "&lt;/ref&gt;" in source:  # copied out of an XML export, and still escaped
        source = unescape(source, {"&quot;": '"'})
    text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", without_hidden_parts(source)))
    text = _without_emphasis(_SCRIPT_VARIANTS.sub(r"\1", text))
    text = _BARE_ADDRESS.sub("", _EXTERNAL_LINK.sub(r"\1", text))
    return _SWITCH.sub(lambda match: match[0] if match[1] != match[1].upper() else "", text)


def as_entity(match: re.Match[str]) -> str:
    return match[0] if len(match[0]) > 1 else f"&#{ord(match[0])};"


def _without_emphasis(text: str) -> str:
    text = _ELISION_BEFORE_ITALICS.sub("&#39;", text)
    return _BOLD_OR_ITALIC.sub(lambda match: "&#39;" if len(match[0]) == 4 else "", text)
