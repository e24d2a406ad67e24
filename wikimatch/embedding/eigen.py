"""The largest eigenvalues of a symmetric matrix, exactly or quickly."""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from wikimatch.runtime.arrays import Floats

_OVERSAMPLING = 7


def top_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, largest first, and their eigenvectors as columns."""
    n = len(matrix)
    if 4 * count < n:
        values, vectors = linalg.eigh(matrix, subset_by_index=(n - count, n - 1), check_finite=False)
        # LAPACK's subset driver can come back short when eigenvalues tie.
        if len(values) == count:
            return values[::-1], _signed(vectors[:, ::-1])
    values, vectors = np.linalg.eigh(matrix)
    return values[: -count - 1 : -1], _signed(vectors[:, : -count - 1 : -1])


def approximate_top_eigenpairs(
    matrix: Floats | LinearOperator, count: int, random: np.random.RandomState, *, depth: int
) -> tuple[Floats, Floats]:
    """The same from a block Krylov space of `depth` products. Exact if the rank is at most `count`.

    Text has an almost flat spectrum, on which a randomised SVD converges slowly and would take large
    negative eigenvalues for positive ones, and ARPACK reads the matrix once for every single vector.
    """
    n, width = matrix.shape[0], count + _OVERSAMPLING
    if n <= 2 * depth * width:
        dense = matrix if isinstance(matrix, np.ndarray) else matrix @ np.eye(n, dtype=matrix.dtype)
        return top_eigenpairs(dense.astype(np.float64), count)
    basis = np.empty((n, depth * width), matrix.dtype, order="F")
    images = np.empty_like(basis)
    block = random.standard_normal((n, width)).astype(matrix.dtype)
    for done in range(0, depth * width, width):
        earlier = basis[:, :done]
        for _ in range(2):  # once is not enough where the block is nearly in the span already
            block = np.linalg.qr(block - earlier @ (earlier.T @ block))[0]
        basis[:, done : done + width] = block
        images[:, done : done + width] = block = matrix @ block
    values, vectors = top_eigenpairs((basis.T @ images).astype(np.float64), count)
    return values, _signed(basis @ vectors)


def _signed(vectors: Floats) -> Floats:
    """Fix each vector's arbitrary sign, so that rounding cannot mirror an embedding."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(largest < 0, -1, 1)
