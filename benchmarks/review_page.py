"""How fast a large review page opens and answers keys in Chromium.

The arguments are the folders of other checkouts, whose pages are measured in turn with this one's.
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.measure import timed
from tests.browser import running_chromium

REPEATS = 9

# Each checkout runs this with its own code: 10,000 pairs, and 20,000 documents with no pair.
WRITE_PAGE = """
import runpy
import sys
from pathlib import Path
from wikimatch import Document

helpers = runpy.run_path(str(next(Path("tests").rglob("test_review_page.py"))))
numbered_pairs, written = helpers["numbered_pairs"], helpers["written"]
others = [[Document(f"{lang}{n}", lang, f"alone {n} " * 40) for n in range(10_000)] for lang in ("en", "fr")]
written(numbered_pairs(10_000, subject="cats " * 80), sys.argv[1], others=others)
"""

# This returns the mean milliseconds from a key press to the finished layout.
PRESS_KEY = """
const presses = 20;
const start = performance.now();
for (let count = 0; count < presses; count += 1) {
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: arguments[0], bubbles: true }));
  document.body.getBoundingClientRect();
}
return (performance.now() - start) / presses;
"""


def milliseconds_on(page: Path, driver: Any) -> dict[str, float]:
    driver.get("about:blank")
    times = {"Open": 1000 * timed(lambda: driver.get(page.as_uri()))[0]}
    times["Next"] = driver.execute_script(PRESS_KEY, "j")
    times["Accept"] = driver.execute_script(PRESS_KEY, "a")
    driver.execute_script("document.getElementById('accept-rest').click()")
    times["Reject, with all decided"] = driver.execute_script(PRESS_KEY, "r")
    driver.get("about:blank")
    times["Open, with all decided"] = 1000 * timed(lambda: driver.get(page.as_uri()))[0]
    driver.execute_script("localStorage.clear()")
    return times


def main(checkouts: list[str]) -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as folder:
        pages = {checkout: Path(folder, f"{number}.html") for number, checkout in enumerate(checkouts)}
        for checkout, page in pages.items():
            subprocess.run([sys.executable, "-c", WRITE_PAGE, page], cwd=checkout, check=True)
        with running_chromium(Path(folder, "profile")) as driver:
            for _ in range(REPEATS):
                for checkout, page in pages.items():
                    for step, milliseconds in milliseconds_on(page, driver).items():
                        times[step][checkout].append(milliseconds)
    print(f"| Median, in ms | {' | '.join(checkouts)} |")
    for step, by_checkout in times.items():
        print(f"| {step} | {' | '.join(f'{median(own):.1f}' for own in by_checkout.values())} |")


if __name__ == "__main__":
    main([".", *sys.argv[1:]])
