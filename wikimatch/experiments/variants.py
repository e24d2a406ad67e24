"""The rows of an experiment: each method on each kind of evidence, at each m and, for jofc, at each w."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from wikimatch.embedding.base import Dimension, ManifoldMatcher
from wikimatch.embedding.jofc import Weight
from wikimatch.embedding.weights import checked_w
from wikimatch.experiments.options import Dimensions, Methods, Weights
from wikimatch.features.conditions import Condition
from wikimatch.features.options import split_names
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.methods import Method, make_method
from wikimatch.runtime.errors import InputError, check_whole_number, option

_DEFAULT_M = 25
_MOST_DIMENSIONS = 1000
_SHARE_OF_LINKS = {"text": 0, "links": 1, "both": 0.5}


@dataclass(frozen=True)
class Variant:
    name: str
    method: str | ManifoldMatcher
    settings: Settings
    evidence: str | None = None  # a key of `_SHARE_OF_LINKS`, if the user chose among them

    def build(self) -> Method:
        return make_method(self.method, self.settings)

    @property
    def label(self) -> str:
        return label_of(self.name, self.evidence, self.settings.w)

    def seeing(self, condition: Condition) -> Condition:
        """Return the condition with only the evidence of this variant."""
        if self.evidence is None or not isinstance(condition, TextCondition):
            return condition
        share = _SHARE_OF_LINKS[self.evidence]
        return replace(condition, share_of_links=share, links=condition.links if share else None)


def label_of(method: str, evidence: str | None, w: Weight | None) -> str:
    """Return the name of a row, such as pom, auto/links or jofc:0.99."""
    label = method if evidence is None else f"{method}/{evidence}"
    return label if w is None else f"{label}:{w}"


def kinds_of_evidence(names: str | Sequence[str] | None) -> list[str]:
    kinds = list(dict.fromkeys(name.lower() for name in split_names(names or ())))
    if unknown := [kind for kind in kinds if kind not in _SHARE_OF_LINKS]:
        raise InputError(f"{option('evidence')} takes text, links or both, or a list of those, not {unknown[0]!r}.")
    return kinds


class Grid:
    """Reads the options at once, so that a slip fails before any data is loaded."""

    def __init__(self, methods: Methods, m: Dimensions, w: Weights, common: Settings) -> None:
        named = (
            methods if isinstance(methods, Mapping) else {name.lower(): name.lower() for name in split_names(methods)}
        )
        self._methods, self._common = named or {"": ""}, common
        self._dimensions, self._weights = _dimensions(m), _weights(w)
        for method in self._methods.values():
            make_method(method, common)
        if common.encoder is not None and "auto" not in self._methods.values():
            raise InputError("An encoder is evidence for auto, which is not among the methods.")
        if w is not None and "jofc" not in self._methods.values():
            raise InputError("w is a setting of jofc, which is not among the methods.")

    def variants(self, n_training: int, default_m: int = _DEFAULT_M) -> list[Variant]:
        for m in self._dimensions:
            if isinstance(m, int) and m >= n_training and set(self._methods) != {"auto"}:
                raise InputError(
                    f"Too few pairs: m = {m} needs at least {m + 1} to train on, and there are {n_training:,}. "
                    "Lower m, or hold out fewer."
                )
        default = min(default_m, max(n_training // 2, 1))
        return [
            Variant(name, method, replace(self._common, m=m or getattr(method, "n_components", default), w=w))
            for m in self._dimensions
            for name, method in self._methods.items()
            if method != "auto" or m == self._dimensions[-1]  # it has no m, so once is enough
            for w in (self._weights if method == "jofc" else [getattr(method, "w", None)])
        ]


def _dimensions(m: Dimensions) -> list[Dimension | None]:
    if m is None:
        return [None]
    listed = _parse_dimensions(m) if isinstance(m, str) else m if isinstance(m, Iterable) else [m]
    if not (unique := list(dict.fromkeys(listed))):
        raise InputError("m names no dimension.")
    return [each if each in ("elbow", "auto") else check_whole_number(each, "m") for each in unique]  # type: ignore[misc]


def _parse_dimensions(text: str) -> Iterable[int | str]:
    try:
        if ":" not in text:
            return [part if part in ("elbow", "auto") else int(part) for part in split_names(text.lower())]
        first, last, step = map(int, text.split(":") if text.count(":") > 1 else [*text.split(":"), "1"])
        if step > 0 and 0 <= (last - first) // step < _MOST_DIMENSIONS:
            return range(first, last + 1, step)
    except ValueError:
        pass
    raise InputError(f"m takes a number like 25, a list like 5,25, a range like 5:50:5, elbow or auto, not {text!r}.")


def _weights(w: Weights) -> list[Weight | None]:
    if w is None:
        return [None]
    listed = split_names(w.lower()) if isinstance(w, str) else w if isinstance(w, Iterable) else [w]
    return list(dict.fromkeys(map(_weight, listed))) or [checked_w(w)]


def _weight(written: object) -> Weight:
    if written == "auto":
        return "auto"
    try:
        return checked_w(float(written) if isinstance(written, str) else written)
    except ValueError:
        return checked_w(written)
