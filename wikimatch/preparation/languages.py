"""Which language a collection is in, and which of its documents are foreign to it.

What the user says comes first. The identifier only fills in a missing label, or warns of one that is plainly wrong. A
document is foreign only relative to its own collection, so a language that the identifier lacks loses nothing.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.corpus.language_tags import base_language, closest_labels, language_tag, likely_script
from wikimatch.features.text import Language, TextCondition
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import warn
from wikimatch.words.bags import Bags
from wikimatch.words.identification import (
    RULED_OUT,
    chances,
    family,
    is_known,
    likeliest_language,
    sure_language,
    tag_with_script,
)

_DOCUMENTS_SAMPLED = 100
_WORDS_SAMPLED = 60
_N_COMMON_WORDS = 40
# A text that should have fewer common words than this is too short to be judged by their absence.
MIN_EXPECTED_WORDS = 5
# A guess needs this share of the documents. A language that the identifier lacks is taken for several.
_MIN_SHARE_FOR_GUESS = 0.7
# What the identifier calls this share of the typical documents is never foreign.
_MIN_SHARE_TAKEN_FOR = 0.03


class CommonWords(NamedTuple):
    """The words that most documents of a sample have, by their hashes, and their share of all its tokens."""

    hashes: Integers
    share: float

    @classmethod
    def of(cls, sample: Bags) -> Self:
        frequencies = sample.document_frequencies()
        common = np.lexsort((sample.vocabulary.hashes, -frequencies))[:_N_COMMON_WORDS]
        common = common[frequencies[common] > 1]
        n_tokens = sample.counts[np.isin(sample.words, common)].sum()
        return cls(sample.vocabulary.hashes[common], float(n_tokens / max(sample.counts.sum(), 1)))

    def found_and_expected(self, bags: Bags) -> tuple[Floats, Floats]:
        """Return how many of each document's tokens are common words, and how many would be in the sample."""
        is_common = np.isin(bags.vocabulary.hashes, self.hashes)
        found = bags.sums_of(lambda block: block.counts * is_common[block.words])
        return found, self.share * bags.sums_of(lambda block: block.counts)

    def fit(self, bags: Bags) -> float:
        """Return about 1 for documents in the sample's language, and about 0 for those in another."""
        found, expected = self.found_and_expected(bags)
        return float(found.sum() / max(expected.sum(), 1e-9))


class Survey(NamedTuple):
    """What a sample of a collection shows: its language, and the words that its typical documents have."""

    language: Language
    common_words: CommonWords
    # The tag that the identifier gives to most of the documents, if there is one.
    identified_tag: str | None
    # Whether the identifier knows the stated language, and rules it or its script out for most of the documents.
    contradicts_label: bool


def survey(label: str, texts: TextCondition, rows: Integers) -> Survey:
    """Identify a sample of the documents at `rows`. The sample does not depend on their order."""
    sample = rows[np.argsort(texts.bags.fingerprints[rows], kind="stable")[:_DOCUMENTS_SAMPLED]]
    sample_texts = [_text_of(texts, row) for row in sample.tolist()]
    codes = [likeliest_language(text) for text in sample_texts]
    votes = Counter(codes)
    commonest = max(votes, key=votes.__getitem__, default=None)
    usual_code = commonest if votes[commonest] >= _MIN_SHARE_FOR_GUESS * len(sample) else None

    # The bulk of the collection shows its common words, and the documents that have those are typical of it.
    bulk = sample[np.array([code == commonest for code in codes], bool)]
    common_words = CommonWords.of(texts.bags.take(bulk))
    found, expected = common_words.found_and_expected(texts.bags.take(sample))
    typical = Counter(code for code, is_typical in zip(codes, 2 * found >= expected, strict=True) if is_typical)
    taken_for = {code for code, count in typical.items() if count >= _MIN_SHARE_TAKEN_FOR * typical.total()}

    tag = language_tag(label)
    is_guessed = tag is None and usual_code is not None
    identified_tag = usual_code and tag_with_script(usual_code, " ".join(text[:1000] for text in sample_texts))
    # A label such as zh-TW also promises a script.
    is_in_other_script = bool(
        tag and identified_tag and "-" in tag and base_language(tag) == usual_code
    ) and likely_script(label) != likely_script(str(identified_tag))
    tag = tag or identified_tag
    language = Language(tag, is_guessed, sorted(filter(None, {commonest, *taken_for})))
    has_running_text = bool(texts.texts and any(texts.texts))
    contradicts_label = has_running_text and _rules_out(base_language(label), usual_code, sample_texts)
    return Survey(language, common_words, identified_tag, contradicts_label or is_in_other_script)


