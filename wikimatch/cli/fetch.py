"""`wikimatch fetch`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, working
from wikimatch.report.terminal import counted
from wikimatch.runtime.errors import InputError

_PER_SIDE = "With --unlinked, one a side, as LANG"


def fetch(
    langs: Annotated[
        str | None, Option(metavar="A,B", help="Articles are chosen in the first. Default: en,fr, or the dumps'.")
    ] = None,
    seed_page: Annotated[
        str | None, Option(metavar="TITLE", help="Take this page's link neighbourhood. Default: Algebraic geometry.")
    ] = None,
    unlinked: Annotated[
        bool, Option("--unlinked", help="Take the articles with no link to the other language, in a file a language.")
    ] = False,
    title_pairs: Annotated[
        bool, Option("--title-pairs", help="Take only the titles of linked articles, as a table for --dictionary.")
    ] = False,
    take_all: Annotated[
        bool, Option("--all", help="Take all pairs or unlinked articles, or with --limit a random sample.")
    ] = False,
    category: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Take the articles of this category. {_PER_SIDE}=NAME.")
    ] = None,
    titles: Annotated[
        list[str] | None, Option(metavar="FILE", help=f"Take the titles in this file, one a line. {_PER_SIDE}=FILE.")
    ] = None,
    depth: Annotated[
        int | None, Option(metavar="D", help="Links to follow (default 2), or levels of subcategories (default 0).")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            metavar="N", help="Stop at N a language; 0 is no limit. Default: 2,500 for a neighbourhood, 100,000 titles."
        ),
    ] = None,
    min_words: Annotated[int, Option(metavar="N", help="The fewest words on every side.")] = 1,
    min_distinct: Annotated[int, Option(metavar="N", help="The fewest distinct words on every side.")] = 1,
    seed: options.Seed = 0,
    contact: Annotated[
        str | None,
        Option(metavar="TEXT", help="Your e-mail address or user page, for a faster rate. Or set WIKIMATCH_CONTACT."),
    ] = None,
    api_url: Annotated[str | None, Option(metavar="URL", help="Your own wikis' api.php, with {lang} in it.")] = None,
    cache: Annotated[
        Path | None, Option(metavar="FILE", help="Where downloads are kept. Or set WIKIMATCH_CACHE.")
    ] = None,
    refresh: Annotated[bool, Option("--refresh", help="Fetch cached pages anew.")] = False,
    timeout: Annotated[float, Option(metavar="SECONDS", help="How long to wait for a silent wiki.")] = 30,
    dump: Annotated[
        list[str] | None,
        Option(
            metavar="LANG=FILE",
            help="Read a dump instead of the API. Repeat it for parts, or give a pattern or a folder.",
        ),
    ] = None,
    langlinks: Annotated[
        list[str] | None, Option(metavar="FILE", help=f"The first language's langlinks.sql.gz. {_PER_SIDE}=FILE.")
    ] = None,
    page_props: Annotated[
        list[str] | None,
        Option(metavar="LANG=FILE", help="With --unlinked, a dump's page_props.sql.gz, which has the Wikidata items."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help=f"Default: {options.FETCHED_CORPUS}, unlinked-{{lang}}.jsonl.gz or titles.tsv.",
        ),
    ] = None,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Build a corpus from Wikipedia's API or its dumps.

    An interrupted fetch carries on when the same command is run again.
    """
    from wikimatch.report.missing_links import unlinked_lines
    from wikimatch.report.summaries import fetch_lines
    from wikimatch.wikipedia.fetching import fetch_corpus
    from wikimatch.wikipedia.title_pairs import fetch_title_pairs
    from wikimatch.wikipedia.unlinked.fetching import DEFAULT_OUTPUT, fetch_unlinked

    if unlinked and seed_page is not None:
        raise InputError("--unlinked chooses articles by --category, --titles, --dump or --all, not by --seed-page.")
    if title_pairs and (unlinked or seed_page or category or titles or depth is not None):
        raise InputError("--title-pairs takes a random sample of all the linked articles, and no other choice of them.")
    if page_props and not unlinked:
        raise InputError("--page-props goes with --unlinked.")
    with working(scheduler, encoding) as progress:
        common: dict[str, Any] = {
            "langs": langs,
            "depth": depth,
            "limit": limit,
            "min_words": min_words,
            "min_distinct": min_distinct,
            "seed": seed,
            "contact": contact,
            "api_url": api_url,
            "cache": cache,
            "refresh": refresh,
            "timeout": timeout,
            "dumps": _dumps(dump),
            "force": force,
            "progress": progress,
        }
        if title_pairs:
            common["limit"] = 0 if take_all and limit is None else limit
            found = fetch_title_pairs(output or "titles.tsv", langlinks=_single(langlinks, "--langlinks"), **common)
            results, lines = [asdict(found)], [f"Wrote {counted(found.kept, 'pair')} of titles to {found.output}."]
            next_command = ["align", "LEFT", "RIGHT", "--langs", ",".join(found.langs), "--dictionary", found.output]
        elif unlinked:
            reports = fetch_unlinked(
                output or DEFAULT_OUTPUT,
                all_articles=take_all,
                category=_per_side(category, "--category", "NAME"),
                titles=_file_per_side(titles, "--titles"),
                langlinks=_file_per_side(langlinks, "--langlinks"),
                page_props=_file_per_side(page_props, "--page-props"),
                **common,
            )
            results, lines = list(map(asdict, reports)), unlinked_lines(reports)
            next_command = ["align", *(each.output for each in reports), "--review", "links.html"]
        else:
            report = fetch_corpus(
                output or options.FETCHED_CORPUS,
                seed_page=seed_page,
                all_pairs=take_all,
                category=_single(category, "--category"),
                titles=_single(titles, "--titles"),
                langlinks=_single(langlinks, "--langlinks"),
                **common,
            )
            results, lines, next_command = [asdict(report)], fetch_lines(report), ["rank", report.output]
    if as_json:
        print_json({"results": results})
    else:
        print_lines([*lines, f"Next: wikimatch {shlex.join(next_command)}"])


def _dumps(values: list[str] | None) -> dict[str, list[Path]]:
    parts: dict[str, list[Path]] = {}
    for value in values or ():
        [(lang, path)] = options.named_files([value], "--dump").items()
        parts.setdefault(lang, []).append(path)
    return parts


def _single(values: list[str] | None, option: str) -> str | None:
    if values and len(values) > 1:
        raise InputError(f"Give {option} once. Only --unlinked takes one for each side.")
    return values[0] if values else None


def _per_side(values: list[str] | None, option: str, kind: str) -> dict[str, str]:
    by_lang = {}
    for value in values or ():
        written, _, given = value.partition("=")
        if not (lang := written.strip().lower()) or not given:
            raise InputError(f"With --unlinked, {option} takes LANG={kind}, not {value!r}.")
        if lang in by_lang:
            raise InputError(f"Give {option} once for {lang}.")
        by_lang[lang] = given
    return by_lang


def _file_per_side(values: list[str] | None, option: str) -> dict[str, Path]:
    return {lang: options.path_after_equals(path) for lang, path in _per_side(values, option, "FILE").items()}
