"""The error for a matrix that was given where a corpus goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wikimatch.runtime.errors import InputError


@contextmanager
def naming_a_stray_matrix(corpus: str | None) -> Iterator[None]:
    """Read as a corpus, a matrix fails with errors that say nothing of the cause."""
    try:
        yield
    except InputError as error:
        from wikimatch.corpus.readers.matrix_files import is_square_matrix

        if corpus and is_square_matrix(Path(corpus)):
            raise InputError(f"{corpus} is a matrix. Give each of the two as --matrix NAME=FILE.") from error
        raise
