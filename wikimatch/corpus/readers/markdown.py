"""Markdown and MDX. They are turned into HTML, which is then read like any page."""

import re
import tomllib
from functools import cache
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from wikimatch.corpus.readers.web_pages import Contents, page_contents
from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 60
_MAX_FRONT_MATTER_CHARACTERS = 50_000

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:[ \t]*\n|#.*\n)*[\w\"'\[-]\S*.*[:=\]](?s:.*?))^(?:\1|\.\.\.)[ \t]*$", re.M
)
# Code and escaped braces are matched first, so that what only looks like a tag stays as it is.
_CODE = r"(?P<code>^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`|\\[{}])"
_LISTING_IN_TAGS = (
    r"\{\{[<%]\s*highlight\b(?s:.{0,20000}?)\{\{[<%]\s*/highlight\s*[>%]\}\}"
    r"|\{%-?\s*(?P<liquid>highlight|comment)\b(?s:.{0,20000}?)\{%-?\s*end(?P=liquid)\s*-?%\}"
)
# Hugo's shortcodes, Liquid's and Jinja's tags, and the attributes of kramdown and Pandoc.
_TEMPLATE_TAG = r"\{\{[^{}]{0,2000}\}\}|\{%[^{}]{0,2000}%\}|\{[:#][^{}\n]{1,200}\}|\{\.[\w-][^{}\n]{0,200}\}"
# A shortcode shows this attribute as its text.
_SHOWN_ATTRIBUTE = re.compile(r"\b(?:text|caption)=\"([^\"]*)\"")
# MkDocs has attribute lists, icons, a table of contents and included files.
_MKDOCS = (
    r"(?<=[\s)])\{ (?:[.#][\w-]|[\w-]+=)[^{}\n]{0,200}\}|:(?:material|fontawesome|octicons|simple)-[\w-]+:"
    r"|^\[TOC\]$|^--8<--.*"
)
# The fences of an admonition or a tab, whose title stays, and the kind of a GitHub alert.
_ADMONITION = (
    r"^[ \t]*(?P<block>:::+|!!!|\?\?\?\+?|===(?= \"))[ \t]*[\w.-]*(?: inline(?: end)?)?"
    r"(?:\[(?P<label>.*)\]|[ \t]*\"(?P<quoted>.*)\"|[ \t]+(?P<bare>\w.*))?|(?<=> )\[![A-Z]+\]"
)
# Docusaurus takes imports in a .md file too.
_IMPORT = r"^import .* from ['\"].*['\"];?$"
_NOT_PROSE = re.compile("|".join([_CODE, _LISTING_IN_TAGS, _TEMPLATE_TAG, _MKDOCS, _ADMONITION, _IMPORT]), re.MULTILINE)
_EXPRESSION = r"\{(?:[^{}]|\{[^{}]{0,2000}\}){0,2000}\}"
# A statement can only begin a block.
_MDX_SCRIPT = rf"^(?<![^\n]\n)(?:import|export)\s.*(?:\n.+)*|\{{/\*(?s:.{{0,20000}}?)\*/\}}|{_EXPRESSION}"
_NOT_PROSE_IN_MDX = re.compile(rf"{_CODE}|{_MDX_SCRIPT}|(?P<block>^[ \t]*</?[A-Z][^<>]{{0,2000}}>[ \t]*$)", re.M)
_ATTRIBUTE_WITH_SCRIPT = re.compile(rf"{_CODE}|(?<=\w=){_EXPRESSION}", re.MULTILINE)
_COMPONENT_NAME = re.compile(r"(?<=<)(/?)([A-Z][\w.]*)")
_INDENTED_ADMONITION = re.compile(r"^(?:!!!|\?\?\?|=== \").*\n(?:[ \t]*\n|(?:    |\t).*\n?)+", re.MULTILINE)
_START_TAG = re.compile(r"<([a-z][\w-]*)(?:\s[^>]*)?(?<!/)>", re.IGNORECASE)
_END_TAG = re.compile(r"</([a-z][\w-]*)", re.IGNORECASE)
_NEEDS_NO_END_TAG = {"br", "wbr", "hr", "img", "input", "source", "p", "li", "dt", "dd", "tr", "th", "td", "a"}


