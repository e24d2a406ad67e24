"""Word tables as evidence: the cosine between one text and the translation of the other, both ways."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.words.dictionary import Dictionary
from wikimatch.words.tfidf import Terms
from wikimatch.words.translation import STEMS, WordTable

_FOLDS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Translations(Evidence):
    """`least_length` keeps a translation of which little is known from being stretched to length 1."""

    table: WordTable
    terms: Terms
    least_length: float = 0.2
    cohort_size: int = 1200

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if len(training) != 2:  # a table is between two languages
            return []
        sides = [side.bags for side in training]
        return cls._of(WordTable.untrained(sides).trained(sides), training)

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        table = earlier[0].table if earlier else WordTable.untrained([side.bags for side in collections])
        return cls._of(table.trained([side.bags for side in pairs], _FOLDS) if len(pairs[0]) else table, collections)

    @classmethod
    def _of(
        cls, table: WordTable, training: Sequence[TextCondition], name: str = "translated words", **more: Any
    ) -> list[Self]:
        found = [cls(name=name, training=training, table=table, terms=STEMS, **more)]
        if all(side.bags.has_order for side in training):
            found.append(replace(found[0], name=f"{name} in the opening", terms=STEMS.in_opening()))
        if all(side.titles is not None for side in training):
            found.append(replace(found[0], name=f"{name} in the title", on_titles=True))
        return found

    def word_table(self) -> WordTable:
        return self.table

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        """The first side's stems and then the second's: one half is the text, and the other its translation."""
        own = replace(self.table.tfidfs[side], terms=self.terms).vectors(self.bags_of(objects))
        folds, tables = self.table.fold_of(objects.bags), self.table.from_side[side]
        rows = np.repeat(np.arange(own.shape[0]), np.diff(own.indptr))
        entries = []
        for fold, table in enumerate(tables):
            at = np.flatnonzero(folds[rows] == fold)
            gathered = table[own.indices[at]].tocoo()
            entries.append((gathered.data * own.data[at][gathered.row], rows[at][gathered.row], gathered.col))
        values, *places = map(np.concatenate, zip(*entries, strict=True))
        translated = sparse.csr_matrix((values, tuple(places)), own.shape)
        translated.data *= self.table.tfidfs[1 - side].idf[translated.indices] > 0
        lengths = np.hypot(sparse.linalg.norm(translated, axis=1), self.least_length).astype(np.float32)
        translated.data /= np.repeat(lengths, np.diff(translated.indptr))
        return sparse.hstack([translated, own] if side else [own, translated], "csr") * np.float32(0.5**0.5)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {
            "table": self.table.stored(),
            "terms": asdict(self.terms),
            "least_length": self.least_length,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return super().restore(
            stored | {"table": WordTable.restore(stored["table"]), "terms": Terms(**stored["terms"])}, training
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DictionaryWords(Translations):
    """The same with a dictionary's table, which no pairs change. `source` says which dictionary that is."""

    source: str
    may_know_answers = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if (dictionary := settings.dictionary) is None:
            return []
        table = WordTable.untrained([side.bags for side in training])
        table = replace(table, spelling=dictionary.spelling, translations=[dictionary.translations])
        return cls._of(table, training, "dictionary", source=dictionary.name)

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        return list(earlier) or cls.fit(collections, settings)

    def kept_settings(self) -> dict[str, Any]:
        return {"dictionary": Dictionary(self.source, self.table.translations[0], self.table.spelling)}

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"source": self.source}
