"""What `align` returns. Ids are as they were given, and those of a list are its positions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wikimatch.alignment.aligner import Pairing, pairs_of_moves
from wikimatch.alignment.unpaired import NO_PARTNER, Unpaired, in_other_languages, unpaired_documents
from wikimatch.corpus.collections import ROLES
from wikimatch.corpus.decisions import Decisions
from wikimatch.corpus.documents import Document
from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.io.reading_options import current_options
from wikimatch.matching.results import WORD_COLUMNS, Evidenced, Results, named_links
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.word_comparison import Link, PairComparer
from wikimatch.preparation.prepare import COPY
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Progress
from wikimatch.sentences.corrections import CorrectedSentences, corrected
from wikimatch.sentences.rows import ALONE, PAIRED, REPEATED, UNTRANSLATED, SentencePair
from wikimatch.sentences.source import SentenceSource
from wikimatch.stats.pairing import Pairs
from wikimatch.stats.products import unit_rows

_CANDIDATES_LISTED = 5
_REASONS_SHOWN = 4
_MAP_ANCHORS = 300
_STATUS_OF_SENTENCES = {COPY: REPEATED, "untranslated": UNTRANSLATED}


@dataclass(frozen=True, kw_only=True)
class Pair(Evidenced):
    left: Any
    right: Any
    probability: float
    accepted: bool = False  # by a person
    reasons: dict[str, float] = field(default_factory=dict, repr=False, compare=False)  # terms of its log odds
    moved: str = field(default="", repr=False, compare=False)  # why it is not where the last review page had it

    @property
    def why(self) -> str:
        """The reasons that count the most, each with what it adds to the log odds."""
        largest = sorted(self.reasons, key=lambda name: -abs(self.reasons[name]))[:_REASONS_SHOWN]
        return ", ".join(f"{name} {self.reasons[name]:+.1f}" for name in largest)


@dataclass(frozen=True)
class PairMap:
    """A flat map with a place for both documents of each pair. Position i of `left` is paired with i of `right`."""

    scorer: Scorer | None  # None only if a side is empty
    left: Condition
    right: Condition

    def coordinates(self) -> Floats:
        """Return each document's place, within ±1, in the shape (pairs, 2 sides, 2 axes).

        Some pairs serve as anchors. A document's scores against their other halves mean the same in either language,
        so those scores are a common space. The axes are its first two principal components.
        """
        from sklearn.decomposition import PCA  # It is slow to import.

        n_pairs = len(self.left)
        if n_pairs < 3 or self.scorer is None:
            return np.zeros((n_pairs, 2, 2))
        anchors = np.sort(np.random.default_rng(0).permutation(n_pairs)[:_MAP_ANCHORS])
        sides = []
        for scores in (
            self.scorer.score_matrix(self.left, self.right.take(anchors)),
            self.scorer.reversed().score_matrix(self.right, self.left.take(anchors)),
        ):
            # The highest scores are capped, or an anchor's score with its own partner would get an axis to itself.
            scores = np.minimum(scores, np.quantile(scores, 0.9, axis=1, keepdims=True))
            scores -= scores.mean(axis=1, keepdims=True)
            sides.append(unit_rows(scores - scores.mean(axis=0)))
        profiles = np.vstack(sides)
        if not profiles.any():
            return np.zeros((n_pairs, 2, 2))
        points = PCA(2, random_state=0).fit_transform(profiles)
        return np.stack(np.split(points / np.abs(points).max(), 2), axis=1)


@dataclass(frozen=True, kw_only=True, repr=False)
class Alignment(Results[Pair]):
    """The pairs that `align` reports, with an account of everything else.

    Attributes
    ----------
    unpaired : every document that is in no pair, with the reason
    unmatched : each side's ids for which no partner was found
    copies : for each side, the ids of the copies that a document stands for
    suggestions : the likeliest pairs below the precision
    moved : the pairs that the last review page reported and that were left undecided, and are no longer reported
    n_suggestions_displaced : how many of its undecided suggestions are gone, since a document is in another pair
    rejected : the pairs that the decisions reject, with their evidence
    estimated_partners : how many documents have a partner. With `partners_at_least`, it is only a lower bound.
    self_taught_on : how many pairs self-training learned from, or None if there was a model
    dictionary : the name of the dictionary, if one was used
    languages : each side's BCP 47 tag, if it is known. `guessed_languages` says which of them were identified.
    warnings : a sentence for each side of which more than a small share was left out
    documents, candidates : each side's documents, and the ids of their best candidates, by id
    decisions : those that were given. Their accepted pairs come first among the results.
    """

    unmatched: tuple[list[Any], list[Any]]
    copies: tuple[dict[Any, list[Any]], dict[Any, list[Any]]]
    estimated_partners: int
    partners_at_least: bool = False
    self_taught_on: int | None
    dictionary: str | None = None
    languages: tuple[str | None, ...] = ()
    guessed_languages: tuple[bool, ...] = (False, False)
    warnings: list[str] = field(default_factory=list)
    unpaired: list[Unpaired] = field(default_factory=list)
    suggestions: list[Pair] = field(default_factory=list)
    moved: list[Pair] = field(default_factory=list)
    n_suggestions_displaced: int = 0
    rejected: list[Pair] = field(default_factory=list)
    documents: tuple[Mapping[Any, Document], ...] = ({}, {})
    candidates: tuple[Mapping[Any, list[Any]], ...] = ({}, {})
    sentence_source: SentenceSource = field(compare=False)
    decisions: Decisions = field(repr=False)
    map: PairMap = field(repr=False, compare=False)

    @property
    def columns(self) -> list[str]:
        titles, copies, urls = ([f"left_{name}", f"right_{name}"] for name in ("title", "copies", "url"))
        return [
            "left",
            "right",
            "probability",
            *titles,
            *WORD_COLUMNS,
            *copies,
            *urls,
            "accepted",
            "why",
            *self._link_columns,
        ]

    def sentence_pairs(self, *, all_sentences: bool = False) -> list[SentencePair]:
        """Return the pairs of sentences that belong in a translation memory.

        With `all_sentences`, every sentence of the two sides is in exactly one row, whose `status` says what it is.
        """
        if all_sentences:
            return [*self.sentence_rows, *self._rows_of_unpaired_documents()]
        return [row for row in self.sentence_rows if row.status == PAIRED]

    @property
    def sentence_rows(self) -> list[SentencePair]:
        """A row for every sentence of the paired documents. Two single documents are a pair, whatever they say."""
        return self.corrected_sentences.rows

    @cached_property
    def corrected_sentences(self) -> CorrectedSentences:
        """The rows of sentences, before and after the corrections that came with the decisions."""
        self.check_has_running_text()
        source = self.sentence_source
        if source.single_pair:
            bitext, ids = source.single_bitext, [source.single_pair]
            # If they are a pair, the doubt about it is in the probability of each row already.
            probabilities = [1 if len(self) else bitext.probability]
        else:
            bitext = source.bitext([pair.documents for pair in self])
            ids = [(pair.left, pair.right) for pair in self]
            probabilities = [pair.probability for pair in self]
        return corrected(bitext.rows(ids, probabilities), self.decisions, ids, bitext)

    def _rows_of_unpaired_documents(self) -> Iterator[SentencePair]:
        source = self.sentence_source
        for unpaired in self.unpaired if not source.single_pair else ():
            if unpaired.side in ROLES:
                side = ROLES.index(unpaired.side)
                sentences = source.sentences_of(self.documents[side][unpaired.id], side)
                status = _STATUS_OF_SENTENCES.get(unpaired.reason, ALONE)
                for position, sentence in enumerate(sentences):
                    if side == 0:
                        yield SentencePair(unpaired.id, None, sentence, "", 0.0, (position,), (), status)
                    else:
                        yield SentencePair(None, unpaired.id, "", sentence, 0.0, (), (position,), status)

    def check_has_running_text(self) -> None:
        documents = (document for pair in self for document in pair.documents)
        if not self.has_text or any(document.counts and not document.text for document in documents):
            raise InputError("There is no text to export: these documents are word counts, or not text at all.")

    def _cells(self, row: Pair) -> dict[str, Any]:
        cells = vars(row) | row.words_and_titles(*ROLES) | {"why": row.why}
        for side, copies, document in zip(ROLES, self.copies, row.documents, strict=True):
            cells[f"{side}_copies"] = "; ".join(map(str, copies.get(cells[side], ())))
            cells[f"{side}_url"] = document.url or ""
        return cells


def alignment_of(
    pairing: Pairing, decisions: Decisions, others: Sequence[Document], progress: Progress, *, guessed: bool
) -> Alignment:
    """Return a pairing with ids in the place of positions. `others` are the input's documents of neither side."""
    source = SentenceSource(pairing, current_options().lines is not None, progress)
    pairing = source.with_single_pair_judged()
    left, right = (groups.prepared for groups in pairing.sides)
    candidates = _best_candidates(pairing, 0), _best_candidates(pairing, 1)
    unpaired = [
        unpaired_documents(pairing.sides[side], pairing.reported.side(side), ROLES[side], other, candidates[side])
        for side, other in enumerate((right, left))
    ]
    copies = _copies(unpaired[0]), _copies(unpaired[1])
    warnings = [side.loss_warning(sum(map(len, own.values()))) for side, own in zip((left, right), copies, strict=True)]
    is_text = [isinstance(side.condition, TextCondition) for side in (left, right)]
    languages = [side.condition.language if text else None for side, text in zip((left, right), is_text, strict=True)]
    dictionary = pairing.scorer.kept_settings.get("dictionary") if pairing.scorer else None
    reported = pairing.reported
    return Alignment(
        results=_pairs(pairing, reported, len(decisions.accepted)),
        langs=(left.condition.name, right.condition.name),
        guessed_langs=guessed,
        unreadable=(left.set_aside_ids, right.set_aside_ids),
        has_text=any(is_text),
        unmatched=(_with_no_partner(unpaired[0]), _with_no_partner(unpaired[1])),
        copies=copies,
        estimated_partners=pairing.estimated_partners,
        partners_at_least=pairing.partners_at_least,
        self_taught_on=pairing.self_taught_on,
        decisions=decisions,
        dictionary=dictionary and dictionary.name,
        languages=tuple(language and language.tag for language in languages),
        guessed_languages=tuple(bool(language and language.is_guessed) for language in languages),
        warnings=[warning for warning in warnings if warning],
        unpaired=[*unpaired[0], *unpaired[1], *in_other_languages(others)],
        suggestions=_pairs(pairing, pairing.suggestions),
        moved=_pairs(pairing, pairs_of_moves([move for move in pairing.moves if move.was_reported])),
        n_suggestions_displaced=sum(not (move.was_reported or move.is_free) for move in pairing.moves),
        rejected=_pairs(pairing, pairing.rejected._replace(values=np.zeros(pairing.n_rejected))),
        documents=(left.by_id, right.by_id),
        candidates=candidates,
        sentence_source=source,
        map=PairMap(pairing.scorer, left.condition.take(reported.left), right.condition.take(reported.right)),
    )


