"""A page for a browser as one file, with its style, script and data inside it."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import regex

from wikimatch.io.files import written_whole

_LINE_BREAK = regex.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_UNSHOWABLE = regex.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_DIRECTION_OVERRIDE = regex.compile(r"[\u202d\u202e]")


def write_page(
    path: Path, *, title: str, body: str, styles: Sequence[str], scripts: Sequence[str], contents: dict[str, Any]
) -> None:
    """Write a page that needs no other file and may load none, whole or not at all.

    `body`, `styles` and `scripts` name assets: `web/text.js` is `wikimatch/report/web/assets/text.js`. The scripts
    become one module, in their order. They find `contents` as JSON in the element of that id.
    """
    style = "\n".join(_asset(name) for name in styles)
    script = "\n".join(_asset(name) for name in scripts)
    page = Template(_asset("web/frame.html")).substitute(
        title=title,
        body=_asset(body),
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        # Only "<" can end a script element or open a comment in it.
        contents=compact_json(contents).replace("<", "\\u003c"),
    )
    with written_whole(path) as partial:
        partial.write_bytes(page.encode())


def compact_json(value: object) -> str:
    """Return JSON with no spaces and no needless escapes."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def displayable(text: str) -> str:
    """Return the text with one kind of line break, and no characters that cannot be shown or that reverse it."""
    text = _LINE_BREAK.sub("\n", text)
    text = _UNSHOWABLE.sub("\ufffd", text)
    return _DIRECTION_OVERRIDE.sub("", text)


def _asset(name: str) -> str:
    package, file_name = name.split("/")
    return (files(f"wikimatch.report.{package}") / "assets" / file_name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    """Return the hash by which the content security policy allows this script or style, and no other."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
