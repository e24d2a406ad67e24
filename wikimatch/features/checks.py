"""What makes an array a matrix of dissimilarities."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import unit_rows

# The share of an entry that may be put down to rounding, as in a file with three digits.
_ROUNDING = 5e-3
_SAMPLED_OBJECTS = 60
_FEWEST_TO_JUDGE = 15

# Of the rows and of the columns, by which an error names an entry.
Labels = tuple[Sequence[str] | None, Sequence[str] | None]


def checked_square(
    matrix: ArrayLike, name: str, *, allow_missing: bool = False, labels: Sequence[str] | None = None
) -> Floats:
    """A symmetric, hollow, non-negative float64 copy of `matrix` or its one triangle, or an error that says why not."""
    delta, both = _table(_expanded_if_condensed(matrix), name), (labels, labels)
    if delta.shape[0] != delta.shape[1]:
        raise InputError(f"{name} is not square: it has {delta.shape[0]} rows and {delta.shape[1]} columns.")
    delta = _mirrored_if_triangular(delta)
    _check_finite(delta, name, allow_missing, both)
    if not np.isnan(delta.max()):
        return _checked_complete(delta, name, both, judge_rows=True)
    delta = np.where(np.isnan(delta), delta.T, delta)
    np.fill_diagonal(delta, np.nan_to_num(np.diag(delta)))
    missing = np.isnan(delta)
    n_groups, groups = connected_components(~missing, directed=False)
    if n_groups > 1:
        row = int(np.argmax(groups == np.bincount(groups).argmin()))
        raise InputError(f"{name} has so many missing entries that they leave object {row} unconnected.")
    symmetric = _checked_complete(np.where(missing, np.nanmean(delta), delta), name, both, judge_rows=False)
    symmetric[missing] = np.nan
    return symmetric


def _expanded_if_condensed(matrix: Any) -> Any:
    is_flat = len(getattr(matrix, "shape", ())) == 1 and np.asarray(matrix).dtype.kind in "fiu"
    if is_flat and len(matrix) > 1 and scipy.spatial.distance.is_valid_y(np.asarray(matrix)):
        return scipy.spatial.distance.squareform(matrix)
    return matrix


def _mirrored_if_triangular(delta: Floats) -> Floats:
    """The other triangle may be empty or 0, and the diagonal empty."""
    if np.isnan(np.diag(delta)).all():
        delta = np.where(np.eye(len(delta), dtype=bool), 0, delta)
    for lower in (delta, delta.T):
        if not np.nan_to_num(lower[0, 1:]).any() and not np.nan_to_num(np.triu(lower, 1)).any():
            whole = np.where(np.tri(len(delta), dtype=bool), lower, lower.T)
            np.fill_diagonal(whole, np.nan_to_num(np.diag(whole)))
            return whole
    return delta


def _checked_complete(delta: Floats, name: str, labels: Labels, *, judge_rows: bool) -> Floats:
    rounding = _ROUNDING * _typical_size(delta)
    symmetric = delta + delta.T
    symmetric /= 2
    gaps = np.abs(delta - symmetric)
    if gaps.max() > rounding / 2 and (uneven := 2 * gaps > np.maximum(_ROUNDING * np.abs(symmetric), rounding)).any():
        i, j = _first(uneven)
        raise InputError(f"{name} is not symmetric: {_entry(delta, i, j, labels)} and {_entry(delta, j, i, labels)}.")
    diagonal = np.diag(delta)
    if diagonal.mean() > max(rounding, delta.mean()):
        raise InputError(
            f"{name} holds similarities, not dissimilarities: its diagonal is large where it should be 0. "
            "Convert it first, for example to 1 - similarity."
        )
    if np.abs(diagonal).max() > rounding:
        i = int(np.abs(diagonal).argmax())
        raise InputError(f"{name} must have a diagonal of 0, but {_entry(delta, i, i, labels)}.")
    np.fill_diagonal(symmetric, 0)
    _check_not_negative(symmetric, name, rounding, labels)
    if not symmetric.any():
        raise InputError(f"{name} is 0 everywhere, so it tells no objects apart.")
    if judge_rows and _alike_objects_score_high(symmetric):
        raise InputError(
            f"{name} holds similarities, not dissimilarities: the more alike two objects' rows are, the larger "
            "their entry. Convert it first, for example to 1 - similarity with a diagonal of 0."
        )
    return np.maximum(symmetric, 0, out=symmetric)


def checked_block(
    matrix: ArrayLike, n_training: int, name: str, *, allow_missing: bool = False, labels: Labels = (None, None)
) -> Floats:
    """The same for new objects' dissimilarities to the training objects, one row each."""
    block = _table(matrix, name)
    if block.shape[1] != n_training:
        raise InputError(
            f"{name} has {block.shape[1]} columns, and needs one for each of the {n_training} training objects."
        )
    _check_finite(block, name, allow_missing, labels)
    _check_not_negative(block, name, max(_ROUNDING * _typical_size(block), 1e-6), labels)
    if (unknown := np.isnan(block).all(axis=1)).any():
        raise InputError(f"{name} has only missing entries in row {unknown.argmax()}.")
    return np.maximum(block, 0)


