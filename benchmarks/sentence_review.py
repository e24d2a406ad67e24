"""A whole book on the review page: how soon it opens and answers a key, and whether corrections hold.

It needs Chromium and Firefox, as the browser tests do. Name `chromium` or `firefox` to run only that one.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.sentences import BOOKS, gold_pairs
from tests.browser import ReviewPage, running_chromium, running_firefox
from tests.sentence_page import correct_each_kind, download_memory, units_of
from wikimatch import Matcher, write_review, write_sentences
from wikimatch.io.reading_options import reading_as
from wikimatch.results import Alignment

# A timer that is set in an animation frame fires after that frame is drawn.
_TIME_OF_FIRST_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
_TIME_EACH_KEY = """
    window.keyTimes = [];
    addEventListener("keydown", () => {
      const start = performance.now();
      requestAnimationFrame(() => setTimeout(() => keyTimes.push(performance.now() - start)));
    }, { capture: true });
"""


def aligned_book(decisions: Path | None = None) -> Alignment:
    book = gold_pairs(BOOKS, "1984.hu")[0]
    left, right = ({"1984": "\n".join(sentences)} for sentences in book.sides)
    with reading_as(lines="sentences"):
        return Matcher().align(left, right, langs=book.langs, pairs=decisions)


@contextmanager
def running(browser: str, folder: Path) -> Iterator[Any]:
    downloads = folder / browser
    downloads.mkdir()
    with running_chromium(folder / "profile") if browser == "chromium" else running_firefox(downloads) as driver:
        yield ReviewPage(driver, downloads)


def measure(browser: str, alignment: Alignment, folder: Path) -> str:
    """Return a row of the table for one browser."""
    with running(browser, folder) as page:
        page.open(folder / "book.html")
        opening = page.driver.execute_async_script(_TIME_OF_FIRST_FRAME)
        page.run(_TIME_EACH_KEY)
        for _ in range(20):
            page.press("n")
        expected = sorted(correct_each_kind(page, alignment.sentence_rows, times=10))
        key_times = page.run("return keyTimes")
        page.driver.refresh()
        is_download_exact = sorted(units_of(download_memory(page, folder / "page.tmx"))) == expected
        page.download(folder / "decisions.csv")
    write_sentences(aligned_book(folder / "decisions.csv"), folder / "run.tmx")
    is_next_run_exact = sorted(units_of(folder / "run.tmx")) == expected
    times = f"{opening / 1000:.2f} s | {median(key_times):.0f} ms | {max(key_times):.0f} ms"
    return f"| {browser} | {times} | {is_download_exact} | {is_next_run_exact} |"


def main(browsers: list[str]) -> None:
    alignment = aligned_book()
    with TemporaryDirectory() as scratch:
        page = Path(scratch, "book.html")
        write_review(alignment, page, sentences=True)
        print(f"{len(alignment.sentence_rows):,} rows, in a page of {page.stat().st_size / 1e6:.1f} MB")
        print("| Browser | Opens in | Median key | Slowest key | Download is exact | Next run is exact |")
        for browser in browsers:
            print(measure(browser, alignment, Path(scratch)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["chromium", "firefox"])