def identified_tag(documents: Sequence[Document]) -> str | None:
    """Return the language that most of a sample of the documents are in, if there is one."""
    readable = sorted(
        (document for document in documents if document.text or document.counts), key=lambda d: d.text or ""
    )
    sample = readable[:: len(readable) // _DOCUMENTS_SAMPLED + 1]
    return language_of(TextCondition.of("", sample)).tag if sample else None


def language_of(texts: TextCondition) -> Language:
    """Return the language that `prepare` settled. Documents that did not come through it are surveyed now."""
    return texts.language or survey(texts.name, texts, np.flatnonzero(texts.bags.lengths)).language


def check_labels(labels: Sequence[str], surveys: Sequence[Survey]) -> None:
    """Refuse two labels that are swapped, and warn of one that the documents plainly contradict."""
    for side, other_side in permutations(range(len(labels)), 2):
        this, other = surveys[side], surveys[other_side]
        # Among many languages, a mistake of the identifier's is likely to name one of them. So both must be wrong.
        contradictions = [this.contradicts_label, other.contradicts_label]
        is_contradicted = any(contradictions) if len(labels) == 2 else all(contradictions)
        if not (is_contradicted and labels[side] and this.identified_tag):
            continue
        if closest_labels(labels[other_side], [this.identified_tag]) and other.identified_tag != this.identified_tag:
            place = ("the first", "the second")[side] if len(labels) == 2 else "one"
            raise InputError(
                f"The sides are swapped: {place} is in {this.identified_tag}, "
                f"and {option('langs')} says {labels[side]}."
            )
    for label, result in zip(labels, surveys, strict=True):
        if result.contradicts_label:
            warn(
                f"The documents that are called {label} seem to be in {result.identified_tag}. Check {option('langs')}."
            )


def suspect_rows(bags: Bags, common_words: CommonWords) -> Integers:
    """Return the documents that are long enough to judge, and have under half of the common words that they should."""
    found, expected = common_words.found_and_expected(bags)
    return np.flatnonzero((2 * found < expected) & (expected >= MIN_EXPECTED_WORDS))


def foreign_languages(texts: TextCondition, suspects: Integers, language: Language) -> dict[int, str]:
    """Return the language of each suspect document that the identifier is sure is not in the collection's."""
    own_codes = {base_language(language.tag or ""), *language.taken_for}
    verdicts = {row: sure_language(_text_of(texts, row), unless=own_codes) for row in suspects.tolist()}
    return {row: code for row, code in verdicts.items() if code}


def _rules_out(stated_code: str | None, usual_code: str | None, texts: Sequence[str]) -> bool:
    if stated_code is None or usual_code is None or not is_known(stated_code):
        return False
    if family(stated_code) == family(usual_code):
        return False
    n_ruled_out = sum(chances(text)[stated_code] < RULED_OUT for text in texts)
    return n_ruled_out >= _MIN_SHARE_FOR_GUESS * len(texts)


def _text_of(texts: TextCondition, row: int) -> str:
    """Return a document's running text or, where there is none, its first words."""
    if texts.texts and texts.texts[row]:
        return texts.texts[row]
    return " ".join(texts.bags.words_of(row)[:_WORDS_SAMPLED])
