"""Reading the inputs of a model, and settling once which of its sides each belongs to."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wikimatch.corpus.collections import ROLES, as_collection, as_collections
from wikimatch.corpus.documents import canonical_lang
from wikimatch.corpus.language_tags import closest_labels, language_tag
from wikimatch.features.options import split_names
from wikimatch.features.text import TextCondition
from wikimatch.matching.model import PairModel
from wikimatch.preparation.languages import MIN_EXPECTED_WORDS, foreign_languages, language_of, suspect_rows
from wikimatch.preparation.prepare import ANOTHER_LANGUAGE, UNREADABLE, Fields, Prepared, SetAside, prepare
from wikimatch.preparation.subjects import doubt_about_blocks, prepare_subjects
from wikimatch.runtime.errors import InputError, option

Half = TypeVar("Half")
Langs = str | Sequence[str] | None

# An input is in a side's language if it has this share of the common words that it should, and is not below the next.
_GOOD_FIT = 0.6
_NO_FIT = 0.05
_NEARLY_ALL = 0.9


class Inputs(NamedTuple):
    """Two inputs in the order in which they were given, and the model for them.

    `is_reversed` says that the first input belongs to the model's second side. `doubt` is a warning about two blocks.
    """

    model: PairModel
    sides: tuple[Prepared, Prepared]
    is_reversed: bool
    is_guessed: bool
    doubt: str = ""

    def in_model_order(self, pair: Sequence[Half]) -> tuple[Half, Half]:
        """Return two things in the model's order, given them in that of the inputs. It also turns them back."""
        return (pair[1], pair[0]) if self.is_reversed else (pair[0], pair[1])

    @property
    def names(self) -> tuple[str, str]:
        """The model's names for the sides of the two inputs."""
        return self.in_model_order(self.model.names)


def two_langs(langs: Langs) -> Sequence[str | None]:
    if langs is None:
        return None, None
    labels = [canonical_lang(label) for label in split_names(langs)]
    if len(labels) != 2:
        raise InputError(f"The sides take two names here, one for each input, not {langs!r}.")
    return labels


def read_inputs(
    models: Sequence[PairModel],
    sources: Sequence[Any],
    roles: Sequence[str],
    langs: Langs,
    *,
    fields: Fields,
    to_align: bool = False,
) -> Inputs:
    """Read and prepare two inputs. Their sides are named by `langs`, or by the documents, or else are guessed."""
    training, labels = _training_sides(models), two_langs(langs)
    possible = [_possible_sides(label, training) for label in labels]
    if _are_all_text(training):
        collections = as_collections(sources, roles, labels)
        sides = prepare(collections, fields=fields, to_align=to_align)
        possible = [_possible_sides(collection.lang, training) for collection in collections]
        names = _best_fitting(models, sides, possible)
        is_guessed = langs is None and any(len(options) > 1 for options in possible)
    else:
        if langs is None and len(training) > 2:
            raise InputError(
                f"Say which conditions the inputs belong to with {_sides_option()}: "
                f"the model has {', '.join(training)}."
            )
        names = list(training) if langs is None else [options[0] for options in possible]
        is_guessed = langs is None
        model_for(models, names)
        sides = [
            _prepared(source, role, training[name], fields=fields)
            for source, role, name in zip(sources, roles, names, strict=True)
        ]
    model, is_reversed = model_for(models, names)
    first, second = (as_side_of(model, side, name) for side, name in zip(sides, names, strict=True))
    doubt = doubt_about_blocks([training[name] for name in names], [first, second], is_order_guessed=is_guessed)
    return Inputs(model, (first, second), is_reversed, is_guessed, doubt)


def read_one(
    models: Sequence[PairModel], source: Any, role: str, lang: str | None, *, fields: Fields, besides: str = ""
) -> tuple[Prepared, str, bool]:
    """Return one input, the name of its side, and whether that was guessed. The side `besides` is taken already."""
    training = _training_sides(models)

    def possible_sides(label: str | None) -> list[str]:
        names = _possible_sides(label, training)
        return [name for name in names if name != canonical_lang(besides)] or names

    possible = possible_sides(lang)
    if len(possible) == 1 and not isinstance(training[possible[0]], TextCondition):
        return prepare_subjects(source, role, training[possible[0]]), possible[0], lang is None
    collection = as_collection(source, role, lang or (possible[0] if len(possible) == 1 else None))
    [side] = prepare([collection], fields=fields)
    if lang is None and len(possible) > 1:
        possible = possible_sides(collection.lang)
    is_stated = bool(lang) or any(document.lang for document in collection.documents)
    return side, max(possible, key=lambda name: _fit(models, side, name)), not is_stated


def model_for(models: Sequence[PairModel], labels: Sequence[str]) -> tuple[PairModel, bool]:
    """Return the model of these two sides, and whether it has them the other way round."""
    names = [_possible_sides(label, _training_sides(models))[0] for label in labels]
    for model in models:
        model_names = list(map(canonical_lang, model.names))
        if set(model_names) == set(names):
            return model, model_names != names
    cause = f"Both inputs are in {names[0]}" if names[0] == names[1] else f"The model had no pairs in {names}"
    raise InputError(f"{cause}. It matches {', '.join(' with '.join(model.names) for model in models)}.")


