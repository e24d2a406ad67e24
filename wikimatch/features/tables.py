"""A table of measurements as a condition. A metric turns it into dissimilarities."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
import scipy

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.readers.matrix_files import as_measurements
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.memory import require_memory

METRICS = (
    *("euclidean", "seuclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"),
    *("mahalanobis", "canberra", "braycurtis", "jensenshannon", "hamming", "jaccard"),
)
_BYTES_PER_DISSIMILARITY = 16


@dataclass(frozen=True)
class FeatureTable:
    """A row of measurements for each subject, and the metric to compare them by.

    `table` is a path, a data frame or an array. `metric` is one of SciPy's that `METRICS` lists.
    """

    table: Any
    metric: str = "euclidean"


@dataclass(frozen=True)
class Measured:
    """The training subjects' measurements, which a model keeps so as to compare new subjects with them."""

    values: Floats
    columns: list[str] | None
    metric: str

    @classmethod
    def read(cls, features: FeatureTable, name: str) -> tuple[list[str] | None, Self]:
        """Return the subjects' labels, if they have any, and their measurements."""
        metric = "cityblock" if str(features.metric).lower() == "manhattan" else str(features.metric).lower()
        if metric not in METRICS:
            raise InputError(f"Unknown metric {features.metric!r}. {option('metric')} takes {', '.join(METRICS)}.")
        labels, columns, values = _checked_table(features.table, name)
        require_memory(_BYTES_PER_DISSIMILARITY * len(values) ** 2, f"Comparing {len(values):,} subjects", "Use fewer.")
        return labels, cls(values, columns, metric)

    def block(self, table: Any, name: str) -> tuple[list[str] | None, Floats]:
        """Return the labels of new subjects, and their dissimilarities to the training subjects."""
        labels, columns, values = _checked_table(table, name)
        described = _described(table, name)
        if columns and self.columns:
            if absent := [column for column in self.columns if column not in columns]:
                raise InputError(f"{described} has no column {absent[0]!r}, which the model was trained on.")
            values = values[:, [columns.index(column) for column in self.columns]]
        if values.shape[1] != self.values.shape[1]:
            raise InputError(
                f"{described} has {values.shape[1]} columns of numbers, and the model needs {self.values.shape[1]}."
            )
        return labels, self.dissimilarities(values, described)

    def dissimilarities(self, values: Floats, described: str) -> Floats:
        # These two metrics are scaled by the training subjects alone, so that no new subject depends on another.
        scales: dict[str, Floats] = {}
        if self.metric == "seuclidean":
            variances = self.values.var(axis=0, ddof=1)
            scales["V"] = np.where(variances > 0, variances, np.inf)
        if self.metric == "mahalanobis":
            # It is the correlations that are inverted, or a column in small units would be lost in rounding.
            deviations = self.values.std(axis=0)
            deviations[deviations == 0] = 1
            correlations = np.atleast_2d(np.cov((self.values / deviations).T))
            scales["VI"] = np.linalg.pinv(correlations) / np.outer(deviations, deviations)
        with np.errstate(all="ignore"):
            result = scipy.spatial.distance.cdist(values, self.values, self.metric, **scales)
        if not np.isfinite(result).all():
            row = np.isfinite(result).sum(axis=1).argmin() + 1
            raise InputError(f"In {described}, the metric {self.metric} is not defined for subject number {row}.")
        return np.maximum(result, 0)


def _checked_table(table: Any, name: str) -> tuple[list[str] | None, list[str] | None, Floats]:
    described = _described(table, name)
    given, labels, columns = as_measurements(table, name)
    try:
        values = np.atleast_2d(np.asarray(given, np.float64))
    except (TypeError, ValueError):
        raise InputError(f"{described} must hold only numbers, but for a first column of ids.") from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"{described} must have a row for each subject, and a column for each measurement.")
    labels = labels and list(map(cell_id, labels))
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        subject, measurement = _name_at(labels, row), _name_at(columns, column)
        raise InputError(
            f"{described} has no value for subject {subject} under {measurement}. Fill it in, or drop one."
        )
    for names in (labels, columns):
        if repeated := [label for label, count in Counter(names or ()).items() if count > 1]:
            raise InputError(f"{described} has the label {repeated[0]!r} twice.")
    return labels, columns, values


def _name_at(names: Sequence[str] | None, position: int) -> str:
    return repr(names[position]) if names else f"number {position + 1}"


def _described(table: Any, name: str) -> str:
    return str(table) if isinstance(table, str | PathLike) else f"The table {name}"
