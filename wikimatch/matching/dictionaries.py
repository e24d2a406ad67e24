"""Which dictionary a pair of languages gets: the built-in one, the user's, both, or none."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np

from wikimatch.corpus.documents import Corpus, canonical_lang
from wikimatch.corpus.language_tags import base_language, english_name, same_language
from wikimatch.corpus.loading import built_in_folder
from wikimatch.corpus.readers.phrases import language_in_header, read_phrases
from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.preparation.languages import language_of
from wikimatch.runtime.errors import InputError, option
from wikimatch.words.bags import Bags
from wikimatch.words.dictionary import Dictionary

# A text opens with its subject's name, which has at most this many words, and may follow an article.
_MAX_WORDS_OF_NAME = 8
_WORDS_BEFORE_NAME = (0, 1)


def built_in_languages() -> list[str]:
    """Return the codes of the languages that have a built-in dictionary with English."""
    return sorted(path.stem for path in (built_in_folder() / "dictionaries").glob("*.dictionary"))


def language_of_side(side: TextCondition) -> str | None:
    """Return the code of the side's base language, as its label states it or else as it was identified."""
    return base_language(side.name) or base_language(language_of(side).tag or "")


@dataclass(frozen=True)
class DictionaryChoice:
    """`given` is "auto" for a built-in one where there is one, "none" or None, or a table or its path."""

    given: Any

    @property
    def is_own(self) -> bool:
        return self.given is not None and not (isinstance(self.given, str) and self.given.lower() in ("auto", "none"))

    @property
    def name(self) -> str:
        return f"the dictionary {self.given}" if isinstance(self.given, str | PathLike) else "the given dictionary"

    def for_sides(self, conditions: Sequence[Condition], *, is_needed: bool = True) -> Dictionary | None:
        """Return the dictionary from the first side to the second: the built-in one, with the user's added to it.

        If the user's dictionary is for other languages, that is an error when `is_needed`, and is otherwise ignored.
        """
        sides = text_conditions(conditions)
        is_wanted = self.is_own or str(self.given).lower() == "auto"
        built_in = None
        if is_wanted and len(sides) == len(conditions) == 2:
            built_in = built_in_dictionary(language_of_side(sides[0]), language_of_side(sides[1]))
        phrases = self._phrases(conditions, is_needed=is_needed) if self.is_own else []
        if not phrases:
            return built_in
        own = Dictionary.of_glossary(self.name, phrases)
        return own.added_to(built_in) if built_in else own

    def from_first(self, conditions: Sequence[Condition]) -> list[Dictionary | None]:
        """Return the dictionary from the first side to each of the others. The user's need fit only one of them."""
        first, *others = conditions
        dictionaries: list[Dictionary | None] = []
        for other in others:
            is_used = any(dictionary and self.name in dictionary.name for dictionary in dictionaries)
            dictionaries.append(self.for_sides([first, other], is_needed=other is others[-1] and not is_used))
        return dictionaries

    def without_answers(self, conditions: Sequence[Condition], corpus: Corpus | None) -> Dictionary:
        """Return the user's dictionary without any row that is the title, id or opening of an evaluated document."""
        phrases, is_answer = self._phrases(conditions, is_needed=True), []
        for side, own in zip(text_conditions(conditions), phrases, strict=True):
            documents = corpus.in_lang(side.name).values() if corpus else ()
            names = _keys(name for each in documents for name in (each.title or "", each.id))
            is_answer.append(np.isin(_keys(own), np.r_[names, _opening_keys(side.bags)]))
        kept = np.flatnonzero(~np.any(is_answer, axis=0)).tolist()
        return Dictionary.of_glossary(self.name, [[own[at] for at in kept] for own in phrases])

    def _phrases(self, conditions: Sequence[Condition], *, is_needed: bool) -> list[list[str]]:
        if not len(sides := text_conditions(conditions)) == len(conditions) == 2:
            raise InputError(f"{option('dictionary')} is for text in two languages.")
        columns = read_phrases(self.given, [canonical_lang(side.name) for side in sides])
        labels = [self._column_of(side, columns) for side in sides]
        if None not in labels and labels[0] != labels[1]:
            return [columns[str(label)] for label in labels]
        if not is_needed:
            return []
        found = " and ".join(language_of_side(side) or "an unknown language" for side in sides)
        raise InputError(
            f"{self.name[0].upper()}{self.name[1:]} has the columns {', '.join(columns)}, but the documents are "
            f"in {found}. Its header must name their languages, which {option('langs')} states."
        )

    def _column_of(self, side: TextCondition, labels: Collection[str]) -> str | None:
        """Return the label of the column in this side's language, if there is one."""
        name, lang = canonical_lang(side.name), language_of_side(side)
        suitable = [label for label in labels if same_language(label, name)]
        if not suitable and lang:
            suitable = [label for label in labels if base_language(language_in_header(label)) == lang]
        if len(suitable) > 1:
            raise InputError(
                f"In {self.name}, the columns {' and '.join(suitable)} both name the language {side.name}. "
                "Rename or remove all but one."
            )
        return suitable[0] if suitable else None


@lru_cache(maxsize=4)
def built_in_dictionary(first: str | None, second: str | None) -> Dictionary | None:
    """Return the built-in dictionary between two languages. Where neither is English, it goes through English."""
    if first is None or second is None or first == second or not {first, second} <= {"en", *built_in_languages()}:
        return None
    if second == "en" or (first != "en" and second < first):
        # Both directions come from one table, so that the result does not depend on which side is left.
        other_way = built_in_dictionary(second, first)
        return other_way and other_way.reversed()
    name = f"the built-in {english_name(first)}–{english_name(second)} dictionary"
    if first == "en":
        return _from_english(second, name)
    return _from_english(first, name).reversed().followed_by(_from_english(second, name), name)


def _from_english(code: str, name: str) -> Dictionary:
    return Dictionary.load(built_in_folder() / "dictionaries" / f"{code}.dictionary", name)


def _keys(names: Iterable[str]) -> np.ndarray:
    """Return a hash of each name, which is equal for names with the same words, whatever follows in brackets."""
    bags = Bags.of([name.partition("(")[0] for name in names])
    return bags.sums(bags.vocabulary.hashes[bags.words])


def _opening_keys(bags: Bags) -> np.ndarray:
    """Return the hash that `_keys` would give to each run of words that could be a document's opening name."""
    totals = np.append(np.uint64(0), np.cumsum(bags.vocabulary.hashes[bags.words]))
    keys = [np.empty(0, np.uint64)]
    for n_skipped in _WORDS_BEFORE_NAME if bags.has_order else ():
        firsts = np.minimum(bags.starts[:-1] + n_skipped, bags.starts[1:])
        for n_words in range(1, _MAX_WORDS_OF_NAME + 1):
            keys.append(totals[np.minimum(firsts + n_words, bags.starts[1:])] - totals[firsts])
    return np.concatenate(keys)
