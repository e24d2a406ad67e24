"""What the scorer needs of a kind of evidence."""

from typing import Any, Protocol

import numpy as np

from wikimatch.runtime.arrays import Floats

# Hubness is measured against this many training objects. They come in random order.
COHORT_SIZE = 2500


class Evidence(Protocol):
    @property
    def name(self) -> str: ...

    def represent(self, objects: Any, side: int) -> Any:
        """Rows that can be sliced. None depends on the other objects."""

    def cohort(self, side: int) -> Any:
        """Training objects, represented as if they were new."""

    def similarities(self, first: Any, second: Any) -> Floats:
        """Shape (len(first), len(second)). Larger is more alike."""

    def strength(self, similarities: Floats) -> Floats:
        """On a scale along which the log odds of a match rise about evenly. It may work in place."""


def root_strength(cosines: Floats) -> Floats:
    """The first few shared words say the most."""
    np.maximum(cosines, 0, out=cosines)
    cosines += 0.01
    return np.sqrt(cosines, out=cosines)
