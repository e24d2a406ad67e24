"""What `fetch` costs: API requests, dump pages a second beside wikiextractor, and memory."""

import bz2
import sys
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.sax.saxutils import escape

from joblib import cpu_count

from benchmarks.data import data_folder
from benchmarks.measure import WIKIMATCH, run_measured
from benchmarks.simulated_wikis import counting_requests
from tests.wikis import mediawiki
from tests.wikis.proxy import running_proxy
from wikimatch import fetch_corpus, fetch_unlinked
from wikimatch.runtime.batches import batches
from wikimatch.wikipedia.api.pacing import RATE_WITH_CONTACT, RATE_WITHOUT_CONTACT

LANGS = ("en", "fr")
N_API_PAIRS = 1000
WIKIPEDIAS_REPLY_CAP = 12 * 2**20
PAIRED_ONE_IN = 5
PAGES_PER_STREAM = 100


def api_requests(folder: Path) -> None:
    if not mediawiki.is_installed():
        print(f"API requests skipped. They need MediaWiki: {mediawiki.HOW_TO_INSTALL}")
        return
    pages = {
        lang: {f"Page {number}": f"Words. [[{other}:Page {number}]]" for number in range(N_API_PAIRS)}
        for lang, other in (LANGS, LANGS[::-1])
    }
    with mediawiki.running_wikis(folder, pages, WIKIPEDIAS_REPLY_CAP) as wikis, running_proxy(wikis.port) as proxy:
        report = fetch_corpus(folder / "api.jsonl", all_pairs=True, api_url=proxy.api_url, cache=folder / "cache")
        print(f"API: {len(proxy.requests)} requests for {report.kept:,} pairs")


def requests_at_scale(folder: Path) -> None:
    def report(job: str, n_partner: int, fetch: Callable[..., object], **more: Any) -> None:
        with counting_requests(n_partner) as (options, requests):
            fetch(folder / ("{lang}.jsonl" if fetch is fetch_unlinked else "c.jsonl"), force=True, **options, **more)
        minutes = " | ".join(f"{len(requests) / rate:.0f}" for rate in (RATE_WITH_CONTACT, RATE_WITHOUT_CONTACT))
        print(f"| {job} | {n_partner:,} | {len(requests):,} | {minutes} |", flush=True)

    print("| Job | Partner's articles | Requests | Minutes with a contact | Without |")
    for size in (5000, 100_000, 1_000_000):
        report("2,000 pairs", size, fetch_corpus, all_pairs=True, limit=2000)
    report("The paper's corpus", 1_000_000, fetch_corpus, all_pairs=True, min_words=500, min_distinct=100, limit=2448)
    for size in (100_000, 1_000_000, 3_000_000):
        report("Two categories, unlinked", size, fetch_unlinked, category={"en": "A", "fa": "A"})


def write_dump(path: Path, lang: str, n_pages: int) -> None:
    """Real pages, repeated under new titles."""
    texts = [escape(page.read_text(encoding="utf-8")) for page in sorted((data_folder("wikitext") / lang).iterdir())]
    pages = (
        f"  <page>\n    <title>Page {number}</title>\n    <ns>0</ns>\n    <id>{number}</id>\n    <revision>\n"
        f'      <id>{number}</id>\n      <text xml:space="preserve">{text}</text>\n    </revision>\n  </page>\n'
        # One text short, so that every fifth page is not always the same few.
        for number, text in zip(range(1, n_pages + 1), cycle(texts[1:]))
    )
    namespaces = '<namespaces>\n<namespace key="10">Template</namespace>\n</namespaces>'
    site = f"<siteinfo>\n<base>https://{lang}.wikipedia.org/wiki/Main_Page</base>\n{namespaces}\n</siteinfo>"
    streams = (f"<mediawiki>\n{site}\n", *map("".join, batches(pages, PAGES_PER_STREAM)), "</mediawiki>\n")
    with path.open("wb") as file:
        for stream in streams:
            file.write(bz2.compress(stream.encode()) if path.suffix == ".bz2" else stream.encode())


def from_dumps(folder: Path, suffix: str, n_pages: int, *, with_peer: bool) -> None:
    dumps = {lang: folder / f"{lang}-{n_pages}{suffix}" for lang in LANGS}
    for lang, path in dumps.items():
        write_dump(path, lang, n_pages)
    rows = ",".join(f"({number},'fr','Page {number}')" for number in range(1, n_pages + 1, PAIRED_ONE_IN))
    (folder / "links.sql").write_text(f"INSERT INTO `langlinks` VALUES {rows};\n")
    sources = [*(f"--dump={lang}={path}" for lang, path in dumps.items()), "--langlinks", folder / "links.sql"]
    seconds, megabytes = run_measured([*WIKIMATCH, "fetch", *sources, "-o", folder / "dump.jsonl", "--force"])
    size = sum(path.stat().st_size for path in dumps.values()) / 1e6
    line = (
        f"{2 * n_pages:,} pages, {size:,.0f} MB of {suffix}: {2 * n_pages / seconds:,.0f} pages/s, {megabytes:.0f} MB"
    )
    if with_peer:
        # Without templates it is at its fastest. It cannot choose pages, so it cleans them all.
        peer = [sys.executable, "-m", "wikiextractor.WikiExtractor", "--no-templates", "--json", "-o", folder / "out"]
        theirs = sum(run_measured([*peer, "--processes", cpu_count(), path])[0] for path in dumps.values())
        if sum(len(part.read_bytes().splitlines()) for part in (folder / "out").glob("*/*")) < n_pages:
            sys.exit("wikiextractor did not extract the pages.")
        line += f"; wikiextractor {2 * n_pages / theirs:,.0f} pages/s; {theirs / seconds:.1f} times as fast"
    print(line)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        requests_at_scale(Path(scratch))
        from_dumps(Path(scratch), ".xml.bz2", 1000, with_peer=True)
        from_dumps(Path(scratch), ".xml", 1000, with_peer=True)
        from_dumps(Path(scratch), ".xml", 10_000, with_peer=False)
        api_requests(Path(scratch))
