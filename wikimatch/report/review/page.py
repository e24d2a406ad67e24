"""The review page as one file, with its style, script and data inside it."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template

from wikimatch.io.files import check_writable, written_whole
from wikimatch.report.review.contents import page_contents
from wikimatch.results import Alignment

# They become one module, in this order.
_SCRIPTS = "text collection decisions download search list pair candidates map keys main"


def write_review(alignment: Alignment, path: str | PathLike[str]) -> None:
    """Write a page on which to accept or reject the pairs, whole or not at all, over any file of that name."""
    check_writable(Path(path), force=True)
    style, script = _asset("page.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    contents = json.dumps(page_contents(alignment), ensure_ascii=False, separators=(",", ":"))
    page = Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        contents=contents.replace("<", "\\u003c"),  # only "<" can end a script element or open a comment in it
    )
    with written_whole(Path(path)) as partial:
        partial.write_bytes(page.encode())


def _asset(name: str) -> str:
    return (files("wikimatch.report.review") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
