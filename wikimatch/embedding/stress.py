"""Raw stress and its gradient, computed tile by tile so that the work stays in cache."""

from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_threads

_TILE = 256
_FEWEST_TILES_FOR_THREADS = 28
_LANES = 4  # fixed, so that the order of the sums does not depend on the number of cores


def stress_and_gradient(points: Floats, delta: Floats, weights: Floats | None = None) -> tuple[float, Floats]:
    """Σ wᵢⱼ·(dᵢⱼ − δᵢⱼ)² over i < j, and its gradient, of shape (n, m).

    The tiles are computed in the precision of `delta`, and summed in float64.
    """
    left, right = (factor(points).astype(delta.dtype, order="C") for factor in (_left_factor, _right_factor))
    tiles = np.array(list(combinations_with_replacement(range(0, len(points), _TILE), 2)))
    add_up = partial(_over_tiles, left, right, delta, weights)
    if len(tiles) < _FEWEST_TILES_FOR_THREADS:
        parts = [add_up(tiles)]
    else:
        parts = in_threads(add_up, [tiles[lane::_LANES].copy() for lane in range(_LANES)])
    return sum(stress for stress, _ in parts), _gradient(points, np.asarray(sum(pulls for _, pulls in parts)))


@compiled(nogil=True)
def _over_tiles(
    left: Floats, right: Floats, delta: Floats, weights: Floats | None, tiles: Integers
) -> tuple[float, Floats]:
    """Compiled, so that threads never wait for the GIL between one small product and the next."""
    stress, pulls = 0.0, np.zeros(left.shape)
    for top, first in tiles:
        tile = left[top : top + _TILE] @ right[first : first + _TILE].T
        if first == top:
            np.fill_diagonal(tile, 0)
        tile_stress = _squares_to_ratios(tile, delta, weights, top, first)
        _add(pulls[top:], tile @ left[first : first + _TILE])
        if first == top:
            stress += tile_stress / 2
        else:
            stress += tile_stress
            _add(pulls[first:], tile.T @ left[top : top + _TILE])
    return stress, pulls


@compiled(nogil=True)
def _add(totals: Floats, terms: Floats) -> None:
    for i in range(len(terms)):
        for j in range(terms.shape[1]):
            totals[i, j] += terms[i, j]


def stress_between(first: Floats, second: Floats, targets: Floats, weights: Floats | None = None) -> float:
    """Σ wᵢⱼ·(‖firstᵢ − secondⱼ‖ − targetsᵢⱼ)² over all i and j."""
    left, right = _left_factor(first).astype(targets.dtype), _right_factor(second).astype(targets.dtype)
    tops = range(0, len(first), _TILE // 4)
    return sum(_squares_to_ratios(left[top : top + tops.step] @ right.T, targets, weights, top, 0) for top in tops)


class Anchors:
    """Fixed points, against which other points each have a stress of their own."""

    def __init__(self, points: Floats, dtype: type[np.floating] = np.float64) -> None:
        self.dtype = dtype
        self._left, self._right = _left_factor(points).astype(dtype), _right_factor(points).astype(dtype)

    def gradient(self, points: Floats, targets: Floats, weights: Floats | None = None) -> Floats:
        """Row i is the gradient of Σⱼ wᵢⱼ·(‖pointsᵢ − anchorⱼ‖ − targetsᵢⱼ)²."""
        tile = _left_factor(points).astype(self.dtype) @ self._right.T
        _squares_to_ratios(tile, targets, weights, 0, 0)
        return _gradient(points, tile @ self._left)


def _left_factor(points: Floats) -> Floats:
    """[x, ‖x‖², 1]. Its product with a row of the right factor is a squared distance."""
    return np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points))])


def _right_factor(points: Floats) -> Floats:
    return np.column_stack([-2 * points, np.ones(len(points)), np.einsum("ij,ij->i", points, points)])


def _gradient(points: Floats, pulls: Floats) -> Floats:
    """2·Σⱼ rᵢⱼ·(xᵢ − xⱼ) from ratios @ left factor, whose column of ones has summed the ratios."""
    return 2 * (pulls[:, -1:] * points - pulls[:, :-2])


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _squares_to_ratios(tile: Floats, delta: Floats, weights: Floats | None, top: int, first: int) -> float:
    """Replace each squared distance d² by w·(d − δ)/d, and return the tile's stress."""
    zero = tile.dtype.type(0)
    # Below this a squared distance is rounding error, and the pair has no direction to push in.
    tiny = tile.dtype.type(np.finfo(tile.dtype).eps)
    stress = 0.0
    for i in range(tile.shape[0]):
        row, targets = tile[i], delta[top + i, first:]
        row_stress = zero
        for j in range(len(row)):
            square = row[j]
            distance = np.sqrt(max(square, zero))
            residual = distance - targets[j]
            pull = residual if weights is None else residual * weights[top + i, first + j]
            row_stress += pull * residual
            row[j] = pull / distance if square > tiny else zero
        stress += float(row_stress)
    return stress
