"""The review page as one file, with its style, script and data inside it."""

from os import PathLike
from pathlib import Path

from wikimatch.io.files import check_writable
from wikimatch.report.review.contents import page_contents
from wikimatch.report.web.assembly import write_page
from wikimatch.results import Alignment

_OWN_SCRIPTS = "collection", "decisions", "download", "list", "pair", "candidates", "map", "keys", "main"


def write_review(alignment: Alignment, path: str | PathLike[str]) -> None:
    """Write a page on which to accept or reject the pairs, whole or not at all, over any file of that name."""
    check_writable(Path(path), force=True)
    write_page(
        Path(path),
        title="Review pairs",
        body="review/page.html",
        styles=["web/base.css", "review/page.css"],
        scripts=["web/text.js", "web/search.js", *(f"review/{name}.js" for name in _OWN_SCRIPTS)],
        contents=page_contents(alignment),
    )
