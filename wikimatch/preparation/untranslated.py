"""Finding the lines and documents of one side that were left in the other side's language.

The two sides are the best samples of their own languages, so a naive Bayes classifier is learned from their words. The
language identifier is the second witness. A line is untranslated only if both agree.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import expit

from wikimatch.corpus.language_tags import base_language
from wikimatch.preparation.lines import Lines
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.words.bags import Bags
from wikimatch.words.identification import chances, family, is_known, likeliest_language

_EM_STEPS = 4
# The log odds that it takes to say that a line is not in the language of the one side that has it.
_CLEAR_LOG_ODDS = 3
_LINES_SAMPLED = 60
# The identifier agrees if it finds the other side's language this likely, and this many times as likely as the own.
_PLAUSIBLE = 0.1
_FAR_LIKELIER = 20
# Four words, or a script without spaces. Shorter lines may be names or code.
_PROSE = regex.compile(r"\S\s+\S+\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")


class Untranslated(NamedTuple):
    """Which of a side's occurrences of lines, and which of its whole documents, are in the other side's language."""

    lines: Bools
    documents: Bools


def find_untranslated(sides: Sequence[Lines], is_exempt: Sequence[Bools], labels: Sequence[str]) -> list[Untranslated]:
    """Return what each of two sides has left untranslated. That is nothing if both are in one language.

    The occurrences of lines that `is_exempt` marks, such as boilerplate, are not judged.
    """
    bags, texts = sides[0].bags, sides[0].texts
    is_word = np.array([not word.isdigit() for word in bags.vocabulary.words], bool)
    has_words = bags.sums_of(lambda block: 1.0 * is_word[block.words]) > 0
    is_judged = [
        ~side.is_code & ~exempt & has_words[side.line_of] for side, exempt in zip(sides, is_exempt, strict=True)
    ]
    in_first, in_second = (
        np.bincount(side.line_of[judged], minlength=len(texts)) > 0
        for side, judged in zip(sides, is_judged, strict=True)
    )
    log_odds = _log_odds_of_second_language(bags, is_word, in_first, in_second)
    codes = [
        _identified(sides[0], in_first & (log_odds < -_CLEAR_LOG_ODDS)),
        _identified(sides[1], in_second & (log_odds > _CLEAR_LOG_ODDS)),
    ]
    stated = [base_language(label) for label in labels]
    if None in codes or family(codes[0]) == family(codes[1]):
        # The words show one language only. Where the labels promise two, the lines that both sides have are suspect.
        codes = stated if all(map(is_known, stated)) else [None, None]
        log_odds[:] = 0
    if family(codes[0]) == family(codes[1]) or (stated[0] and stated[0] == stated[1]):
        return [Untranslated(np.zeros(len(side.line_of), bool), np.zeros(side.n_documents, bool)) for side in sides]

    # A line that both sides have is untranslated on one of them, so there the benefit of the doubt goes the other way.
    threshold = np.where(in_first & in_second, -_CLEAR_LOG_ODDS, _CLEAR_LOG_ODDS)
    return [
        _confirmed(sides[0], is_judged[0], log_odds > threshold, str(codes[0]), str(codes[1])),
        _confirmed(sides[1], is_judged[1], -log_odds > threshold, str(codes[1]), str(codes[0])),
    ]


def _log_odds_of_second_language(lines: Bags, is_word: Bools, in_first: Bools, in_second: Bools) -> Floats:
    """Return, for each distinct line, the log odds that its words are in the second side's language.

    Much of a side may be untranslated, so this is a mixture fitted by EM. It starts by taking each line that only one
    side has for that side's language. A line's own words are taken out of the counts that it is judged by.
    """
    prior = _CLEAR_LOG_ODDS * (1.0 * in_second - in_first)
    memberships = [1.0 * (in_first & ~in_second), 1.0 * (in_second & ~in_first)]
    for _ in range(_EM_STEPS):
        log_odds = _log_odds_given(lines, is_word, memberships)
        in_second_language = expit(log_odds + prior)
        memberships = [(in_first | in_second) * share for share in (1 - in_second_language, in_second_language)]
    return log_odds


def _log_odds_given(lines: Bags, is_word: Bools, memberships: Sequence[Floats]) -> Floats:
    """Return each line's log odds of the second language, if the other lines belong to the two by these shares."""
    word_counts = np.zeros((2, len(is_word)))
    for rows, block in lines.blocks():
        for counts, membership in zip(word_counts, memberships, strict=True):
            np.add.at(counts, block.words, np.repeat(membership[rows], block.lengths))
    word_counts *= is_word
    totals = word_counts.sum(axis=1) + 1
    # Smoothing by one word of the smaller sample keeps the rare words of a large side from deciding.
    smoothing = 1 / totals.min()

    log_odds = np.zeros(len(lines))
    for rows, block in lines.blocks():
        # NumPy would otherwise convert these indices for every look-up.
        words = block.words.astype(np.intp)
        rates = []
        for counts, membership, total in zip(word_counts, memberships, totals, strict=True):
            own_counts = np.repeat(membership[rows], block.lengths) * is_word[words]
            rates.append((counts[words] - own_counts) / total + smoothing)
        log_odds[rows] = block.sums(np.log(rates[1] / rates[0]))
    return log_odds


def _identified(side: Lines, is_chosen: Bools) -> str | None:
    """Return what the identifier calls most of the text in the wordiest of these distinct lines."""
    chosen = np.flatnonzero(is_chosen)
    votes: Counter[str | None] = Counter()
    wordiest_first = np.lexsort((side.bags.fingerprints[chosen], -side.bags.lengths[chosen]))
    for line in chosen[wordiest_first[:_LINES_SAMPLED]].tolist():
        votes[likeliest_language(side.texts[line])] += len(side.texts[line])
    return max(votes, key=votes.__getitem__, default=None)


def _confirmed(side: Lines, is_judged: Bools, is_suspect_line: Bools, own_code: str, other_code: str) -> Untranslated:
    """Ask the identifier about each document's suspect lines together, and then see how much of it they are."""
    is_suspect = is_judged & is_suspect_line[side.line_of]
    is_prose = is_suspect.copy()
    is_prose[is_suspect] = [bool(_PROSE.search(side.texts[line])) for line in side.line_of[is_suspect].tolist()]
    other_characters = side.characters_by_document(is_judged & ~is_suspect)
    is_confirmed = np.zeros(side.n_documents, bool)
    prose_texts, suspect_texts = side.texts_by_document(is_prose), side.texts_by_document(is_suspect)
    for position in np.unique(side.document_of[is_suspect]).tolist():
        sample = prose_texts[position]
        if not sample and not other_characters[position]:
            sample = suspect_texts[position]
        if sample:
            by_language = chances(sample)
            is_confirmed[position] = by_language[other_code] > max(_PLAUSIBLE, _FAR_LIKELIER * by_language[own_code])

    # Short lines may be names or code, so they count for no more than the untranslated prose does.
    untranslated_characters = np.minimum(
        side.characters_by_document(is_suspect), 2 * side.characters_by_document(is_prose)
    )
    is_untranslated = is_confirmed & ((untranslated_characters > other_characters) | (other_characters == 0))
    is_partly_translated = is_confirmed & ~is_untranslated
    return Untranslated(is_prose & is_partly_translated[side.document_of], is_untranslated)
