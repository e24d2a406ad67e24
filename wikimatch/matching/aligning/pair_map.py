"""A flat map on which both documents of each pair have a place."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from wikimatch.matching.search import Direction
from wikimatch.matching.sides import Objects
from wikimatch.runtime.arrays import Floats

_ANCHORS = 300


@dataclass(frozen=True)
class PairMap:
    """Position i of `left` is paired with position i of `right`."""

    direction: Direction
    left: Objects
    right: Objects

    def coordinates(self) -> Floats:
        """Shape (pairs, 2 sides, 2 axes), within ±1.

        A document's scores against the other halves of some pairs mean the same in either language, so they
        are a common space. The axes are its first two principal components.
        """
        if (n := len(self.left.ids)) < 3:
            return np.zeros((n, 2, 2))
        anchors = np.sort(np.random.default_rng(0).permutation(n)[:_ANCHORS])
        sides = []
        for scores in (
            self.direction.scores(self.left, self.right.take(anchors)),
            self.direction.reversed().scores(self.right, self.left.take(anchors)),
        ):
            # An anchor's own high score would give it an axis to itself.
            scores = np.minimum(scores, np.quantile(scores, 0.9, axis=1, keepdims=True))
            scores -= scores.mean(axis=1, keepdims=True)
            sides.append(normalize(scores - scores.mean(axis=0)))
        if not (profiles := np.vstack(sides)).any():
            return np.zeros((n, 2, 2))
        points = PCA(2, random_state=0).fit_transform(profiles)
        return np.stack(np.split(points / np.abs(points).max(), 2), axis=1)
