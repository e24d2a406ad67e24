"""The sides of a model that are a graph or a matrix, and their new subjects."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy

from wikimatch.corpus.documents import Document, cell_id
from wikimatch.corpus.readers.matrix_files import LabelledMatrix, as_labelled
from wikimatch.corpus.readers.matrix_labels import only_counts, restored
from wikimatch.features.checks import checked_block
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.io.sources import numbered_lines
from wikimatch.matching.sides import DocumentSet, Side
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.errors import InputError, option

_MOST_COMPARED, _FEWEST_TO_JUDGE = 400, 20
_BY_CHANCE, _MARGIN = 1e-3, 1.25


@dataclass(frozen=True)
class GraphSide(Side):
    """New subjects are named by their vertices."""

    def read(self, source: Any, role: str, other: Side) -> DocumentSet:
        if isinstance(source, PathLike):
            role, source = str(source), sorted({line for _, line in numbered_lines(Path(source))})
        ids = [source] if isinstance(source, str | int) else list(source)
        numbers = {label: number for number, label in enumerate(self.training.labels)}
        if unknown := [each for each in ids if cell_id(each) not in numbers]:
            raise InputError(f"In {role}, {unknown[0]!r:.60} is not a vertex of the model's graph {self.name}.")
        return _subjects(
            role, ids, replace(self.training, vertices=np.array([numbers[cell_id(each)] for each in ids], int))
        )

    def in_training(self, objects: GraphCondition) -> Bools:
        return np.isin(objects.vertices, self.training.vertices)

    def stored(self) -> dict[str, Any]:
        return {each.name: getattr(self.training, each.name) for each in fields(GraphCondition)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(GraphCondition(**stored))


@dataclass(frozen=True)
class MatrixSide(Side):
    """New subjects come as a block: a row each, of dissimilarities to the training subjects."""

    def read(self, source: Any, role: str, other: Side) -> DocumentSet:
        name = str(source) if isinstance(source, str | PathLike) else f"The block of {role}"
        return _subjects(name, *_read_block(self.training, source, name))

    def in_training(self, objects: MatrixCondition) -> Bools:
        """The whole row must be a training subject's: on a coarse scale, a 0 alone does not show that."""
        rows = self.training.dissimilarities(objects)
        nearest, typical = self.training.dissimilarities(self.training.take(rows.argmin(axis=1))), rows.mean(axis=1)
        return (rows.min(axis=1) <= 1e-6 * typical) & (np.abs(rows - nearest).mean(axis=1) <= 0.01 * typical)

    def stored(self) -> dict[str, Any]:
        return vars(self.training)

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(MatrixCondition(**stored))

    def doubts(self, other: Any, first: DocumentSet, second: DocumentSet, *, guessed: bool) -> Iterator[str]:
        """Blocks that are swapped, in other units or in another order would give wrong answers quietly."""
        if type(other) is MatrixSide and np.array_equal(first.condition.matrix, second.condition.matrix):
            raise InputError(f"{first.name} and {second.name} are the same block. Give each side its own.")
        if type(other) is MatrixSide and len(self.training) >= _FEWEST_TO_JUDGE:
            yield from _doubts([self.training, other.training], first, second, guessed)


def _subjects(name: str, ids: list[Any], condition: Any) -> DocumentSet:
    documents = [Document(str(each), condition.name) for each in ids]
    return DocumentSet(name, ids, documents, condition, np.ones(len(ids), bool))


def _read_block(training: MatrixCondition, source: Any, name: str) -> tuple[list[Any], MatrixCondition]:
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


def _doubts(sides: list[MatrixCondition], first: DocumentSet, second: DocumentSet, guessed: bool) -> Iterator[str]:
    """Blocks that are plainly swapped are an error, unless the user named their sides."""
    known = [_profiles(side, side, slice(1, None, 2)) for side in sides]
    new = [_profiles(each.condition, side, slice(None)) for each, side in zip((first, second), sides, strict=True)]
    own, crossed = (
        [scipy.spatial.distance.cdist(a, b).min(axis=1) for a, b in zip(new, each, strict=True)]
        for each in (known, known[::-1])
    )
    if _plainly_most([other < mine for mine, other in zip(own, crossed, strict=True)]):
        doubt = f"The inputs look swapped: the first resembles {sides[1].name}, and the second {sides[0].name}."
        if guessed:
            raise InputError(
                f"{doubt} Give them the other way round, or name their sides with {option('langs', '--sides')}."
            )
        yield doubt
        return
    for objects, side, profiles, misfits in zip((first, second), sides, known, own, strict=True):
        usual = np.partition(scipy.spatial.distance.cdist(profiles, profiles), 1, axis=1)[:, 1]
        is_far = np.median(misfits) > _MARGIN * usual.max() > 0  # which even a single row can show
        if is_far or _plainly_most([misfits > np.quantile(usual, 0.9)]):
            yield (
                f"Warning: most rows of {objects.name} are unlike any of the training matrix {side.name}. "
                "Are they the same measurement, in the same units, with the columns in the same order?"
            )


def _profiles(objects: Any, training: MatrixCondition, rows: slice) -> Floats:
    """Dissimilarities to alternate training subjects. The rest then stand for new ones, with no 0 of their own."""
    kept, columns = (each[:: ceil(len(each) / _MOST_COMPARED)] for each in (objects.rows[rows], training.rows[::2]))
    return objects.matrix[np.ix_(kept, columns)]


def _plainly_most(flags_by_block: list[Bools]) -> bool:
    """Of each block's rows, and by a sign test on them all."""
    flags = np.concatenate(flags_by_block)
    by_chance = scipy.stats.binom.sf(flags.sum() - 1, len(flags), 0.5)
    return all(each.mean() > 0.75 for each in flags_by_block) and by_chance < _BY_CHANCE
