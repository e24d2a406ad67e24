"""What a model keeps of each condition, in order to read new objects of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wikimatch.corpus.collections import Collection, as_collection
from wikimatch.corpus.documents import Document, cell_id
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.text import TextCondition
from wikimatch.io.decoding import numbered_lines
from wikimatch.matching.duplicates import has_copy_in
from wikimatch.matching.languages import Language
from wikimatch.matching.matrix_blocks import read_block, repeats_training
from wikimatch.runtime.arrays import Bools, Integers
from wikimatch.runtime.errors import InputError


@dataclass(frozen=True)
class Objects:
    """New objects of one side. `usable` is False for those that are empty or unreadable."""

    name: str
    ids: list[Any]
    documents: list[Document]
    condition: Condition
    usable: Bools

    def take(self, positions: Integers) -> "Objects":
        ids, documents = ([column[at] for at in positions] for column in (self.ids, self.documents))
        return Objects(self.name, ids, documents, self.condition.take(positions), self.usable[positions])

    def positions(self, ids: Sequence[Any]) -> Integers:
        by_id = {identifier: at for at, identifier in enumerate(self.ids)} if ids else {}
        return np.array([by_id[identifier] for identifier in ids], int)

    def only_usable(self) -> "Objects":
        return self.take(np.flatnonzero(self.usable))

    @property
    def unusable_ids(self) -> list[Any]:
        return [self.ids[at] for at in np.flatnonzero(~self.usable)]


def has_text(conditions: Iterable[Condition]) -> bool:
    return any(isinstance(each, TextCondition) for each in conditions)


def text_objects(collection: Collection, lang: str) -> Objects:
    condition = TextCondition.of(lang, collection.documents)
    usable = condition.bags.counts.getnnz(axis=1) > 0
    return Objects(collection.name, collection.ids, collection.documents, condition, usable)


@dataclass(frozen=True)
class Side:
    training: Any  # a condition
    language: Language | None

    @staticmethod
    def of(training: Condition) -> "Side":
        return Side(training, Language.of(training.bags) if isinstance(training, TextCondition) else None)

    @property
    def name(self) -> str:
        return self.training.name

    def read(self, source: Any, role: str, other: "Side") -> Objects:
        """Texts; or, for a graph, ids of its vertices; or, for a matrix, rows of dissimilarities."""
        if isinstance(self.training, GraphCondition):
            return _vertices(self.training, source, role)
        if isinstance(self.training, MatrixCondition):
            return _rows(self.training, source, role)
        objects = (
            source if isinstance(source, Objects) else text_objects(as_collection(source, role, self.name), self.name)
        )
        return self._in_own_language(objects, other)

    def in_training(self, objects: Any) -> Bools:
        if isinstance(objects, TextCondition):
            return has_copy_in(objects.bags, self.training.bags)
        if isinstance(objects, GraphCondition):
            return np.isin(objects.vertices, self.training.vertices)
        return repeats_training(objects, self.training)

    def _in_own_language(self, objects: Objects, other: "Side") -> Objects:
        assert self.language is not None
        assert isinstance(objects.condition, TextCondition)
        bags = objects.condition.bags
        strangers = self.language.strangers(bags, other.language)
        if self.language.rules_out(bags) or 2 * strangers.sum() > objects.usable.sum():
            is_other = other.language is not None and other.language.share(bags) > 0.6
            hint = (
                f"It looks like {other.name}: are the sides swapped?" if is_other else "Its common words are missing."
            )
            raise InputError(f"The text of {objects.name} is not in the model's language {self.name}. {hint}")
        return replace(objects, usable=objects.usable & ~strangers)


def _named(name: str, ids: list[Any], condition: Condition) -> Objects:
    return Objects(name, ids, [Document(str(each), condition.name) for each in ids], condition, np.ones(len(ids), bool))


def _vertices(graph: GraphCondition, source: Any, role: str) -> Objects:
    if isinstance(source, PathLike):
        role, source = str(source), sorted({line for _, line in numbered_lines(Path(source))})
    ids = [source] if isinstance(source, str | int) else list(source)
    numbers = {label: number for number, label in enumerate(graph.labels)}
    if unknown := [each for each in ids if cell_id(each) not in numbers]:
        raise InputError(f"In {role}, {unknown[0]!r:.60} is not a vertex of the model's graph {graph.name}.")
    return _named(role, ids, replace(graph, vertices=np.array([numbers[cell_id(each)] for each in ids], dtype=int)))


def _rows(training: MatrixCondition, source: Any, role: str) -> Objects:
    name = str(source) if isinstance(source, str | PathLike) else f"The block of {role}"
    return _named(name, *read_block(training, source, name))
