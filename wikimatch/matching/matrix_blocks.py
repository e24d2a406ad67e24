"""New subjects of a matrix: a row each, of dissimilarities to the training subjects."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.matrix_files import LabelledMatrix, as_labelled
from wikimatch.corpus.matrix_labels import only_counts, restored
from wikimatch.features.checks import checked_block
from wikimatch.features.matrix import MatrixCondition
from wikimatch.runtime.arrays import Bools, Integers
from wikimatch.runtime.errors import InputError


def read_block(training: MatrixCondition, source: Any, name: str) -> tuple[list[Any], MatrixCondition]:
    """The rows' ids, and the rows with their columns in the training matrix's order."""
    labels, needed = training.labels, np.sort(training.rows)
    table = _by_rows(as_labelled(source, training.name, labels), [labels[at] for at in needed], len(labels))
    positions = _column_positions(table.columns, labels, needed, name)
    if positions is None:
        shape: Any = getattr(table.values, "shape", ())
        if len(shape) == 2 and shape[0] == len(labels) != shape[1]:
            raise InputError(f"{name} has a row for each training subject, where it needs a column. Transpose it.")
        block = checked_block(table.values, len(labels), name, labels=(table.rows, table.columns))
    else:
        named = table.rows, [labels[at] for at in needed]
        block = np.zeros((len(table.values), len(labels)))  # a subject that training left out needs no column
        block[:, needed] = checked_block(table.values[:, positions], len(needed), name, labels=named)
    ids: list[Any] = list(range(len(block))) if table.rows is None else list(map(cell_id, table.rows))
    if repeated := [each for each, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{name} has two rows with the label {repeated[0]!r}.")
    return ids, replace(training, matrix=block, rows=np.arange(len(block)))


def repeats_training(block: MatrixCondition, training: MatrixCondition) -> Bools:
    """True for a row that is a training subject's own. On a coarse scale, a 0 alone does not show that."""
    rows = training.fit().dissimilarities(block)
    nearest, typical = training.fit().dissimilarities(training.take(rows.argmin(axis=1))), rows.mean(axis=1)
    return (rows.min(axis=1) <= 1e-6 * typical) & (np.abs(rows - nearest).mean(axis=1) <= 0.01 * typical)


def _by_rows(table: LabelledMatrix, needed: list[str], n_labels: int) -> LabelledMatrix:
    """Turned over, if its labels show that the training subjects run down it."""

    def has_all(labels: list[str] | None) -> bool:
        return labels is not None and set(restored(labels, needed)) >= set(needed)

    if has_all(table.rows) and not has_all(table.columns) and table.values.shape[1] < len(table.values) <= n_labels:
        return LabelledMatrix(table.values.T, table.columns, table.rows)
    return table


def _column_positions(columns: list[str] | None, labels: list[str], needed: Integers, name: str) -> list[int] | None:
    """Of the `needed` labels. None if one side or the other has no real labels, so that order alone counts."""
    if columns is None:
        return None
    found = restored(columns, labels)
    positions = {label: at for at, label in enumerate(found)}
    absent = [labels[at] for at in needed if labels[at] not in positions]
    if absent and (only_counts(columns) or (only_counts(labels) and positions.keys().isdisjoint(labels))):
        return None
    if absent:
        raise InputError(
            f"{name} has no column for the training subject {absent[0]!r}. It needs each new subject's "
            f"dissimilarities to all {len(needed):,} of them, and lacks {len(absent):,}."
        )
    if repeated := [label for at, label in enumerate(found) if positions[label] != at]:
        raise InputError(f"{name} has two columns with the label {repeated[0]!r}.")
    return [positions[labels[at]] for at in needed]
