"""Which conditions to make of the input, and how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wikimatch.features.graph import GraphDissimilarity


@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    """`graphs` maps names to edge lists or their paths, and `matrices` to arrays, data frames or paths."""

    langs: str | Sequence[str] | None = None
    graphs: Mapping[str, Any] | None = None
    matrices: Mapping[str, Any] | None = None
    allow_missing: bool = False
    dissimilarity: str = "cosine"
    graph_dissimilarity: GraphDissimilarity = "profile"
    stem: bool | None = None


def split_names(names: str | Iterable[str]) -> list[str]:
    """Names from a list, or from one string with commas."""
    listed = names.split(",") if isinstance(names, str) else names
    return [str(name).strip() for name in listed if str(name).strip()]
