"""Textbook versions, slow and plainly right, that the tuned code is held against."""

import numpy as np
from scipy.spatial.distance import cdist


def raw_stress(points, delta, weights=1):
    return (weights * (cdist(points, points) - delta) ** 2).sum() / 2


def classical_mds(delta, m):
    centring = np.eye(len(delta)) - 1 / len(delta)
    values, vectors = np.linalg.eigh(-0.5 * centring @ delta**2 @ centring)
    return vectors[:, ::-1][:, :m] * np.sqrt(np.maximum(values[::-1][:m], 0))


def laplacian(weights):
    return np.diag(weights.sum(axis=1)) - weights


def smacof(delta, start, steps, weights=None):
    weights = np.ones_like(delta) if weights is None else weights
    inverse = np.linalg.pinv(laplacian(weights), hermitian=True, rcond=1e-10)
    points = start
    for _ in range(steps):
        distances = cdist(points, points)
        ratios = np.divide(weights * delta, distances, out=np.zeros_like(delta), where=distances > 0)
        points = inverse @ (laplacian(ratios) @ points)
    return points


def scaled(delta):
    return delta / np.sqrt(np.mean(delta[~np.eye(len(delta), dtype=bool)] ** 2))


def omnibus(first, second):
    between = (first + second) / 2
    return np.block([[first, between], [between, second]])