def only_model(models: Sequence[PairModel], langs: Langs) -> PairModel:
    """Return the model of the two sides that `langs` names, or the only one that there is."""
    if langs is not None:
        return model_for(models, list(map(str, two_langs(langs))))[0]
    if len(models) > 1:
        pairs = " or ".join(",".join(model.names) for model in models)
        raise InputError(f"Name two of the model's sides with {_sides_option()}: {pairs}.")
    return models[0]


def could_be_side(models: Sequence[PairModel], label: str, name: str) -> bool:
    """Return whether an input with this label could belong to the side of this name."""
    return canonical_lang(name) in _possible_sides(label, _training_sides(models))


def side_label(side: Any) -> str:
    """Return the label under which to look for a side's documents: its name, or its language if it has no name."""
    if side.name in ROLES and isinstance(side, TextCondition):
        return language_of(side).tag or side.name
    return side.name


def as_side_of(model: PairModel, side: Prepared, name: str) -> Prepared:
    """Return an input as the model's side of this name, with the objects set aside that the model cannot judge."""
    number = list(map(canonical_lang, model.names)).index(name)
    training = model.sides[number]
    if isinstance(training, TextCondition):
        side = _without_foreign_documents(model, side, training, model.names[1 - number])
        language = side.condition.language
        if language and (language.is_guessed or not language.tag) and (tag := language_tag(training.name)):
            language = language._replace(tag=tag, is_guessed=False)
        side = replace(side, condition=replace(side.condition, name=training.name, language=language))
    scorer = model.scorer.reversed() if number else model.scorer
    unknown = np.flatnonzero(~scorer.matchable(side.condition)).tolist()
    return side.setting_aside(dict.fromkeys(unknown, SetAside(UNREADABLE, "It has no word that the model knows.")))


def _without_foreign_documents(model: PairModel, side: Prepared, training: TextCondition, other_name: str) -> Prepared:
    """Set aside the documents that are foreign to the training ones. If nearly all are, that is an error."""
    common_words, is_usable = model.common_words[training.name], side.is_usable
    suspects = suspect_rows(side.condition.bags, common_words)
    suspects = suspects[is_usable[suspects]]
    if not len(suspects) and common_words.fit(side.condition.bags) >= _NO_FIT:
        return side
    foreign = foreign_languages(side.condition, suspects, language_of(training)) if len(suspects) else {}
    expected = common_words.found_and_expected(side.condition.bags)[1][is_usable]
    n_judged = np.sum(expected >= MIN_EXPECTED_WORDS)
    are_nearly_all_foreign = len(foreign) > _NEARLY_ALL * n_judged >= len(expected) / 3
    fits_other_side = _fit([model], side, other_name) > _GOOD_FIT
    lacks_common_words = expected.sum() >= 2 * MIN_EXPECTED_WORDS and _fit([model], side, training.name) < _NO_FIT
    if are_nearly_all_foreign or (lacks_common_words and fits_other_side):
        swapped = f"It looks like {other_name}: are the sides swapped?"
        hint = swapped if fits_other_side else "Its common words are missing."
        raise InputError(f"The text of {side.name} is not in the model's language {training.name}. {hint}")
    return side.setting_aside({row: SetAside(ANOTHER_LANGUAGE, code) for row, code in foreign.items()})


def _prepared(source: Any, role: str, training: Any, *, fields: Fields) -> Prepared:
    if isinstance(training, TextCondition):
        return prepare([as_collection(source, role, training.name)], fields=fields)[0]
    return prepare_subjects(source, role, training)


def _training_sides(models: Sequence[PairModel]) -> dict[str, Any]:
    return {canonical_lang(side.name): side for model in models for side in model.sides}


def _are_all_text(training: dict[str, Any]) -> bool:
    return all(isinstance(side, TextCondition) for side in training.values())


def _possible_sides(label: str | None, training: dict[str, Any]) -> list[str]:
    """Return the names of the sides that an input with this label could belong to.

    A side such as `left`, whose name is no language, could be in any.
    """
    if label is None:
        return list(training)
    label = canonical_lang(label)
    names = closest_labels(label, training)
    if not names and language_tag(label) and _are_all_text(training):
        names = [name for name in training if not language_tag(name)]
    if not names:
        kind = "language" if _are_all_text(training) else "side"
        raise InputError(f"The model has no {kind} {label!r}. It has {', '.join(training)}.")
    return names


def _best_fitting(models: Sequence[PairModel], sides: Sequence[Prepared], possible: Sequence[list[str]]) -> list[str]:
    """Return the two different sides whose common words the two inputs have most of."""
    fits = [
        {name: _fit(models, side, name) if len(names) > 1 else 0 for name in names}
        for side, names in zip(sides, possible, strict=True)
    ]
    first, second = max(product(*possible), key=lambda pair: (pair[0] != pair[1], fits[0][pair[0]] + fits[1][pair[1]]))
    return [first, second]


def _fit(models: Sequence[PairModel], side: Prepared, name: str) -> float:
    """Return about 1 if the input is in the language of the side of this name, and about 0 if not."""
    for model in models:
        for own_name, common_words in model.common_words.items():
            if canonical_lang(own_name) == canonical_lang(name):
                bags = side.condition.bags
                return common_words.fit(bags.take(np.flatnonzero(side.is_usable)) if side.set_aside else bags)
    return 0


def _sides_option() -> str:
    return option("langs", "--sides")
