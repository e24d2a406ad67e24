"""A link graph as a condition. Links are undirected, and hops are counted on the whole graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import slices
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import unit_rows

GraphDissimilarity = Literal["profile", "hops"]

_ENTRIES_PER_SEARCH = 1 << 24


@dataclass(frozen=True)
class GraphCondition:
    """The objects at `vertices` of a graph, which all its subsets share."""

    name: str
    labels: list[str]  # of all the graph's vertices
    adjacency: sparse.csr_matrix
    vertices: Integers
    dissimilarity: GraphDissimilarity
    most_hops: int = 4
    far: int = 6
    decay: float = 1.5

    @classmethod
    def from_edges(
        cls, name: str, edges: Iterable[tuple[str, str]], ids: Sequence[str], dissimilarity: GraphDissimilarity
    ) -> Self:
        """An id that is in no edge is an isolated vertex. Other vertices still carry paths."""
        if dissimilarity not in ("profile", "hops"):
            raise InputError(f"Unknown graph dissimilarity {dissimilarity!r}. Use profile or hops.")
        numbers = {identifier: number for number, identifier in enumerate(ids)}
        ends = np.array([numbers.setdefault(end, len(numbers)) for edge in edges for end in edge], dtype=int)
        links = sparse.csr_matrix((np.ones(len(ends) // 2, np.float32), (ends[::2], ends[1::2])), (len(numbers),) * 2)
        return cls(name, list(numbers), links + links.T, np.arange(len(ids)), dissimilarity)

    def __len__(self) -> int:
        return len(self.vertices)

    def take(self, positions: Integers) -> Self:
        return replace(self, vertices=self.vertices[positions])

    def closeness(self, objects: Self) -> Floats:
        """Shape (objects, these vertices)."""
        return np.exp(-self.decay * (self._own_hops if objects is self else objects.hops_to(self.vertices)))

    def hops_to(self, targets: Integers) -> Integers:
        """Shape (objects, targets). More than `most_hops`, or no path, counts as `far`."""
        n_vertices = self.adjacency.shape[0]
        hops = np.full((len(self), len(targets)), self.far, dtype=np.uint8)
        for batch in slices(len(self), max(_ENTRIES_PER_SEARCH // n_vertices, 1)):
            reached = np.arange(n_vertices)[:, None] == self.vertices[batch]
            for distance in range(self.most_hops + 1):
                if distance:
                    reached |= self.adjacency @ reached.astype(np.float32) > 0
                hops[batch][reached[targets].T & (hops[batch] == self.far)] = distance
        return hops

    @cached_property
    def _own_hops(self) -> Integers:
        return self.hops_to(self.vertices)

    def dissimilarities(self, objects: Self) -> Floats:
        """Hops, or the cosine dissimilarity of profiles: the closeness to each of these vertices, less its mean."""
        if self.dissimilarity == "hops":
            return (self._own_hops if objects is self else objects.hops_to(self.vertices)).astype(np.float64)
        own = self.closeness(self)
        new, known = (unit_rows(each - own.mean(axis=0)) for each in (self.closeness(objects), own))
        return np.maximum(1 - new @ known.T, 0)

    def matchable(self, objects: Self) -> Bools:
        # Having no links is a position too, and leaving such vertices out would flatter the figures.
        return np.ones(len(objects), dtype=bool)

    def stored(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)