def _pairs(pairing: Pairing, pairs: Pairs, n_accepted: int = 0) -> list[Pair]:
    left, right = (groups.prepared for groups in pairing.sides)
    links: list[list[Link]] = [[] for _ in pairs.left]
    if pairing.table:
        links = PairComparer(pairing.table, left.condition.bags, right.condition.bags).links(pairs.left, pairs.right)
    reasons = _reasons(pairing, pairs)
    shared = named_links(pairing.scorer, (left, right), pairs.left, pairs.right)
    why_moved = {(move.left, move.right): move.reason for move in pairing.moves}
    return [
        Pair(
            left=left.ids[row],
            right=right.ids[column],
            probability=float(probability),
            accepted=number < n_accepted,
            documents=(left.documents[row], right.documents[column]),
            links=links[number],
            shared_links=shared[number],
            reasons=reasons[number] if number >= n_accepted else {},
            moved=why_moved.get((row, column), ""),
        )
        for number, (row, column, probability) in enumerate(zip(*pairs, strict=True))
    ]


def _reasons(pairing: Pairing, pairs: Pairs) -> list[dict[str, float]]:
    """Return the terms of each pair's log odds, without those that are zero."""
    explained, terms = pairing.reasons or (Pairs.of([]), {})
    columns = {name: pairs.values_in(explained._replace(values=values)).tolist() for name, values in terms.items()}
    return [
        {name: column[number] for name, column in columns.items() if abs(column[number]) > 1e-6}
        for number in range(len(pairs.left))
    ]


