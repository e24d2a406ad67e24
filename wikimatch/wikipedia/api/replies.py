"""Putting together the parts of an answer about pages."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from wikimatch.wikipedia.api.client import Reply
from wikimatch.wikipedia.wiki import Page


def merged_pages(queries: Iterable[Reply]) -> tuple[dict[str, Reply], dict[str, Reply]]:
    """The pages that exist, by title, and the step that the wiki took from each title that it changed."""
    by_id: dict[int, Reply] = {}
    steps = {}
    for query in queries:
        for kind in ("normalized", "converted", "redirects"):
            steps.update({step["from"]: step for step in query.get(kind, ())})
        for part in query.get("pages", ()):
            if "pageid" in part and not part.get("missing"):
                page = by_id.setdefault(part["pageid"], {})
                for key, value in part.items():
                    page[key] = page.get(key, []) + value if isinstance(value, list) else value
    return {page["title"]: page for page in by_id.values()}, steps


def titles_by_lang(page: Reply) -> dict[str, str]:
    return {link["lang"]: link["title"] for link in page.get("langlinks", ())}


def page_record(title: str, pages: dict[str, Reply], steps: dict[str, Reply]) -> dict[str, Any] | None:
    """The `Page` that a title leads to, as the cache stores it."""
    visited, via_section = set(), False
    while title in steps:
        if title in visited:
            return None
        visited.add(title)
        via_section |= bool(steps[title].get("tofragment"))
        title = steps[title]["to"]
    if title not in pages:
        return None
    page, properties = pages[title], pages[title].get("pageprops", {})
    return asdict(
        Page(
            title=title,
            namespace=page["ns"],
            langlinks=titles_by_lang(page),
            redirects={each["title"]: bool(each.get("fragment")) for each in page.get("redirects", ())},
            via_section=via_section,
            disambiguation="disambiguation" in properties,
            wikidata=properties.get("wikibase_item"),
            length=page.get("length"),
        )
    )
