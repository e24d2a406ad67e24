"""The rows of `--sentences`, which account for every sentence of the paired documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import regex
from scipy import sparse

from wikimatch.corpus.language_tags import base_language
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.progress import Progress, silent
from wikimatch.sentences.aligning import chosen_beads, self_trained
from wikimatch.sentences.beads import LEFT, RIGHT, Beads
from wikimatch.sentences.confidence import translation_probabilities
from wikimatch.sentences.figures import figures_conflict
from wikimatch.sentences.scoring import Sentences
from wikimatch.words.encoder import Encoder
from wikimatch.words.identification import chances, is_known

PAIRED = "paired"
REPEATED = "repeated"
UNTRANSLATED = "untranslated"
OUT_OF_DATE = "out of date"
DOUBTFUL = "doubtful"
ALONE = "alone"
DROPPED = "dropped"  # by a person
STATUSES = PAIRED, REPEATED, UNTRANSLATED, OUT_OF_DATE, DOUBTFUL, ALONE, DROPPED

# A row is doubtful unless it is likelier than not to be a translation, and has this probability of being rightly cut.
_MIN_TRANSLATION_PROBABILITY = 0.5
_MIN_BEAD_PROBABILITY = 0.3
_SURE = 0.95
_SURE_ROWS_TO_HALVE_DOUBT = 20
# A text is in the wrong language if the identifier gives that language this probability, and these odds against the
# expected language.
_MIN_WRONG_LANGUAGE_PROBABILITY = 0.3
_MIN_WRONG_LANGUAGE_ODDS = 20

_WORD = regex.compile(r"\p{L}+")


class SentencePair(NamedTuple):
    """A sentence, or a few, and the translation.

    `left` and `right` are the ids of the documents. `score` is the probability that the two texts translate each other.
    `left_sentences` and `right_sentences` are their positions in the documents, from 0. `status` is one of `STATUSES`.
    """

    left: Any
    right: Any
    left_text: str
    right_text: str
    score: float
    left_sentences: tuple[int, ...]
    right_sentences: tuple[int, ...]
    status: str


@dataclass(frozen=True)
class Bitext:
    """The sentences of paired documents, the beads between them, and the probability that each is a translation.

    Document i of one side is paired with document i of the other. `langs` has each side's tag or other label.
    If the pairs were aligned in another order than they were given, `places` has the number of each among the `sides`.
    """

    sides: Sequence[Sentences]
    langs: Sequence[str]
    beads: Beads
    translation_probabilities: Floats
    places: Sequence[int] | None = None

    @classmethod
    def of(
        cls,
        texts: Sequence[Sequence[str]],
        langs: Sequence[str],
        table: sparse.csr_matrix | None = None,
        *,
        is_split: bool = False,
        encoder: Encoder | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Split and align a list of texts for each side. `table` translates the left side's stems into the right's."""
        sides = [Sentences.of(texts[side], langs[side], is_split=is_split) for side in (LEFT, RIGHT)]
        if not all(map(len, sides)):
            return cls(sides, langs, Beads.joined([]), np.empty(0))
        aligner, likely = self_trained(sides, table, encoder, progress)
        beads = chosen_beads(aligner, likely)
        return cls(sides, langs, beads, translation_probabilities(aligner, beads))

    @property
    def probability(self) -> float:
        """The probability that two single documents are a translation, in whole or in part.

        It is the share of the sentences that have one, on the side where that is higher. Many sure rows raise it.
        """
        n_translated = self.translation_probabilities @ self.beads.sizes
        share = max(n_translated[side] / max(len(self.sides[side]), 1) for side in (LEFT, RIGHT))
        n_sure = np.sum(self.translation_probabilities >= _SURE)
        return float(1 - (1 - share) * 0.5 ** (n_sure / _SURE_ROWS_TO_HALVE_DOUBT))

    @property
    def document_numbers(self) -> Sequence[int]:
        """The number of each pair's documents among the `sides`, in the order in which the pairs were given."""
        return self.places or range(len(self.sides[LEFT].document_starts) - 1)

    def rows(self, ids: Sequence[tuple[Any, Any]], probabilities: Sequence[float]) -> list[SentencePair]:
        """Return a row for each bead and for each sentence that is in none, given the documents' ids and probabilities.

        The rows are in the order of the left side. A right sentence that is alone follows the one before it.
        """
        rows, seen = [], set()
        document_numbers = self.document_numbers
        for pair, runs, bead in self._in_order():
            texts = self.sides[LEFT].text_of(*runs[LEFT]), self.sides[RIGHT].text_of(*runs[RIGHT])
            status, score = ALONE, 0.0
            if bead is not None:
                is_translation = self.translation_probabilities[bead] * probabilities[pair]
                status = self._status(texts, is_translation, self.beads.probabilities[bead])
                score = 0.0 if status == UNTRANSLATED else float(is_translation * self.beads.probabilities[bead])
            if status == PAIRED:
                status = REPEATED if texts in seen else PAIRED
                seen.add(texts)
            firsts = [int(side.document_starts[document_numbers[pair]]) for side in self.sides]
            left, right = (
                tuple(range(run[0] - first, run[1] - first)) for run, first in zip(runs, firsts, strict=True)
            )
            rows.append(SentencePair(*ids[pair], *texts, score, left, right, status))
        return rows

    def _in_order(self) -> Iterator[tuple[int, list[tuple[int, int]], int | None]]:
        """Yield the pair of each row, the first and the end of its run on each side, and its bead if it has one."""
        left, right = self.sides
        bead_at = {first: bead for bead, first in enumerate(self.beads.starts[:, LEFT].tolist())}
        ends, right_firsts = self.beads.ends.tolist(), self.beads.starts[:, RIGHT].tolist()
        is_taken = set(self.beads.sentences(RIGHT)[0].tolist())

        def alone_from(column: int, end: int, pair: int) -> Iterator[tuple[int, list[tuple[int, int]], None]]:
            while column < end and column not in is_taken:
                yield pair, [(0, 0), (column, column + 1)], None
                column += 1

        for pair, document in enumerate(self.document_numbers):
            right_start, right_end = right.document_starts[document : document + 2].tolist()
            yield from alone_from(right_start, right_end, pair)
            row, end = left.document_starts[document : document + 2].tolist()
            while row < end:
                if (bead := bead_at.get(row)) is None:
                    yield pair, [(row, row + 1), (0, 0)], None
                    row += 1
                else:
                    yield pair, [(row, ends[bead][LEFT]), (right_firsts[bead], ends[bead][RIGHT])], bead
                    yield from alone_from(ends[bead][RIGHT], right_end, pair)
                    row = ends[bead][LEFT]

    def _status(self, texts: tuple[str, str], translation_probability: float, bead_probability: float) -> str:
        if not self._is_translated(*texts):
            return UNTRANSLATED
        if translation_probability < _MIN_TRANSLATION_PROBABILITY or bead_probability < _MIN_BEAD_PROBABILITY:
            return DOUBTFUL
        return OUT_OF_DATE if figures_conflict(*texts, *self.langs) else PAIRED

    def _is_translated(self, left_text: str, right_text: str) -> bool:
        """Return whether both texts have words, and neither is the other's original left untranslated.

        An untranslated text has the same words as the original or, if the original has been revised since, most of
        them. Close languages also share most words, so in that case the language identifier decides.
        """
        left_words = set(_WORD.findall(left_text.casefold()))
        right_words = set(_WORD.findall(right_text.casefold()))
        if not left_words or not right_words or left_words == right_words:
            return False
        share_most_words = len(left_words & right_words) > min(len(left_words), len(right_words)) / 2
        if not share_most_words or self._distinguishable_languages is None:
            return True
        left_language, right_language = self._distinguishable_languages
        return not (
            _is_in_wrong_language(left_text, expected=left_language, wrong=right_language)
            or _is_in_wrong_language(right_text, expected=right_language, wrong=left_language)
        )

    @cached_property
    def _distinguishable_languages(self) -> tuple[str, str] | None:
        """The base languages of the two sides if the identifier can tell them apart, and otherwise None.

        It cannot if they are variants of one language. Nor can it if it lacks either, since it takes a language that it
        lacks for the nearest that it has, which may be the other side's.
        """
        left_language, right_language = map(base_language, self.langs)
        if left_language is None or right_language is None or left_language == right_language:
            return None
        if not is_known(left_language) or not is_known(right_language):
            return None
        return left_language, right_language


def _is_in_wrong_language(text: str, *, expected: str, wrong: str) -> bool:
    """Return whether the identifier finds a text far likelier to be in the `wrong` language than the `expected`."""
    probabilities = chances(text)
    threshold = max(_MIN_WRONG_LANGUAGE_PROBABILITY, _MIN_WRONG_LANGUAGE_ODDS * probabilities.get(expected, 0))
    return probabilities.get(wrong, 0) > threshold
