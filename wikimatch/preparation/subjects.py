"""New subjects of a model whose sides are matrices or graphs: reading them, and noticing when they do not fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from wikimatch.corpus.documents import Document, cell_id
from wikimatch.corpus.readers.matrix_files import LabelledMatrix, as_labelled
from wikimatch.corpus.readers.matrix_labels import only_counts, restored
from wikimatch.features.checks import checked_block
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.tables import FeatureTable
from wikimatch.io.sources import numbered_lines
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.errors import InputError, option

_MAX_SUBJECTS_COMPARED = 400
_MIN_TRAINING_TO_JUDGE = 20
_SIGNIFICANCE = 1e-3
_CLEAR_MAJORITY = 0.75
# A row is far out if its nearest training subject is this many times as far as any training subject's is.
_FAR_OUT = 1.25


def prepare_subjects(source: Any, role: str, training: Condition) -> Prepared:
    """Read new subjects: the names of a graph's vertices, or a block of dissimilarities to the training subjects."""
    condition: Condition
    if isinstance(training, GraphCondition):
        name = str(source) if isinstance(source, PathLike) else role
        ids, condition = _read_vertices(training, source, name)
    else:
        assert isinstance(training, MatrixCondition)
        name = str(source) if isinstance(source, str | PathLike) else f"The block of {role}"
        ids, condition = _read_block(training, source, name)
    return Prepared(name, ids, [Document(str(identifier), training.name) for identifier in ids], condition)


def doubt_about_blocks(training: Sequence[Condition], blocks: Sequence[Prepared], *, is_order_guessed: bool) -> str:
    """Return why two blocks do not seem to belong to these training matrices, or "" if they do.

    Blocks that are swapped, in other units or in another order would give wrong answers quietly. Swapped ones are an
    error, unless the user named their sides.
    """
    matrices = [side for side in training if isinstance(side, MatrixCondition)]
    if len(matrices) != 2:
        return ""
    if np.array_equal(blocks[0].condition.matrix, blocks[1].condition.matrix):
        raise InputError(f"{blocks[0].name} and {blocks[1].name} are the same block. Give each side its own.")
    if len(matrices[0]) < _MIN_TRAINING_TO_JUDGE:
        return ""
    known = [_profiles(matrix, matrix, slice(1, None, 2)) for matrix in matrices]
    new = [_profiles(block.condition, matrix, slice(None)) for block, matrix in zip(blocks, matrices, strict=True)]
    to_own_side = [_distances_to_nearest(new[side], known[side]) for side in (0, 1)]
    to_other_side = [_distances_to_nearest(new[side], known[1 - side]) for side in (0, 1)]
    if _is_clear_majority([to_other_side[side] < to_own_side[side] for side in (0, 1)]):
        doubt = f"The inputs look swapped: the first resembles {matrices[1].name}, and the second {matrices[0].name}."
        if is_order_guessed:
            raise InputError(
                f"{doubt} Give them the other way round, or name their sides with {option('langs', '--sides')}."
            )
        return doubt
    return " ".join(
        f"Most rows of {blocks[side].name} are unlike any of the training matrix {matrices[side].name}. "
        "Are they the same measurement, in the same units, with the columns in the same order?"
        for side in (0, 1)
        if _are_far_out(to_own_side[side], known[side])
    )


def _read_vertices(training: GraphCondition, source: Any, name: str) -> tuple[list[Any], GraphCondition]:
    if isinstance(source, PathLike):
        source = sorted({line for _, line in numbered_lines(Path(source))})
    ids = [source] if isinstance(source, str | int) else list(source)
    numbers = {label: number for number, label in enumerate(training.labels)}
    for identifier in ids:
        if cell_id(identifier) not in numbers:
            raise InputError(f"In {name}, {identifier!r:.60} is not a vertex of the model's graph {training.name}.")
    return ids, replace(training, vertices=np.array([numbers[cell_id(identifier)] for identifier in ids], int))