def checked_among_new(matrix: ArrayLike, n_new: int, *, allow_missing: bool) -> Floats:
    """New objects' dissimilarities to each other, which may all be 0."""
    name = "The matrix among the new objects"
    table = _table(matrix, name)
    if table.shape != (n_new, n_new):
        raise InputError(f"{name} must have a row and a column for each of the {n_new}, not shape {table.shape}.")
    return checked_square(table, name, allow_missing=allow_missing) if table.any() else table


def _table(matrix: ArrayLike, name: str) -> Floats:
    if sparse.issparse(matrix):
        raise InputError(f"{name} is sparse. Dissimilarities must be a dense array.")
    try:
        table = np.asarray(matrix).astype(np.float64, copy=False, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a table of real numbers, with rows of equal length.") from None
    if table.ndim != 2 or not table.size:
        raise InputError(f"{name} must be a matrix with rows and columns, but its shape is {table.shape}.")
    return table


def _check_finite(table: Floats, name: str, allow_missing: bool, labels: Labels) -> None:
    if not (finite := ~np.isinf(table) if allow_missing else np.isfinite(table)).all():
        i, j = _first(~finite)
        hint = (
            " If it is missing, fill it in or drop that object. "
            f"Only rank, test and the estimators can do without it, given {option('allow_missing')}."
        )
        raise InputError(f"{name} is not finite: {_entry(table, i, j, labels)}.{hint if np.isnan(table[i, j]) else ''}")


def _check_not_negative(table: Floats, name: str, rounding: float, labels: Labels) -> None:
    if (negative := table < -rounding).any():
        raise InputError(f"{name} has a negative dissimilarity: {_entry(table, *_first(negative), labels)}.")


def _entry(table: Floats, i: int, j: int, labels: Labels) -> str:
    row, column = (repr(own[at]) if own else at for at, own in zip((i, j), labels, strict=True))
    return f"[{row}, {column}] is {table[i, j]:g}"


def _sample(table: Floats) -> Floats:
    rows, columns = (ceil(size / _SAMPLED_OBJECTS) for size in table.shape)
    return table[::rows, ::columns]


def _typical_size(table: Floats) -> float:
    """A median, so that one huge entry such as "unreachable" excuses nothing elsewhere."""
    sizes = np.abs(_sample(table))
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0


def _alike_objects_score_high(delta: Floats) -> bool:
    """The mark of similarities whose diagonal was set to 0. A metric is never taken for them."""
    sample = _sample(delta)
    if len(sample) < _FEWEST_TO_JUDGE or not sample.any():
        return False
    sample = sample / sample.max()
    entries = scipy.spatial.distance.squareform(sample, checks=False)
    if entries.std() < 1e-6:
        return False
    # Rows are compared by correlation, without the diagonal, which is the one thing out of place.
    row_means = sample.sum(axis=1, keepdims=True) / (len(sample) - 1)
    centred = unit_rows((sample - row_means) * (1 - np.eye(len(sample))))
    likeness = scipy.spatial.distance.squareform(centred @ centred.T, checks=False)
    if likeness.std() < 1e-6 or np.corrcoef(entries, likeness)[0, 1] < 0.5:
        return False
    return bool((sample > (sample[:, :, None] + sample).min(axis=1) + _ROUNDING).any())


def _first(mask: Bools) -> tuple[int, int]:
    return divmod(int(mask.argmax()), mask.shape[1])


def named_matrices(matrices: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    """A list is named by position. A lone matrix is no collection of them, and gives nothing."""
    if isinstance(matrices, Mapping):
        return {str(name): matrix for name, matrix in matrices.items()}
    if isinstance(matrices, Iterable) and len(getattr(matrices, "shape", ())) != 2:
        return {str(position): matrix for position, matrix in enumerate(matrices)}
    return {}


def checked_matrices(matrices: Mapping[str, Any] | Iterable[Any], *, allow_missing: bool) -> dict[str, Floats]:
    """Two or more square matrices over the same objects in the same order, by name."""
    named = named_matrices(matrices)
    if len(named) < 2:
        raise InputError("Matching needs a list of two or more dissimilarity matrices, one a condition.")
    frames = [matrix for matrix in named.values() if hasattr(matrix, "columns")]
    if len({tuple(frame.index) for frame in frames}) > 1:
        raise InputError("The data frames' labels differ, or differ in order. Reorder them: frame.loc[ids, ids].")
    squares = in_threads(lambda key: checked_square(named[key], f"Matrix {key}", allow_missing=allow_missing), [*named])
    checked = dict(zip(named, squares, strict=True))
    if len({len(delta) for delta in checked.values()}) > 1:
        sizes = ", ".join(f"matrix {name} has {len(delta)} rows" for name, delta in checked.items())
        raise InputError(f"The matrices must describe the same objects, but {sizes}.")
    return checked
