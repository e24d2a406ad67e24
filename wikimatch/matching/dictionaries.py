"""Which dictionary a pair of languages gets: the user's, a built-in one, or none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import Any

import numpy as np

from wikimatch.corpus.documents import Corpus, canonical_lang
from wikimatch.corpus.language_tags import base_language, same_language
from wikimatch.corpus.loading import built_in_folder
from wikimatch.corpus.readers.phrases import read_phrases
from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.preparation.languages import language_of
from wikimatch.runtime.errors import InputError, option
from wikimatch.words.bags import Bags
from wikimatch.words.dictionary import Dictionary

BUILT_IN = {
    ("en", "fr"): "the built-in English–French dictionary",
    ("en", "fa"): "the built-in English–Persian dictionary",
}
_LONGEST_NAME, _LATEST_START = 8, 2  # in words, at the opening of a text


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
        """From the first side to the second. Unless it `is_needed`, the user's may be for other languages."""
        sides = text_conditions(conditions)
        if not self.is_own:
            is_wanted = str(self.given).lower() == "auto" and len(sides) == len(conditions) == 2
            return _built_in(*map(language_of_side, sides)) if is_wanted else None
        phrases = self._phrases(conditions, is_needed=is_needed)
        return Dictionary.learned(self.name, phrases) if phrases else None

    def without_answers(self, conditions: Sequence[Condition], corpus: Corpus | None) -> Dictionary:
        """For an evaluation: less every row that is the title, the id or the first words of one of its documents."""
        phrases, is_answer = self._phrases(conditions, is_needed=True), []
        for side, own in zip(text_conditions(conditions), phrases, strict=True):
            documents = corpus.in_lang(side.name).values() if corpus else ()
            names = _keys(name for each in documents for name in (each.title or "", each.id))
            is_answer.append(np.isin(_keys(own), np.r_[names, _opening_keys(side.bags)]))
        kept = np.flatnonzero(~np.any(is_answer, axis=0)).tolist()
        return Dictionary.learned(self.name, [[own[at] for at in kept] for own in phrases])

    def _phrases(self, conditions: Sequence[Condition], *, is_needed: bool) -> list[list[str]]:
        if not len(sides := text_conditions(conditions)) == len(conditions) == 2:
            raise InputError(f"{option('dictionary')} is for text in two languages.")
        columns = read_phrases(self.given, [canonical_lang(side.name) for side in sides])
        labels = [_column_of(side, columns) for side in sides]
        if None not in labels and labels[0] != labels[1]:
            return [columns[str(label)] for label in labels]
        if not is_needed:
            return []
        found = " and ".join(language_of_side(side) or "an unknown language" for side in sides)
        raise InputError(
            f"{self.name[0].upper()}{self.name[1:]} has the columns {', '.join(columns)}, but the documents are "
            f"in {found}. Its header must name their languages, which {option('langs')} states."
        )


def _column_of(side: TextCondition, labels: Iterable[str]) -> str | None:
    if named := [label for label in labels if same_language(label, canonical_lang(side.name))]:
        return named[0]
    lang = language_of_side(side)
    return next((label for label in labels if lang and base_language(label) == lang), None)


@cache
def _built_in(first: str | None, second: str | None) -> Dictionary | None:
    if (second, first) in BUILT_IN and (other_way := _built_in(second, first)):
        return other_way.reversed()
    if (first, second) in BUILT_IN:
        return Dictionary.load(built_in_folder() / f"{first}-{second}.dictionary", BUILT_IN[str(first), str(second)])
    return None


def _keys(names: Iterable[str]) -> np.ndarray:
    """Equal for names with the same words, whatever follows in brackets."""
    bags = Bags.of([name.partition("(")[0] for name in names])
    return bags.sums(bags.vocabulary.hashes[bags.words])


def _opening_keys(bags: Bags) -> np.ndarray:
    """The same for each run of words with which a document begins, or does after an article."""
    totals, keys = np.append(np.uint64(0), np.cumsum(bags.vocabulary.hashes[bags.words])), []
    for skipped in range(_LATEST_START * bags.has_order):
        firsts = np.minimum(bags.starts[:-1] + skipped, bags.starts[1:])
        keys += [totals[np.minimum(firsts + n, bags.starts[1:])] - totals[firsts] for n in range(1, _LONGEST_NAME + 1)]
    return np.concatenate([np.empty(0, np.uint64), *keys])