def _read_block(training: MatrixCondition, source: Any, name: str) -> tuple[list[Any], MatrixCondition]:
    """Return the rows' ids, and the rows with their columns in the training matrix's order."""
    labels, needed = training.labels, np.sort(training.rows)
    if isinstance(source, FeatureTable):
        if training.measured is None:
            raise InputError(f"The model's side {training.name} was fitted on a matrix, so it needs a block.")
        source = source.table
    if training.measured:
        names, block = training.measured.block(source, training.name)
        return names or list(range(len(block))), replace(training, matrix=block, rows=np.arange(len(block)))
    table = _by_rows(as_labelled(source, training.name, labels), [labels[at] for at in needed], len(labels))
    positions = _column_positions(table.columns, labels, needed, name)
    if positions is None:
        shape: Any = getattr(table.values, "shape", ())
        if len(shape) == 2 and shape[0] == len(labels) != shape[1]:
            raise InputError(f"{name} has a row for each training subject, where it needs a column. Transpose it.")
        block = checked_block(table.values, len(labels), name, labels=(table.rows, table.columns))
    else:
        named = table.rows, [labels[at] for at in needed]
        block = np.zeros((len(table.values), len(labels)))  # A subject that training left out needs no column.
        block[:, needed] = checked_block(table.values[:, positions], len(needed), name, labels=named)
    ids: list[Any] = list(range(len(block))) if table.rows is None else list(map(cell_id, table.rows))
    if repeated := [each for each, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{name} has two rows with the label {repeated[0]!r}.")
    return ids, replace(training, matrix=block, rows=np.arange(len(block)))


def _by_rows(table: LabelledMatrix, needed: list[str], n_labels: int) -> LabelledMatrix:
    """Return the table transposed, if its labels show that the training subjects are its rows."""

    def has_all(labels: list[str] | None) -> bool:
        return labels is not None and set(restored(labels, needed)) >= set(needed)

    if has_all(table.rows) and not has_all(table.columns) and table.values.shape[1] < len(table.values) <= n_labels:
        return LabelledMatrix(table.values.T, table.columns, table.rows)
    return table


def _column_positions(columns: list[str] | None, labels: list[str], needed: Integers, name: str) -> list[int] | None:
    """Return the column of each `needed` training subject, or None if labels are missing and order alone counts."""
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


def _profiles(objects: MatrixCondition, training: MatrixCondition, rows: slice) -> Floats:
    """Return the objects' dissimilarities to every other training subject.

    The training subjects in between can then stand in for new ones, since none is compared with itself.
    """
    kept_rows, columns = (
        positions[:: ceil(len(positions) / _MAX_SUBJECTS_COMPARED)]
        for positions in (objects.rows[rows], training.rows[::2])
    )
    return objects.matrix[np.ix_(kept_rows, columns)]


def _distances_to_nearest(profiles: Floats, known: Floats) -> Floats:
    return scipy.spatial.distance.cdist(profiles, known).min(axis=1)


def _are_far_out(distances: Floats, known: Floats) -> bool:
    """Return whether new subjects are farther from the training subjects than those are from each other."""
    usual = np.partition(scipy.spatial.distance.cdist(known, known), 1, axis=1)[:, 1]
    if np.median(distances) > _FAR_OUT * usual.max() > 0:  # Even a single row can show this.
        return True
    return _is_clear_majority([distances > np.quantile(usual, 0.9)])


def _is_clear_majority(flags_by_block: list[Bools]) -> bool:
    """Return whether most flags of each block are set, and a sign test on them all rules out chance."""
    flags = np.concatenate(flags_by_block)
    p_value = scipy.stats.binom.sf(flags.sum() - 1, len(flags), 0.5)
    return all(block.mean() > _CLEAR_MAJORITY for block in flags_by_block) and p_value < _SIGNIFICANCE