def _best_candidates(pairing: Pairing, side: int) -> dict[Any, list[Any]]:
    """Return the ids of the best candidates of each document of one side, by its id.

    Its proposed partner comes first, since a candidate with a higher score has a better pair of its own.
    """
    ids, other_ids = pairing.sides[side].prepared.ids, pairing.sides[1 - side].prepared.ids
    is_proposed = np.isin(pairing.candidates.keys, pairing.proposed.keys)
    ranked = pairing.candidates._replace(values=np.where(is_proposed, np.inf, pairing.candidates.values))
    best_pairs = ranked.best_of(side, _CANDIDATES_LISTED, len(ids))
    # A place with no pair holds −1, and so picks the −1 that is appended here.
    best = np.append(pairing.candidates.side(1 - side), -1)[best_pairs]
    return {
        ids[position]: [other_ids[candidate] for candidate in best[position].tolist() if candidate >= 0]
        for position in pairing.sides[side].leaders.tolist()
    }


def _with_no_partner(unpaired: Sequence[Unpaired]) -> list[Any]:
    return [row.id for row in unpaired if row.reason == NO_PARTNER]


def _copies(unpaired: Sequence[Unpaired]) -> dict[Any, list[Any]]:
    copies = defaultdict(list)
    for row in unpaired:
        if row.reason == COPY:
            copies[row.other].append(row.id)
    return dict(copies)
