"""Classical (Torgerson) multidimensional scaling."""

import numpy as np

from wikimatch.embedding.eigen import approximate_top_eigenpairs, top_eigenpairs
from wikimatch.runtime.arrays import Floats

_START_DEPTH = 5
_BISECTIONS = 64


def inner_products(delta: Floats) -> Floats:
    """−½·J·Δ²·J: the Gram matrix of centred points that lie at the distances Δ, if there are such."""
    products = np.square(delta)
    means = products.mean(axis=1)
    offsets = means - means.mean() / 2
    products -= offsets
    products -= offsets[:, None]
    products *= -0.5
    return products


def inner_products_with_training(to_training: Floats, mean_squares: Floats) -> Floats:
    """New points' rows of the Gram matrix, but for a constant that centred coordinates cancel.

    `mean_squares` holds the column means of the training matrix's squares.
    """
    return (mean_squares - np.square(to_training)) / 2


def column_mean_squares(delta: Floats) -> Floats:
    return np.einsum("ij,ij->j", delta, delta) / len(delta)


def significant(eigenvalues: Floats, dtype: np.dtype) -> Floats:
    """The eigenvalues, with zero for those that are negative or only rounding error."""
    floor = eigenvalues.max() * max(10 * float(np.finfo(dtype).eps), 1e-10)
    return np.where(eigenvalues > floor, eigenvalues, 0)


def classical_start(delta: Floats, n_components: int, random: np.random.RandomState) -> Floats:
    """A classical embedding of shape (n, m), close enough to start the stress solver from."""
    values, vectors = approximate_top_eigenpairs(inner_products(delta), n_components, random, depth=_START_DEPTH)
    return vectors * np.sqrt(significant(values, delta.dtype))


def classical_mds(delta: Floats, n_components: int) -> Floats:
    values, vectors = top_eigenpairs(inner_products(delta.astype(np.float64)), n_components)
    return vectors * np.sqrt(significant(values, delta.dtype))


class ClassicalOutOfSample:
    """Trosset and Priebe's placing of a new point y in a classical embedding X of `delta`.

    It minimises 2·‖b − Xy‖² + (β − yᵀy)², where b and β are the new row and corner of the Gram matrix.
    """

    def __init__(self, delta: Floats, points: Floats) -> None:
        values, axes = np.linalg.eigh(points.T @ points)
        used = significant(values, values.dtype) > 0
        self._values, self._axes, self._points = values[used], axes[:, used], points
        self._mean_squares = column_mean_squares(delta.astype(np.float64))

    def place(self, *to_training: Floats) -> Floats:
        """One block stands for every condition that `delta` spans, or each has its own."""
        rows = np.hstack(to_training * (len(self._points) // (len(to_training) * to_training[0].shape[1])))
        along = inner_products_with_training(rows, self._mean_squares) @ self._points @ self._axes
        corner = np.square(rows).mean(axis=1, keepdims=True) - self._mean_squares.mean() / 2
        # The minimum has (XᵀX + μI)·y = Xᵀb with μ = yᵀy − β, and yᵀy falls as μ rises.
        low = np.full_like(corner, -(1 - 1e-12) * self._values.min())
        high = np.square(along / self._values).sum(axis=1, keepdims=True) + np.abs(corner)
        for _ in range(_BISECTIONS):
            shift = (low + high) / 2
            too_low = np.square(along / (self._values + shift)).sum(axis=1, keepdims=True) - corner > shift
            low, high = np.where(too_low, shift, low), np.where(too_low, high, shift)
        return along / (self._values + high) @ self._axes.T
