"""The limits on the size of input, and reading a file's bytes within them."""

import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from wikimatch.io.files import COMPRESSIONS, open_bytes, reading
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import require_memory

MOST_DOCUMENT_CHARACTERS = 16_000_000
MOST_LINE_CHARACTERS = 100_000_000  # JSON may spend six on each of a document's
MOST_FILE_BYTES = 4_000_000_000
# Text shrinks about fivefold. A file that swells far more is refused long before the limit above.
_MOST_SWELLING, _ALWAYS_ALLOWED_BYTES = 200, 128_000_000
_CHUNK = 1 << 22
STANDARD_INPUT = Path("-")


def check_size(path: Path, size: int, stored: int, most: int = MOST_FILE_BYTES) -> None:
    """`size` is what the file holds, and `stored` what it takes on disk."""
    if size > most:
        raise InputError(f"{path} is over the limit of {most / 1e6:,.0f} MB. Split it.")
    if size > max(_ALWAYS_ALLOWED_BYTES, _MOST_SWELLING * stored):
        raise InputError(f"{path} unpacks to over {_MOST_SWELLING} times its size, which is the limit.")


def _chunks(path: Path, most: int) -> Iterator[bytes]:
    with reading(path), sys.stdin.buffer if path == STANDARD_INPUT else open_bytes(path) as stream:
        size, stored = 0, path.stat().st_size if path.suffix.lower() in COMPRESSIONS else most
        while chunk := stream.read(_CHUNK):
            check_size(path, size := size + len(chunk), stored, most)
            yield chunk


def limited_contents(path: Path, most: int) -> bytes:
    """A file is measured before it is held, so that refusing it takes no memory."""
    if path != STANDARD_INPUT and path.is_file():
        size = sum(map(len, _chunks(path, most))) if path.suffix.lower() in COMPRESSIONS else path.stat().st_size
        check_size(path, size, size, most)
        if size > _CHUNK:
            require_memory(3 * size, f"Reading {path}", "Split it.")
    contents = BytesIO()
    contents.writelines(_chunks(path, most))
    return contents.getvalue()
