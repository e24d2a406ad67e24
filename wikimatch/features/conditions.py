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

    def dissimilarities(self, objects: Any) -> Floats:
        """From other objects of the same view to these, with shape (len(objects), len(self)).

        Whatever must be learned, such as the weights of words, is learned from these objects alone.
        """

    def matchable(self, objects: Any) -> Bools:
        """False for an object about which these objects say nothing."""
