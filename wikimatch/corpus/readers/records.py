"""Records, which are dicts, from JSON Lines, JSON arrays and Parquet."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from wikimatch.io.sources import Source, numbered_lines
from wikimatch.runtime.errors import InputError

Records = Iterator[tuple[int, dict[str, Any]]]  # each with its line, or its number in an array

_DECODER = json.JSONDecoder(strict=False)
_BATCH_BYTES, _CELL_BYTES = 64_000_000, 8


def json_records(source: Source) -> Records:
    """One object a line, an array of objects or of texts, an object that holds such an array, or one of columns."""
    first = next(numbered_lines(source), (0, ""))[1]
    if first.startswith("[") or (first == "{" or _array_in(first)):
        return _whole(source)
    return _line_by_line(source)


def _line_by_line(source: Source) -> Records:
    for number, line in numbered_lines(source):
        if not isinstance(record := _parsed(line, source, number), dict):
            raise InputError(
                f'{source}, line {number}: each line must be one JSON object, like {{"id": "a", "text": "…"}}.'
            )
        yield number, record


def _whole(source: Source) -> Records:
    found = _parsed(source.text(), source, 1)
    for number, each in enumerate(_inner_array(found) or [found] if isinstance(found, dict) else found, start=1):
        if not isinstance(each, dict | str):
            raise InputError(f"{source}: item {number} is neither an object nor a text.")
        yield number, each if isinstance(each, dict) else {"text": each}


def _array_in(line: str) -> list[Any]:
    with suppress(RecursionError, ValueError):
        return _inner_array(json.loads(line))
    return []


def _inner_array(found: Any) -> list[Any]:
    """As in {"data": [{…}, {…}]}, unless the object is itself a document."""
    if isinstance(found, dict) and (records := _records_of_columns(found)):
        return records
    if not isinstance(found, dict) or {"id", "text"} & set(found):
        return []
    arrays = [each for each in found.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    return arrays[0] if len(arrays) == 1 else []


def _records_of_columns(found: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of a frame as pandas writes it by default, with an object from row to value for each column."""
    columns = list(found.values())
    if not columns or not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    if "translation" in found or "counts" in found:
        return []
    has_own_index = not all(map(str.isdecimal, columns[0]))
    return [
        ({"id": row} if has_own_index else {}) | {name: column[row] for name, column in found.items()}
        for row in columns[0]
    ]


def _parsed(text: str, source: Source, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except (RecursionError, ValueError):
        cause = "nested too deeply, or a number too long"
    raise InputError(f"{source}, line {line}: broken JSON ({cause}).")


def pyarrow_for(job: str) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{job} needs the parquet extra. In the checkout: pip install '.[parquet]'") from None
    return pyarrow


def parquet_records(source: Source) -> Records:
    pyarrow = pyarrow_for(f"Reading {source}")
    try:
        file = pyarrow.parquet.ParquetFile(BytesIO(source.data))
        metadata, size, number = file.metadata, 0, 0
        groups = [metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)]
        source.check_unpacked(sum(groups) + _CELL_BYTES * metadata.num_rows * metadata.num_columns)
        # A value that repeats is stored once, so the true size shows only as the rows are read.
        for batch in file.iter_batches(max(_BATCH_BYTES // max(*groups, 1, 1), 8), use_threads=False):
            source.check_unpacked(size := size + batch.nbytes)
            for record in batch.to_pylist():
                yield (number := number + 1), record
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{source} is damaged, or is not a Parquet file.") from error
