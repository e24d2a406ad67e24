"""Settling which of a model's conditions each of two inputs belongs to, and reading them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from wikimatch.corpus.collections import as_collections, named_sides
from wikimatch.corpus.documents import canonical_lang
from wikimatch.corpus.language_names import same_language
from wikimatch.features.options import split_names
from wikimatch.features.text import TextCondition
from wikimatch.matching.model import PairModel
from wikimatch.matching.search import Direction
from wikimatch.matching.sides import Objects, Side, text_objects
from wikimatch.runtime.errors import InputError

Half = TypeVar("Half")


class Inputs(NamedTuple):
    model: PairModel
    direction: Direction
    first: Objects
    second: Objects
    langs: tuple[str, str]
    guessed: bool

    def model_order(self, pair: Sequence[Half]) -> tuple[Half, Half]:
        """Turns the inputs' order into the model's, and back."""
        return pair[self.direction.first_side], pair[1 - self.direction.first_side]


def two_langs(langs: str | Sequence[str] | None) -> Sequence[str | None]:
    if langs is None:
        return None, None
    if len(names := [canonical_lang(name) for name in split_names(langs)]) != 2 or names[0] == names[1]:
        raise InputError(f"The sides take two different names here, one for each input, not {langs!r}.")
    return names


def read_inputs(
    models: Sequence[PairModel], sources: Sequence[Any], roles: Sequence[str], langs: str | Sequence[str] | None
) -> Inputs:
    sides = {canonical_lang(side.name): side for model in models for side in model.sides}
    names, sources, guessed = list(two_langs(langs)), list(sources), False
    if langs is None and any(side.language is None for side in sides.values()):
        if len(sides) > 2:
            raise InputError(
                f"Say which conditions the inputs belong to with --sides: the model has {', '.join(sides)}."
            )
        names, guessed = list(sides), True
    elif langs is None:
        collections = as_collections(sources, roles, names)
        sources = [text_objects(each, "") for each in collections]
        names, guessed = (
            _likeliest([each.lang for each in collections], sources, sides),
            not all(c.lang for c in collections),
        )
    names = [name if name in sides else next((s for s in sides if same_language(s, str(name))), name) for name in names]
    for name in names:
        if name not in sides:
            kind = "language" if all(side.language for side in sides.values()) else "side"
            raise InputError(f"The model has no {kind} {name!r}. It has {', '.join(sides)}.")
    model = next((each for each in models if set(map(canonical_lang, each.names)) == set(names)), None)
    if model is None:
        cause = f"Both inputs are in {names[0]}" if names[0] == names[1] else f"The model had no pairs in {names}"
        raise InputError(f"{cause}. It matches {', '.join(' with '.join(each.names) for each in models)}.")
    if langs is not None and all(side.language for side in model.sides):
        sources = list(as_collections(sources, roles, names))
    at = list(map(canonical_lang, model.names)).index(str(names[0]))
    one, other = model.sides[at], model.sides[1 - at]
    first, second = one.read(sources[0], roles[0], other), other.read(sources[1], roles[1], one)
    first = replace(first, usable=first.usable & model.scorer.matchable(first.condition, at))
    second = replace(second, usable=second.usable & model.scorer.matchable(second.condition, 1 - at))
    return Inputs(model, Direction(model.scorer, model.lexicon, at), first, second, (one.name, other.name), guessed)


def model_of(models: Sequence[PairModel], langs: str | Sequence[str] | None) -> PairModel:
    """The one for these two sides, or the only one."""
    names = set(two_langs(langs))
    found = [each for each in models if langs is None or set(map(canonical_lang, each.names)) == names]
    if len(found) != 1:
        pairs = " or ".join(",".join(each.names) for each in models)
        raise InputError(f"Name two of the model's sides with --sides: {pairs}.")
    return found[0]


def read_unlabelled(left: Any, right: Any, langs: str | Sequence[str] | None) -> tuple[Objects, Objects]:
    first, second = (text_objects(collection, name) for name, collection in named_sides(left, right, two_langs(langs)))
    return first, second


def _likeliest(declared: Sequence[str | None], inputs: Sequence[Objects], sides: dict[str, Side]) -> list[str | None]:
    """The two different languages whose common words fit best. If one input is in neither, reading it says so."""

    def fit(position: int, name: str) -> float:
        condition, language = inputs[position].condition, sides[name].language if name in sides else None
        return language.share(condition.bags) if language and isinstance(condition, TextCondition) else 0

    options = [[name] if name else list(sides) for name in declared]
    fits = [{name: fit(position, name) for name in names} for position, names in enumerate(options)]
    pairs = [(a, b) for a in options[0] for b in options[1]]
    return list(max(pairs, key=lambda pair: (pair[0] != pair[1], fits[0][pair[0]] + fits[1][pair[1]])))