def markdown_contents(source: Source) -> Contents:
    text = source.text()
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source} is over the limit of {MAX_CHARACTERS:,} characters for Markdown.")
    metadata: dict[str, Any] = {}
    if front_matter := _FRONT_MATTER.match(text[:_MAX_FRONT_MATTER_CHARACTERS]):
        metadata, text = _metadata(front_matter[1], front_matter[2], source), text[front_matter.end() :]
    is_mdx = source.suffix == ".mdx"
    parser, state = _parser(has_indented_code=not is_mdx), {}  # type: ignore[var-annotated]
    tokens = parser.parse(_prose(text, is_mdx=is_mdx), state)
    # The parser would drop whatever lies deeper than its own limit, without a word.
    if any(token.level >= MAX_DEPTH for token in tokens):
        raise InputError(f"{source} is nested over {MAX_DEPTH} levels deep, which is the limit.")
    _keep_unclosed_tags_as_text(tokens)
    contents = page_contents(parser.renderer.render(tokens, parser.options, state), str(source))
    title, lang = (_scalar(metadata, *keys) for keys in (["title"], ["lang", "language", "locale"]))
    if not title and tokens and tokens[0].tag == "h1":
        title = contents.text.partition("\n")[0]
    return contents._replace(title=title or None, declared_lang=lang or None)


def _keep_unclosed_tags_as_text(tokens: list[Token]) -> None:
    """A sentence may name a tag, such as <select>. As an element, that would swallow the rest of the file."""
    closed = {name.lower() for token in tokens for name in _END_TAG.findall(token.content)} | _NEEDS_NO_END_TAG
    for part in (part for token in tokens for part in token.children or () if part.type == "html_inline"):
        if (tag := _START_TAG.fullmatch(part.content)) and tag[1].lower() not in closed:
            part.type = "text"


def _prose(text: str, *, is_mdx: bool) -> str:
    """Return the text without what only a site generator reads."""

    def replacement(match: re.Match[str]) -> str:
        groups = match.groupdict()
        if groups["block"]:
            title = groups.get("label") or groups.get("quoted") or groups.get("bare") or ""
            return f"\n{title}\n"
        shown = match[0].startswith("{{") and _SHOWN_ATTRIBUTE.search(match[0])
        return groups["code"] or (shown[1] if shown else "")

    text = _INDENTED_ADMONITION.sub(lambda match: re.sub(r"\n(    |\t)", "\n", match[0].replace("\n", "\n\n", 1)), text)
    if is_mdx:
        text = _ATTRIBUTE_WITH_SCRIPT.sub(lambda match: match["code"] or '""', text)
        text = _NOT_PROSE_IN_MDX.sub(replacement, text)
        # A component such as <Details> or <Link> is not the HTML element of that name.
        text = re.sub(
            f"{_CODE}|{_COMPONENT_NAME.pattern}", lambda match: match["code"] or f"{match[3]}x-part", text, flags=re.M
        )
    return _NOT_PROSE.sub(replacement, text)


def _metadata(fence: str, text: str, source: Source) -> dict[str, Any]:
    try:
        # This loader keeps every value as text, so that the language "no" is not taken for False.
        parsed = tomllib.loads(text) if fence == "+++" else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        warn(f"The front matter of {source} is malformed, so its title and language were not read.")
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _scalar(metadata: dict[str, Any], *keys: str) -> str:
    return next((" ".join(metadata[key].split()) for key in keys if isinstance(metadata.get(key), str)), "")


@cache
def _parser(*, has_indented_code: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 10}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin).use(deflist_plugin).use(tasklists_plugin)
    return parser if has_indented_code else parser.disable("code")
