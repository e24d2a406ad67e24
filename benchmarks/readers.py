"""The readers of PDF files and crawls. Arguments name the parts: `pdf` and `crawl`.

`pdf` needs Chromium, LibreOffice Writer and fonts for five scripts. `crawl` needs wget.
"""

import html
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from benchmarks.data import in_hash_order
from benchmarks.heaps import corpus_named
from benchmarks.measure import WIKIMATCH, run_measured, timed
from wikimatch import Matcher, tokenize
from wikimatch.corpus.collections import as_collection

LANGS = ("en", "fa", "ar", "hi", "ja")
_N_DOCUMENTS = 30


def page_of(text: str, lang: str, more: str = "") -> str:
    direction = "rtl" if lang in ("fa", "ar") else "ltr"
    paragraphs = "".join(f'<p dir="{direction}">{html.escape(line)}</p>' for line in text.splitlines() if line.strip())
    return f'<!doctype html><html lang="{lang}" dir="{direction}"><meta charset="utf-8"><body>{paragraphs}{more}'


def print_with_chromium(pages: Sequence[Path], folder: Path) -> None:
    from base64 import b64decode

    from tests.browser import running_chromium

    with TemporaryDirectory() as profile, running_chromium(Path(profile)) as driver:
        for page in pages:
            driver.get(page.as_uri())
            printed = driver.execute_cdp_cmd("Page.printToPDF", {})
            (folder / f"{page.stem}.pdf").write_bytes(b64decode(printed["data"]))


def print_with_libreoffice(pages: Sequence[Path], folder: Path) -> None:
    with TemporaryDirectory() as profile:
        options = [f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", "--infilter=HTML (StarWriter)"]
        command = ["soffice", *options, "--convert-to", "pdf", "--outdir", str(folder), *map(str, pages)]
        subprocess.run(command, check=True, capture_output=True)


def share_surviving(originals: Sequence[str], read: Sequence[str]) -> float:
    """Return the share of the words that are read back. For Japanese those are pairs of characters."""
    counts = [[Counter(tokenize(text, "")) for text in texts] for texts in (originals, read)]
    return sum((a & b).total() for a, b in zip(*counts, strict=True)) / sum(a.total() for a in counts[0])


def sentence_pairs(english: dict[str, str], persian: dict[str, str]) -> set[tuple[str, ...]]:
    rows = Matcher().align(english, persian, langs="en,fa").sentence_pairs()
    return {tuple(" ".join(tokenize(text, "")) for text in (row.left_text, row.right_text)) for row in rows}


def pdf(folder: Path) -> None:
    corpus = corpus_named("opensource-guide")
    ids = in_hash_order(corpus.matched_ids(LANGS))[:_N_DOCUMENTS]
    texts = {lang: {f"{lang}-{n}": corpus.in_lang(lang)[key].text or "" for n, key in enumerate(ids)} for lang in LANGS}
    pages = [folder / f"{name}.html" for lang in LANGS for name in texts[lang]]
    for page in pages:
        lang = page.stem.partition("-")[0]
        page.write_text(page_of(texts[lang][page.stem], lang), encoding="utf-8")
    from_texts = sentence_pairs(texts["en"], texts["fa"])
    print(f"| Printed by | {' | '.join(LANGS)} | Sentence pairs, of {len(from_texts):,} | Reading |")
    for name, printer in (("Chromium", print_with_chromium), ("LibreOffice", print_with_libreoffice)):
        if not (printed := folder / name).exists():
            printed.mkdir()
            printer(pages, printed)
        seconds, collection = timed(partial(as_collection, printed, ""))
        read = {lang: {key: collection.by_id[key].text or "" for key in texts[lang]} for lang in LANGS}
        shares = [share_surviving(list(texts[lang].values()), list(read[lang].values())) for lang in LANGS]
        shares.append(len(sentence_pairs(read["en"], read["fa"]) & from_texts) / len(from_texts))
        print(f"| {name} | {' | '.join(f'{share:.3f}' for share in shares)} | {seconds:.1f} s |", flush=True)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Serve a folder on loopback, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=str(folder))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def crawled(site: Path, archive: Path) -> Path:
    """Crawl a folder with wget, and return the path of the WARC file, whose name is that of `archive` and a suffix."""
    with serving(site) as address, TemporaryDirectory() as scratch:
        command = ["wget", "--quiet", "--no-proxy", "--recursive", "--level=9", f"--warc-file={archive}", address]
        subprocess.run(command, cwd=scratch, check=False)
    return archive.with_name(f"{archive.name}.warc.gz")


def write_site(site: Path, texts: dict[str, Sequence[str]], picture_bytes: int = 0) -> None:
    """Write each language's pages to a subfolder, with a picture in each if it has a size. A menu leads to them all."""
    names = []
    for lang, own_texts in texts.items():
        (site / lang).mkdir(parents=True)
        for number, text in enumerate(own_texts):
            names.append(f"{lang}/{number}.html")
            picture = f'<img src="{number}.png">' * bool(picture_bytes)
            (site / names[-1]).write_text(page_of(text, lang, picture), encoding="utf-8")
            if picture_bytes:
                (site / lang / f"{number}.png").write_bytes(os.urandom(picture_bytes))
    (site / "index.html").write_text("<nav>" + "".join(f'<a href="{name}">Page</a>' for name in names) + "</nav>")


def crawl(folder: Path) -> None:
    leads = corpus_named("wiki-leads-en-fr")
    ids = in_hash_order(leads.matched_ids(["en", "fr"]))
    print("| Pages | Pictures | Archive | `info` |")
    for n_pairs, picture_bytes in ((150, 0), (1500, 0), (150, 1_000_000)):
        site = folder / "site"
        write_site(
            site,
            {lang: [leads.in_lang(lang)[key].text or "" for key in ids[:n_pairs]] for lang in ("en", "fr")},
            picture_bytes,
        )
        archive = crawled(site, folder / f"crawl-{n_pairs}-{picture_bytes}")
        shutil.rmtree(site)
        reading, _ = timed(partial(as_collection, archive, ""))
        _, megabytes = run_measured([*WIKIMATCH, "info", archive])
        size = f"{archive.stat().st_size / 1e6:.0f} MB"
        print(f"| {2 * n_pairs:,} | {bool(picture_bytes)} | {size} | {reading:.2f} s to read, {megabytes:.0f} MB |")


if __name__ == "__main__":
    for part in (pdf, crawl):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as scratch_folder:
                part(Path(scratch_folder))
