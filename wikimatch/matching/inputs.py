"""Settling, once, which of a model's sides each of two inputs belongs to, and reading them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from wikimatch.corpus.collections import as_collection, as_collections
from wikimatch.corpus.documents import canonical_lang
from wikimatch.corpus.language_tags import same_language
from wikimatch.features.options import split_names
from wikimatch.matching.model import PairModel
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import DocumentSet, Side
from wikimatch.runtime.errors import InputError, option

Half = TypeVar("Half")
Langs = str | Sequence[str] | None


@dataclass(frozen=True)
class Direction:
    """A model, and which of its two sides the first input belongs to."""

    model: PairModel
    first_side: int

    def ordered(self, pair: Sequence[Half]) -> tuple[Half, Half]:
        """Turns the model's order into that of the inputs, and back."""
        return pair[self.first_side], pair[1 - self.first_side]

    def reversed(self) -> "Direction":
        return Direction(self.model, 1 - self.first_side)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.ordered(self.model.sides)

    @property
    def langs(self) -> tuple[str, str]:
        return self.ordered(self.model.names)

    @property
    def scorer(self) -> Scorer:
        return self.model.scorer.reversed() if self.first_side else self.model.scorer

    def read_first(self, source: Any, role: str) -> DocumentSet:
        read = self.sides[0].read(source, role, self.sides[1])
        return replace(read, usable=read.usable & self.scorer.matchable(read.condition))


class Inputs(NamedTuple):
    direction: Direction
    first: DocumentSet
    second: DocumentSet
    guessed: bool


def two_langs(langs: Langs) -> Sequence[str | None]:
    if langs is None:
        return None, None
    if len(names := [canonical_lang(name) for name in split_names(langs)]) != 2 or names[0] == names[1]:
        raise InputError(f"The sides take two different names here, one for each input, not {langs!r}.")
    return names


def read_inputs(models: Sequence[PairModel], sources: Sequence[Any], roles: Sequence[str], langs: Langs) -> Inputs:
    sides, names, guessed = _sides(models), two_langs(langs), False
    if all(side.is_text for side in sides.values()):
        collections = as_collections(sources, roles, [name and _known(name, sides) for name in names])
        sources = [DocumentSet.of_texts(each, "") for each in collections]
        if langs is None:
            declared = [each.lang for each in collections]
            names, guessed = _likeliest(declared, sources, sides), not all(declared)
    elif langs is None:
        if len(sides) > 2:
            raise InputError(
                f"Say which conditions the inputs belong to with {_sides_option()}: the model has {', '.join(sides)}."
            )
        names, guessed = list(sides), True
    direction = direction_of(models, *map(str, names))
    first, second = direction.read_first(sources[0], roles[0]), direction.reversed().read_first(sources[1], roles[1])
    return Inputs(direction, first, second, guessed)


def read_one(
    models: Sequence[PairModel], source: Any, role: str, lang: str | None, besides: str | None = None
) -> tuple[Any, str, bool]:
    """An input, its side and whether that was guessed. The other input is known to be of the side `besides`."""
    sides = _sides(models)
    options = {name: side for name, side in sides.items() if name != canonical_lang(besides or "")}
    name = _known(lang, sides) if lang else next(iter(options)) if len(options) == 1 else None
    if name and not sides[name].is_text:
        return source, name, lang is None
    collection = as_collection(source, role, name)
    read = DocumentSet.of_texts(collection, "")
    is_stated = bool(lang or any(each.lang for each in collection.documents))
    return read, name or collection.lang or max(options, key=lambda each: options[each].fit_of(read)), not is_stated


def direction_of(models: Sequence[PairModel], first: str, second: str) -> Direction:
    names = [_known(each, _sides(models)) for each in (first, second)]
    for model in models:
        if set(own := list(map(canonical_lang, model.names))) == set(names):
            return Direction(model, own.index(names[0]))
    cause = f"Both inputs are in {names[0]}" if names[0] == names[1] else f"The model had no pairs in {names}"
    raise InputError(f"{cause}. It matches {', '.join(' with '.join(each.names) for each in models)}.")


def directions_to(models: Sequence[PairModel], lang: str) -> list[Direction]:
    """Every way in which the models can search candidates of this side."""
    name = _known(lang, _sides(models))
    return [Direction(each, 1 - at) for each in models for at in (0, 1) if canonical_lang(each.names[at]) == name]


def only_model(models: Sequence[PairModel], langs: Langs) -> PairModel:
    """The one for these two sides, or the only one."""
    if langs is not None:
        return direction_of(models, *map(str, two_langs(langs))).model
    if len(models) > 1:
        pairs = " or ".join(",".join(each.names) for each in models)
        raise InputError(f"Name two of the model's sides with {_sides_option()}: {pairs}.")
    return models[0]


def _sides_option() -> str:
    return option("langs", "--sides")


def _sides(models: Sequence[PairModel]) -> dict[str, Side]:
    return {canonical_lang(side.name): side for model in models for side in model.sides}


def _known(name: str, sides: dict[str, Side]) -> str:
    """The model's own name for a language: fr for French or fr-CA."""
    name = canonical_lang(name)
    if found := [name] * (name in sides) or [each for each in sides if same_language(each, name)]:
        return found[0]
    kind = "language" if all(side.is_text for side in sides.values()) else "side"
    raise InputError(f"The model has no {kind} {name!r}. It has {', '.join(sides)}.")


def _likeliest(declared: Sequence[str | None], inputs: Sequence[DocumentSet], sides: dict[str, Side]) -> Sequence[str]:
    """The two different languages whose common words fit best. If one input is in neither, reading it says so."""
    fits = [
        {stated: 0.0} if stated else {name: side.fit_of(read) for name, side in sides.items()}
        for stated, read in zip(declared, inputs, strict=True)
    ]
    pairs = [(a, b) for a in fits[0] for b in fits[1]]
    return max(pairs, key=lambda pair: (pair[0] != pair[1], fits[0][pair[0]] + fits[1][pair[1]]))
