"""The review page as one file, with its style, script and data inside it."""

from os import PathLike
from pathlib import Path

from wikimatch.io.files import check_writable
from wikimatch.report.review.contents import listed_pairs, page_contents
from wikimatch.report.web.assembly import write_page
from wikimatch.results import Alignment

_OWN_SCRIPTS = "collection", "storage", "decisions", "download", "list", "pair", "candidates", "map", "keys"


def write_review(alignment: Alignment, path: str | PathLike[str], *, sentences: bool = False) -> None:
    """Write a page on which to accept or reject the pairs, whole or not at all, over any file of that name.

    With `sentences`, the page also shows each pair's aligned sentences, and lets a person correct them.
    """
    check_writable(Path(path), force=True)
    contents = page_contents(alignment)
    styles = ["web/base.css", "review/page.css"]
    scripts = ["web/text.js", "web/search.js", *(f"review/{name}.js" for name in _OWN_SCRIPTS)]
    if sentences:
        from wikimatch.report.review.sentences import SCRIPTS, STYLES, sentence_contents

        positions = [(pair.left, pair.right) for pair, _, _ in listed_pairs(alignment)]
        contents["sentences"] = sentence_contents(alignment, positions)
        styles += STYLES
        scripts += SCRIPTS
    write_page(
        Path(path),
        title="Review pairs",
        body="review/page.html",
        styles=styles,
        scripts=[*scripts, "review/main.js"],
        contents=contents,
    )
