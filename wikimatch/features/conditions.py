"""The seam between data and methods: one view of the objects, as dissimilarities on demand."""

from typing import Any, Protocol, Self

from wikimatch.runtime.arrays import Bools, Floats, Integers


class Condition(Protocol):
    """Some objects as one language, graph or matrix sees them."""

    @property
    def name(self) -> str: ...

    def __len__(self) -> int: ...

    def take(self, positions: Integers) -> Self:
        """The same view of only these objects."""

    def fit(self) -> "FittedCondition":
        """Learn from these objects, and from no others, how to measure dissimilarity to them."""


class FittedCondition(Protocol):
    """Measures objects of the same view against the training objects."""

    @property
    def training(self) -> Condition: ...

    def dissimilarities(self, objects: Any) -> Floats:
        """Shape (len(objects), len(training)). No row depends on the other objects."""

    def matchable(self, objects: Any) -> Bools:
        """False for an object about which the training objects say nothing."""
