"""Correcting sentences on the review page, with the memory that should result worked out apart from the page."""

import shutil
from xml.etree import ElementTree

KINDS = "drop", "keep", "merge", "split", "link"


def units_of(path):
    """Return the two texts of each unit of a TMX file."""
    return [tuple(segment.text for segment in unit.iter("seg")) for unit in ElementTree.parse(path).iter("tu")]


def select_row(page, left_text):
    """Click the row with this left text."""
    script = """
        const cells = [...document.querySelectorAll(".sentence-row > :first-child > p")];
        cells.find((cell) => cell.textContent === arguments[0]).click();
    """
    page.run(script, left_text)


def download_memory(page, path):
    page.find("#download-memory").click()
    arrived = page._downloads / "sentences.tmx"
    page.wait_until(lambda: arrived.exists() and arrived.read_bytes().endswith(b"</tmx>"))
    return shutil.move(arrived, path)


def correct_each_kind(page, rows, times):
    """Make `times` corrections of each kind, and return the set of units that the memory should then have."""
    left_texts = [row.left_text for row in rows]
    expected = {(row.left_text, row.right_text) for row in rows if row.status == "paired"}

    def is_simple(row):
        return len(row.left_sentences) == len(row.right_sentences) == 1 and left_texts.count(row.left_text) == 1

    to_keep = [row for row in rows if row.status in ("doubtful", "out of date") and is_simple(row)]
    neighbours = [
        (first, second)
        for first, second in zip(rows[::2], rows[1::2], strict=False)
        if all(row.status == "paired" and is_simple(row) for row in (first, second))
        and second.right_sentences[0] == first.right_sentences[0] + 1
    ]
    places = iter(neighbours[:: len(neighbours) // (4 * times)])
    for number in range(times):
        for kind in KINDS:
            first, second = (to_keep[number], None) if kind == "keep" else next(places)
            select_row(page, first.left_text)
            if kind == "keep":
                page.press("y")
                expected.add((first.left_text, first.right_text))
                continue
            page.press(kind[0])
            expected.remove((first.left_text, first.right_text))
            if kind == "merge":
                expected.remove((second.left_text, second.right_text))
                expected.add((f"{first.left_text} {second.left_text}", f"{first.right_text} {second.right_text}"))
            if kind == "link":
                select_row(page, second.left_text)
                page.press("l")
                expected.remove((second.left_text, second.right_text))
                expected.add((first.left_text, second.right_text))
    return expected
