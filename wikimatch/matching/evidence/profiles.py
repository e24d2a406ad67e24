"""An object's similarities to the training objects of its own condition."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wikimatch.features.bags import Bags, Part
from wikimatch.features.conditions import Condition
from wikimatch.features.grams import Features, look_up
from wikimatch.features.graph import GraphCondition
from wikimatch.features.text import TextCondition
from wikimatch.runtime.arrays import Floats

_GRAMS = (("as_written", 4, 4), ("beginning", 0, 0))
_OPENING_BOOST = 2
_COMMONEST_SHARE = 0.15


@dataclass(frozen=True)
class TextProfiler:
    """Cosines of tf-idf, on 4-grams and on the beginnings of words.

    In the whole text the opening counts extra. The opening alone has few words, so its faint cosines are lifted.
    """

    training: Bags
    part: Part

    def __call__(self, objects: TextCondition) -> Floats:
        first, second = (
            features.weighted(look_up(training.keys, rarity, features.keys, 0)).dot(training)
            for features, (rarity, training) in zip(self._features(objects.bags), self._fitted, strict=True)
        )
        first += second
        first /= 2
        return first if self.part == "counts" else np.sqrt(first, out=first)

    def _features(self, bags: Bags) -> Iterator[Features]:
        for grams in _GRAMS:
            features = bags.features("opening", *grams)
            if self.part == "counts":
                features = Features(
                    features.keys, _OPENING_BOOST * features.matrix + bags.features("counts", *grams).matrix
                )
            yield features

    @cached_property
    def _fitted(self) -> list[tuple[Floats, Features]]:
        fitted, n = [], len(self.training)
        for features in self._features(self.training):
            counts = features.document_frequencies()
            rarity = np.log((n + 1) / (counts + 1)) * ((counts > 0) & (counts <= _COMMONEST_SHARE * n + 30))
            fitted.append((rarity, features.weighted(rarity)))
        return fitted


@dataclass(frozen=True)
class GraphProfiler:
    training: GraphCondition

    def __call__(self, objects: GraphCondition) -> Floats:
        return objects.closeness_to(self.training.vertices).astype(np.float32)


@dataclass(frozen=True)
class DistanceProfiler:
    """Inner products, as classical scaling would have them, on the scale of cosines."""

    training: Any

    def __call__(self, objects: Condition) -> Floats:
        return -np.square(self.training.fit().dissimilarities(objects) / self._scale).astype(np.float32)

    @cached_property
    def _scale(self) -> float:
        delta = self.training.fit().dissimilarities(self.training)
        largest = delta.max() or 1
        return float(largest * np.sqrt(np.square(delta / largest).mean())) or 1


Profiler = TextProfiler | GraphProfiler | DistanceProfiler


def profiler_for(training: Condition, part: Part) -> Profiler:
    if isinstance(training, TextCondition):
        return TextProfiler(training.bags, part)
    return GraphProfiler(training) if isinstance(training, GraphCondition) else DistanceProfiler(training)
