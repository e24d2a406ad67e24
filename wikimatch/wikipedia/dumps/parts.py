"""A dump that comes in parts: finding them, and reading them as one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import pairwise
from os import PathLike
from pathlib import Path

from wikimatch.runtime.errors import InputError
from wikimatch.wikipedia.dumps.pages import DumpPage, XmlDump
from wikimatch.wikipedia.site import Site

_DUMP_NAME = re.compile(r"\.xml(-p\d+p\d+)?(\.bz2|\.gz|\.xz)?$")
_PAGE_IDS = re.compile(r"-p(\d+)p(\d+)\.")
# The name of a dump begins with its wiki's database, which ends in the name of one of Wikimedia's projects.
_PROJECTS = "wiki|wiktionary|wikibooks|wikimedia|wikinews|wikiquote|wikisource|wikiversity|wikivoyage"
_OF_A_WIKI = re.compile(rf"\w+(?:{_PROJECTS})-(\d{{4}}-?\d\d-?\d\d)?")
_NUMBERED = re.compile(r"(articles|multistream|current)\d+\.")
_OFFSET_BITS = 44
# The older dumps' ranges of page ids join exactly. Those of Content File Exports skip the pages that were deleted.
_LARGEST_GAP = 0.001  # of the highest id


def parts_of(given: str | PathLike[str] | Sequence[str | PathLike[str]], lang: str) -> list[Path]:
    """From files, patterns and folders, in the order of their pages. A folder may hold other wikis' dumps too."""
    parts = []
    for path in map(Path, [given] if isinstance(given, str | PathLike) else given):
        if path.is_dir():
            found = [each for each in path.iterdir() if _DUMP_NAME.search(each.name)]
            found = [
                each for each in found if not _OF_A_WIKI.match(each.name) or each.name.startswith(f"{Site(lang).id}-")
            ]
        elif not path.exists() and set(str(path)) & set("*?["):
            matches = Path(path.anchor).glob(str(path.relative_to(path.anchor)))
            found = [each for each in matches if "-index" not in each.name and ".sql" not in each.name]
        else:
            found = [path]
        if not found:
            raise InputError(f"There is no XML dump of {Site(lang).id} in {path}.")
        parts += found
    if len(dates := {match[1] for path in parts if (match := _OF_A_WIKI.match(path.name)) and match[1]}) > 1:
        raise InputError(f"The parts of the {lang} dump are of different dates: {' and '.join(sorted(dates))}.")
    parts.sort(key=lambda path: (_page_ids(path) or (0, 0), path.name))
    for before, after in pairwise(parts):
        first, second = _page_ids(before), _page_ids(after)
        if before.resolve() == after.resolve() or (first and second and second[0] <= first[1]):
            raise InputError(f"A part of the {lang} dump is repeated: {before} and {after} hold the same pages.")
        if first and second and second[0] - first[1] - 1 > _allowed_gap(after, parts[-1]):
            raise InputError(f"A part of the {lang} dump is missing, between {before} and {after}.")
    return parts


def _page_ids(path: Path) -> tuple[int, int] | None:
    """The first and last, as its name states them."""
    return (int(match[1]), int(match[2])) if (match := _PAGE_IDS.search(path.name)) else None


def _allowed_gap(part: Path, last: Path) -> float:
    return 0 if ".xml-p" in part.name else max(_LARGEST_GAP * (_page_ids(last) or (0, 0))[1], 1000)


class Dump:
    """The high bits of a page's offset say which part it is in."""

    def __init__(self, paths: Sequence[Path], lang: str, stack: ExitStack) -> None:
        self._parts = [stack.enter_context(closing(XmlDump(path, lang))) for path in paths]
        self.site, self.size = self._parts[0].site, sum(path.stat().st_size for path in paths)
        self.name = str(paths[0]) + f" and {len(paths) - 1} more" * (len(paths) > 1)
        self.is_in_parts = len(paths) > 1 or bool(_page_ids(paths[0]) or _NUMBERED.search(paths[0].name))
        self.id_ranges: list[tuple[int, int]] = []  # of each part, once it is scanned

    def bytes_read(self) -> int:
        return sum(part.bytes_read() for part in self._parts[: len(self.id_ranges) + 1])

    def scan(self) -> Iterator[tuple[int, int, DumpPage]]:
        for number, part in enumerate(self._parts):
            lowest, highest = 1 << 62, 0
            for offset, length, page in part.scan():
                lowest, highest = min(lowest, page.id), max(highest, page.id)
                yield (number << _OFFSET_BITS) + offset, length, page
            self.id_ranges.append(_page_ids(part.path) or (lowest, highest))

    def page_at(self, offset: int, length: int) -> DumpPage:
        number, offset = divmod(offset, 1 << _OFFSET_BITS)
        return self._parts[number].page_at(offset, length)
