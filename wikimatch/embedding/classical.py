"""Classical (Torgerson) multidimensional scaling."""

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.embedding.eigen import approximate_top_eigenpairs

_START_DEPTH = 5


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
