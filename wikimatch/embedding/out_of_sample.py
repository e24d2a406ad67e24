"""Placing new points in a raw-stress embedding.

On text nearly all dissimilarities are alike, so a new point's stress is almost flat, and its exact
minimum lies in the same few gaps of the cloud for every document. A point therefore pays for leaving
a start that its own dissimilarities suggest. The price grows with the embedding's misfit and is zero
when the embedding is exact. docs/research/methods.md has the formulas.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from wikimatch.embedding.classical import column_mean_squares, inner_products_with_training
from wikimatch.embedding.mds import filled, split_missing, working_precision
from wikimatch.embedding.solver import minimize_stress
from wikimatch.embedding.stress import Anchors, stress_and_gradient, stress_between
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.parallel import in_threads

# Both were chosen on splits of the training parts of four corpora.
_PENALTY = 0.015
_NEIGHBOUR_POWER = 3

_TOL = 1e-6
_MAX_STEPS = 500
_ENTRIES_PER_BATCH = 1 << 18


@dataclass(frozen=True)
class OutOfSample:
    """Places one condition's new objects, each on its own."""

    own_cloud: Floats  # (n, m), where the condition's training objects lie
    clouds: Floats  # (L, n, m), the points to measure against
    mean_squares: Floats  # of the columns of the training dissimilarities
    misfit: float
    penalty: float = _PENALTY
    neighbour_power: float = _NEIGHBOUR_POWER

    @classmethod
    def fit(cls, delta: Floats, own_cloud: Floats, clouds: Floats, mean_stress: float) -> Self:
        """`mean_stress` is the embedding's raw stress per pair of points."""
        delta, n = filled(delta), len(delta)
        mean_squares = column_mean_squares(delta)
        variance = mean_squares.sum() / (n - 1) - (delta.sum() / (n * (n - 1))) ** 2
        # Near 1 on text, where the errors dwarf the differences between dissimilarities.
        return cls(own_cloud, clouds, mean_squares, float(mean_stress / (mean_stress + max(variance, 1e-12))))

    @cached_property
    def _cloud(self) -> Floats:
        return self.own_cloud - self.own_cloud.mean(axis=0)

    @cached_property
    def _pseudo_inverse(self) -> Floats:
        return np.linalg.pinv(self._cloud, rcond=1e-6)

    @cached_property
    def _anchor_points(self) -> Floats:
        return np.concatenate(self.clouds)

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self._anchor_points, working_precision(len(self._anchor_points)))

    def place(self, *to_training: Floats) -> Floats:
        """(z, n) dissimilarities, one block for all the clouds or one for each, to (z, m) coordinates."""
        n_new = len(to_training[0])
        points = np.empty((n_new, self._cloud.shape[1]))

        def place_batch(batch: slice) -> None:
            blocks = [block[batch] for block in to_training]
            points[batch] = self._descend(self.start(np.mean(blocks, axis=0)), *self._targets(blocks))

        in_threads(place_batch, list(gen_batches(n_new, max(32, _ENTRIES_PER_BATCH // len(self._anchor_points)))))
        return points

    def place_jointly(self, to_training: Floats, among_new: Floats) -> Floats:
        """Also fit the new objects' (z, z) dissimilarities to each other."""
        start, (targets, weights) = self.start(to_training), self._targets([to_training])
        among, observed = split_missing(among_new)
        penalty = self.penalty * self.misfit * targets.shape[1]

        def objective(points: Floats) -> tuple[float, Floats]:
            stress, gradient = stress_and_gradient(points, among, observed)
            stress += stress_between(points, self._anchor_points, targets, weights)
            gradient += self._anchors.gradient(points, targets, weights)
            return stress + penalty * np.square(points - start).sum(), gradient + 2 * penalty * (points - start)

        curvature = 2 * (len(among) + targets.shape[1] + penalty)
        alone = self.place(to_training)
        return minimize_stress(objective, alone, guttman=lambda g: g / curvature, tol=1e-9, max_iter=_MAX_STEPS).points

    def _targets(self, blocks: list[Floats]) -> tuple[Floats, Floats | None]:
        return split_missing(np.hstack(blocks * (len(self.clouds) // len(blocks))), self._anchors.dtype)

    def start(self, to_training: Floats) -> Floats:
        """A linear estimate, which is best for long documents, turned towards the nearest training
        points, which are best for short ones, at the radius that the dissimilarities imply."""
        if np.isnan(to_training.max()):
            to_training = np.where(np.isnan(to_training), np.nanmean(to_training, axis=1, keepdims=True), to_training)
        linear = inner_products_with_training(to_training, self.mean_squares) @ self._pseudo_inverse.T
        nearness = np.maximum(to_training.mean(axis=1, keepdims=True) - to_training, 0)
        local = normalize(nearness, norm="max") ** self.neighbour_power @ self._cloud
        direction = normalize(normalize(linear) + self.misfit * normalize(local))
        squared_radius = np.square(to_training).mean(axis=1) - np.square(self._cloud).sum(axis=1).mean()
        return self.own_cloud.mean(axis=0) + direction * np.sqrt(np.maximum(squared_radius, 0))[:, None]

    def _descend(self, start: Floats, targets: Floats, weights: Floats | None) -> Floats:
        """Majorisation with Nesterov's momentum. Each point restarts and stops by itself."""
        penalty = self.penalty * self.misfit
        if weights is not None:
            weights = weights / weights.mean(axis=1, keepdims=True)
        placed = np.empty_like(start)
        moving = np.arange(len(start))
        points = ahead = start
        age = np.zeros((len(start), 1))
        for _ in range(_MAX_STEPS):
            slope = self._anchors.gradient(ahead, targets, weights) / (2 * targets.shape[1]) + penalty * (ahead - start)
            placed[moving] = stepped = ahead - slope / (1 + penalty)
            overshot = np.einsum("ij,ij->i", slope, stepped - points) > 0
            age = np.where(overshot[:, None], 0, age + 1)
            points, ahead = stepped, stepped + age / (age + 3) * (stepped - points)
            unsettled = np.abs(slope).max(axis=1) > _TOL
            if not unsettled.any():
                break
            if not unsettled.all():
                weights = None if weights is None else weights[unsettled]
                moving, points, ahead, age, start, targets = (
                    rows[unsettled] for rows in (moving, points, ahead, age, start, targets)
                )
        return placed
