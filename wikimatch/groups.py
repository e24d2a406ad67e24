"""What `group` returns. Ids are as they were given, and those of a list are its positions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, combinations
from statistics import fmean
from typing import Any

import numpy as np

from wikimatch.alignment.grouping import Grouped, Place
from wikimatch.alignment.paths import labels_of, same_paths
from wikimatch.alignment.unpaired import Unpaired, in_other_languages, unpaired_documents
from wikimatch.corpus.documents import Corpus, Document
from wikimatch.io.reading_options import current_options
from wikimatch.matching.results import ResultList
from wikimatch.preparation.prepare import COPY
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Progress
from wikimatch.sentences.rows import SentencePair
from wikimatch.sentences.source import SentenceSource


@dataclass(frozen=True)
class Group:
    """Documents about one thing. `ids` has the id of each, by its language.

    `probabilities` has the probability that each matches the group's first document, for which it is 1.
    """

    ids: dict[str, Any]
    probabilities: dict[str, float] = field(repr=False)

    @property
    def probability(self) -> float:
        """The expected share of the pairs within the group that are right."""
        return fmean(first * second for first, second in combinations(self.probabilities.values(), 2))


@dataclass(frozen=True, kw_only=True, repr=False)
class Grouping(ResultList[Group]):
    """The groups that `group` reports, likeliest first, with an account of everything else.

    Attributes
    ----------
    langs : the languages, with the source language first
    tags : each language's BCP 47 tag, if it has one
    documents : each language's documents, by id
    unpaired : every document that is in no group, with the reason. Its `side` is its language.
    warnings : a sentence for each language of which more than a small share was left out
    """

    langs: list[str]
    tags: dict[str, str | None]
    documents: dict[str, Mapping[Any, Document]]
    unpaired: list[Unpaired]
    warnings: list[str]
    uses_paths: bool
    sentence_sources: dict[str, SentenceSource] = field(compare=False)
    _sentence_rows: dict[str, list[SentencePair]] = field(default_factory=dict, init=False, compare=False)

    @property
    def source(self) -> str:
        return self.langs[0]

    @property
    def columns(self) -> list[str]:
        return [*self.langs, "probability"]

    def to_corpus(self) -> Corpus:
        """Return the grouped documents as a corpus, in which the members of a group have the same id.

        That is the id of the group's source document, or else its first document's language and id.
        """
        group_ids: dict[tuple[str, str], str] = {}
        members = []
        for group in self:
            first_lang, first_id = next(iter(group.ids.items()))
            group_id = str(first_id) if first_lang == self.source else f"{first_lang}:{first_id}"
            for lang, identifier in group.ids.items():
                document = self.documents[lang][identifier]
                group_ids[lang, document.id] = group_id
                members.append(replace(document, id=group_id, lang=lang))

        def with_links_renamed(document: Document) -> Document:
            # A link to a document that is in no group leads nowhere in the corpus.
            targets = [(document.lang, link) for link in document.links or ()]
            return replace(document, links=document.links and [group_ids[key] for key in targets if key in group_ids])

        return Corpus(map(with_links_renamed, members), name="the groups")

    def sources_by_path(self, lang: str) -> dict[Any, Any]:
        """Return the id of the source document with the same path, for each document in `lang` that has one.

        There are none unless paths are evidence, and most of that language's pairs with the source have the same.
        """
        source, side = (groups.prepared for groups in self.sentence_sources[lang].pairing.sides)
        pairs = same_paths([source.documents, side.documents], labels_of([source.condition, side.condition]))
        by_path = {side.ids[right]: source.ids[left] for left, right in zip(pairs.left, pairs.right, strict=True)}
        grouped = [group.ids for group in self if self.source in group.ids and lang in group.ids]
        n_with_same_path = sum(by_path.get(ids[lang]) == ids[self.source] for ids in grouped)
        return by_path if self.uses_paths and 2 * n_with_same_path > len(grouped) else {}

    def sentence_rows(self, lang: str) -> list[SentencePair]:
        """Return a row for every sentence of the documents that are grouped in the source language and in `lang`."""
        if lang not in self._sentence_rows:
            groups = [group for group in self if self.source in group.ids and lang in group.ids]
            ids = [(group.ids[self.source], group.ids[lang]) for group in groups]
            pairs = [(self.documents[self.source][left], self.documents[lang][right]) for left, right in ids]
            if any(document.counts and not document.text for document in chain.from_iterable(pairs)):
                raise InputError("There is no text to export: these documents are word counts.")
            bitext = self.sentence_sources[lang].bitext(pairs)
            self._sentence_rows[lang] = bitext.rows(ids, [group.probabilities[lang] for group in groups])
        return self._sentence_rows[lang]

    def source_sentences(self, identifier: Any) -> list[str]:
        """Return the sentences of a source document, which the positions in `sentence_rows` refer to."""
        return self.sentence_sources[self.langs[1]].sentences_of(self.documents[self.source][identifier], side=0)

    def _cells(self, row: Group) -> dict[str, Any]:
        return dict.fromkeys(self.langs) | row.ids | {"probability": row.probability}


def grouping_of(grouped: Grouped, others: Sequence[Document], progress: Progress) -> Grouping:
    """Return the groups with ids in the place of positions. `others` are the input's documents of other languages."""
    sides = [grouped.pairings[0].sides[0], *(pairing.sides[1] for pairing in grouped.pairings)]
    prepared = [side.prepared for side in sides]
    langs = [side.condition.name for side in prepared]
    groups, positions = [], defaultdict(list)
    for places in _by_founder(grouped):
        ids = {langs[place.side]: prepared[place.side].ids[place.position] for place in places}
        groups.append(Group(ids, dict(zip(ids, places.values(), strict=True))))
        for place in places:
            positions[place.side].append(place.position)
    groups.sort(key=lambda group: (-group.probability, str(group.ids)))

    unpaired, warnings = [], []
    for number, side in enumerate(sides):
        rows = unpaired_documents(side, np.array(positions[number], int), langs[number], prepared[0], {})
        unpaired += rows
        warnings.append(side.prepared.loss_warning(sum(row.reason == COPY for row in rows)))
    has_sentence_lines = current_options().lines is not None
    return Grouping(
        results=groups,
        langs=langs,
        tags={lang: side.condition.language.tag for lang, side in zip(langs, prepared, strict=True)},
        documents={lang: side.by_id for lang, side in zip(langs, prepared, strict=True)},
        unpaired=[*unpaired, *in_other_languages(others)],
        warnings=[warning for warning in warnings if warning],
        uses_paths=grouped.uses_paths,
        sentence_sources={
            lang: SentenceSource(pairing, has_sentence_lines, progress)
            for lang, pairing in zip(langs[1:], grouped.pairings, strict=True)
        },
    )


def _by_founder(grouped: Grouped) -> Iterator[dict[Place, float]]:
    """Yield the documents of each group with their probabilities, the founder first."""
    members: dict[Place, dict[Place, float]] = defaultdict(dict)
    for member in sorted(grouped.members):
        members[member.founder][member.place] = member.probability
    for founder, probabilities in members.items():
        yield {founder: 1.0} | probabilities
