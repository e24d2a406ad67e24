"""From the paired documents of an alignment to their sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from wikimatch.alignment.aligner import Pairing
from wikimatch.alignment.classifier import MAX_PROBABILITY
from wikimatch.corpus.documents import Document
from wikimatch.matching.evidence.encoder import EncoderEvidence
from wikimatch.runtime.progress import Progress
from wikimatch.sentences.rows import Bitext
from wikimatch.sentences.splitting import sentences_by_paragraph
from wikimatch.stats.pairing import Pairs

BY_SENTENCES = "their sentences"
_MIN_PROBABILITY_OF_SINGLE_PAIR = 0.5


@dataclass(frozen=True)
class SentenceSource:
    """What `align` has learned that also serves to align sentences. `pairing` has the sides as they were given."""

    pairing: Pairing
    has_sentence_lines: bool
    progress: Progress

    @property
    def langs(self) -> list[str]:
        languages = (getattr(groups.prepared.condition, "language", None) for groups in self.pairing.sides)
        return [(language and language.tag) or "" for language in languages]

    @property
    def single_pair(self) -> tuple[Any, Any] | None:
        """The two ids, if each side is one running text and the person has not rejected their pair."""
        left, right = (groups.prepared for groups in self.pairing.sides)
        are_single_texts = all(len(side) == 1 and side.documents[0].text for side in (left, right))
        return (left.ids[0], right.ids[0]) if are_single_texts and not self.pairing.n_rejected else None

    @cached_property
    def single_bitext(self) -> Bitext:
        left, right = (groups.prepared.documents[0] for groups in self.pairing.sides)
        return self.bitext([(left, right)])

    def sentences_of(self, document: Document, side: int) -> list[str]:
        """Return the sentences of a document of one side, split as they are for aligning."""
        paragraphs = sentences_by_paragraph(document.prose, self.langs[side], is_split=self.has_sentence_lines)
        return [sentence for paragraph in paragraphs for sentence in paragraph]

    def bitext(self, pairs: Sequence[tuple[Document, Document]]) -> Bitext:
        """Align the sentences of these pairs. Their order decides only the order of the rows.

        The aligner learns from folds of consecutive sentences, so it gets the pairs in an order given by their content.
        """
        order = sorted(range(len(pairs)), key=lambda number: _content_key(pairs[number]))
        table, scorer = self.pairing.table, self.pairing.scorer
        encoders = [piece for piece in (scorer.evidence if scorer else ()) if isinstance(piece, EncoderEvidence)]
        bitext = Bitext.of(
            [[pairs[number][side].prose for number in order] for side in (0, 1)],
            self.langs,
            table.translations[0] if table else None,
            is_split=self.has_sentence_lines,
            encoder=encoders[0].loaded if encoders else None,
            progress=self.progress,
        )
        return replace(bitext, places=np.argsort(order).tolist())

    def with_single_pair_judged(self) -> Pairing:
        """Return the pairing, with two single documents paired if their sentences show them to be a translation."""
        pairing = self.pairing
        if not self.single_pair or len(pairing.reported.left) or not all(len(side.leaders) for side in pairing.sides):
            return pairing
        if (by_sentences := self.single_bitext.probability) < _MIN_PROBABILITY_OF_SINGLE_PAIR:
            return pairing
        probability = max(min(by_sentences, MAX_PROBABILITY), *pairing.proposed.values.tolist(), 0)
        proposed = Pairs(np.zeros(1, int), np.zeros(1, int), np.array([probability]))
        reasons = pairing.reasons and pairing.reasons.changed_by(BY_SENTENCES, proposed)
        return replace(pairing, proposed=proposed, precision=_MIN_PROBABILITY_OF_SINGLE_PAIR, reasons=reasons)


def _content_key(pair: tuple[Document, Document]) -> tuple[bytes, str, str]:
    """Return a hash of the texts, and then the ids. In alphabetical order, short texts would pass for a sorted list."""
    left, right = pair
    texts = f"{left.prose}\0{right.prose}".encode(errors="surrogatepass")
    return sha256(texts).digest(), str(left.id), str(right.id)
