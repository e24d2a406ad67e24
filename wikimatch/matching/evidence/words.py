"""Word tables as evidence: the cosine between one text and the translation of the other, both ways."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Integers
from wikimatch.stats.products import row_lengths, sparse_products, stacked_rows
from wikimatch.words.dictionary import Dictionary
from wikimatch.words.tfidf import Terms
from wikimatch.words.translation import STEMS, WordTable

# Self-training learns this many tables, each without a share of the pairs, so that no pair confirms itself.
_SELF_TRAINING_FOLDS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Translations(Evidence):
    """Compares each document with a word-by-word translation of the other, using a table learned from the pairs.

    A translated vector is divided by at least `least_length`. Otherwise a text with only a few translatable words would
    be stretched to length 1, and those words would count for too much.
    """

    table: WordTable
    terms: Terms
    least_length: float = 0.2
    cohort_size: int = 1200
    learns_from_pairs = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if len(training) != 2:  # A word table relates exactly two languages.
            return []
        pairs = [side.bags for side in training]
        return cls._pieces(WordTable.untrained(pairs).trained(pairs), training)

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        table = earlier[0].table if earlier else WordTable.untrained([side.bags for side in collections])
        if len(pairs[0]):
            table = table.trained([side.bags for side in pairs], _SELF_TRAINING_FOLDS)
        return cls._pieces(table, collections)

    @classmethod
    def _pieces(
        cls, table: WordTable, training: Sequence[TextCondition], name: str = "translated words", **extra_fields: Any
    ) -> list[Self]:
        """Return evidence that applies one table to the whole text and, where possible, to the opening and title."""
        whole_text = cls(name=name, training=training, table=table, terms=STEMS, **extra_fields)
        pieces = [whole_text]
        if all(side.bags.has_order for side in training):
            pieces.append(replace(whole_text, name=f"{name} in the opening", terms=STEMS.in_opening()))
        if all(side.titles is not None for side in training):
            pieces.append(replace(whole_text, name=f"{name} in the title", on_titles=True))
        return pieces

    def word_table(self) -> WordTable:
        return self.table

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        """Return a row for each document, over the first language's stems and then the second's.

        One half of a row is the document itself, and the other half is its translation. So the inner product of two
        rows from opposite sides is the mean of the cosines in the two languages.
        """
        originals = replace(self.table.tfidfs[side], terms=self.terms).vectors(self.bags_of(objects))
        translated = self._translate(originals, side, self.table.fold_of(objects.bags))
        halves = [originals, translated] if side == 0 else [translated, originals]
        return sparse.hstack(halves, "csr") * np.float32(0.5**0.5)

    def _translate(self, originals: sparse.csr_matrix, side: int, folds: Integers) -> sparse.csr_matrix:
        """Return tf-idf rows translated into the other side's stems. Row i uses the table's fold `folds[i]`."""
        translated = sparse_products(*self._with_own_translations(originals, side, folds))

        # The other side's vectors ignore its commonest stems, so those must not add to a translation's length.
        is_too_common = self.table.tfidfs[1 - side].idf[translated.indices] <= 0
        translated.data[is_too_common] = 0
        lengths = np.hypot(row_lengths(translated), self.least_length).astype(np.float32)
        translated.data /= np.repeat(lengths, np.diff(translated.indptr))
        return translated

    def _with_own_translations(
        self, originals: sparse.csr_matrix, side: int, folds: Integers
    ) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """Return the rows with a column for each of their entries, and each entry's translations in its row's fold."""
        entry_folds = np.repeat(folds, np.diff(originals.indptr))
        by_fold = [
            translations[originals.indices[entry_folds == fold]]
            for fold, translations in enumerate(self.table.from_side[side])
        ]
        places = np.empty(originals.nnz, np.int32)
        places[np.argsort(entry_folds, kind="stable")] = np.arange(originals.nnz)
        by_entry = sparse.csr_matrix((originals.data, places, originals.indptr), (len(folds), originals.nnz))
        return by_entry, stacked_rows(by_fold)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {
            "table": self.table.stored(),
            "terms": asdict(self.terms),
            "least_length": self.least_length,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        table = WordTable.restore(stored["table"])
        terms = Terms(**stored["terms"])
        return super().restore(stored | {"table": table, "terms": terms}, training)


@dataclass(frozen=True, eq=False, kw_only=True)
class DictionaryWords(Translations):
    """Compares documents through the translations of a dictionary, which training never changes. `source` names it."""

    source: str
    may_know_answers = True
    learns_from_pairs = False

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        dictionary = settings.dictionary
        if dictionary is None:
            return []
        dictionary = dictionary.with_inflections([side.bags.pruned().vocabulary for side in training])
        table = WordTable.untrained([side.bags for side in training])
        table = replace(table, spelling=dictionary.spelling, translations=[dictionary.translations])
        return cls._pieces(table, training, "dictionary", source=dictionary.name)

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        return list(earlier) or cls.fit(collections, settings)

    def kept_settings(self) -> dict[str, Any]:
        return {"dictionary": Dictionary(self.source, self.table.translations[0], self.table.spelling)}

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"source": self.source}
