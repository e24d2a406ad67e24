"""`wikimatch fetch`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say, working


def fetch(
    langs: Annotated[
        str | None, Option(metavar="A,B", help="Articles are chosen in the first. Default: en,fr, or the dumps'.")
    ] = None,
    seed_page: Annotated[
        str | None, Option(metavar="TITLE", help="Take this page's link neighbourhood. Default: Algebraic geometry.")
    ] = None,
    all_pairs: Annotated[bool, Option("--all", help="Take all pairs, or with --limit a random sample.")] = False,
    category: Annotated[str | None, Option(metavar="NAME", help="Take the articles of this category.")] = None,
    titles: Annotated[Path | None, Option(metavar="FILE", help="Take the titles in this file, one a line.")] = None,
    depth: Annotated[
        int | None, Option(metavar="D", help="Links to follow (default 2), or levels of subcategories (default 0).")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Stop at N pairs; 0 is no limit. Default: 2,500 for a neighbourhood.")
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
        list[str] | None, Option(metavar="LANG=FILE", help="Read an XML dump instead of the API; one a language.")
    ] = None,
    langlinks: Annotated[Path | None, Option(metavar="FILE", help="The first language's langlinks.sql.gz.")] = None,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The corpus file.")] = Path(
        options.FETCHED_CORPUS
    ),
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Build a corpus from Wikipedia's API or its dumps.

    An interrupted fetch carries on when the same command is run again.
    """
    from wikimatch.report.summaries import fetch_lines
    from wikimatch.wikipedia.fetching import fetch_corpus

    with working(scheduler, encoding) as progress:
        report = fetch_corpus(
            output,
            langs=langs,
            seed_page=seed_page,
            all_pairs=all_pairs,
            category=category,
            titles=titles,
            depth=depth,
            limit=limit,
            min_words=min_words,
            min_distinct=min_distinct,
            seed=seed,
            contact=contact,
            api_url=api_url,
            cache=cache,
            refresh=refresh,
            timeout=timeout,
            dumps=options.named_files(dump, "--dump"),
            langlinks=langlinks,
            force=force,
            progress=progress,
            notify=say,
        )
    if as_json:
        print_json({"results": [asdict(report)]})
    else:
        print_lines([*fetch_lines(report), f"Next: wikimatch rank {shlex.quote(str(output))}"])
