"""The probability that a bead is a translation at all.

The aligner takes paired documents for translations, so it also joins sentences that only say similar things, or only
stand in the same place. A small network judges each bead by its own words, its neighbours and its documents.
scripts/fit_sentence_confidence.py fits it, into confidence.json.
"""

import json
import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from wikimatch.alignment.classifier import network_output
from wikimatch.alignment.features import Features, lower_and_higher
from wikimatch.runtime.arrays import Floats
from wikimatch.sentences.aligning import Aligner
from wikimatch.sentences.beads import LEFT, RIGHT, Beads
from wikimatch.sentences.scoring import Sentences, length_errors

NETWORK_FILE = Path(__file__).with_name("confidence.json")
# A word is found if the other run's words give it this probability in all.
_MIN_PROBABILITY_OF_FOUND = 0.1
_MAX_SHARE_WITH_TELLING_WORD = 0.15
_LETTERS_SORTED = 12
_MAX_SORTED = 10


def translation_probabilities(aligner: Aligner, beads: Beads) -> Floats:
    return expit(network_output(_network(), bead_features(aligner, beads))) if len(beads) else np.empty(0)


def bead_features(aligner: Aligner, beads: Beads) -> Features:
    """Return the named features of the chosen beads, which are in the order of the left side."""
    sides = aligner.sides
    documents = sides[LEFT].document_of[beads.starts[:, LEFT]]
    n_beads = np.bincount(documents)[documents]

    def sum_in_document(values: Any) -> Any:
        return np.bincount(documents, values)[documents]

    # Each of these has a row for the words of either side.
    n_words, trust, found, scores = np.swapaxes([_word_sums(aligner, beads, side) for side in (LEFT, RIGHT)], 0, 1)
    own_scores = np.arcsinh(scores.mean(axis=0))
    errors = np.minimum(length_errors(aligner.model, sides, beads), 6)
    shares_aligned = np.array(
        [
            (sum_in_document(beads.sizes[:, side]) + 0.5) / (np.diff(sides[side].document_starts)[documents] + 1)
            for side in (LEFT, RIGHT)
        ]
    )
    follows_on = (beads.starts[1:] == beads.ends[:-1]).all(axis=1) & (np.diff(documents) == 0)
    is_first, is_last = (
        np.all([np.isin(places[:, side], sides[side].document_starts) for side in (LEFT, RIGHT)], axis=0)
        for places in (beads.starts, beads.ends)
    )
    has_neighbour = np.array([np.append(False, follows_on), np.append(follows_on, False)])
    of_neighbours = has_neighbour * np.array([np.roll(own_scores, 1), np.roll(own_scores, -1)])
    in_order = np.array([_alphabetical_run_lengths(sides[side])[beads.starts[:, side]] for side in (LEFT, RIGHT)])
    return {
        "log odds of the bead": logit(beads.probabilities.clip(0.02, 0.999)),
        "score": np.arcsinh(beads.scores),
        "sentences": np.log(beads.sizes.sum(axis=1)),
        "error of the lengths": errors,
        **lower_and_higher("lead of a better partner", np.arcsinh(aligner.rival_leads(beads))),
        **lower_and_higher("words", np.log1p(n_words)),
        **lower_and_higher("score of the words", np.arcsinh(scores)),
        **lower_and_higher("score of a word", scores / (n_words + 2)),
        **lower_and_higher("share of the known words found", (found + 0.2) / (trust + 0.5)),
        **lower_and_higher("trust in a word", trust / (n_words + 1)),
        **lower_and_higher("score of a neighbour", of_neighbours),
        **lower_and_higher("neighbours in alphabetical order", np.log(np.minimum(in_order, _MAX_SORTED))),
        "gaps beside it": np.sum(~has_neighbour & ~np.array([is_first, is_last]), axis=0).astype(np.float64),
        "document: beads": np.log(np.minimum(n_beads, 100)),
        **lower_and_higher("document: share of the sentences aligned", shares_aligned),
        "document: share of the beads that follow on": (sum_in_document(has_neighbour[0] | is_first) + 1)
        / (n_beads + 2),
        "document: error of the lengths": (sum_in_document(errors) + 2) / (n_beads + 1),
        "document: score of a word": sum_in_document(scores.sum(axis=0)) / sum_in_document(n_words.sum(axis=0) + 1),
        "document: share of the known words found": (sum_in_document(found.sum(axis=0)) + 0.4)
        / (sum_in_document(trust.sum(axis=0)) + 1),
        "document: trust in a word": sum_in_document(trust.sum(axis=0)) / sum_in_document(n_words.sum(axis=0) + 1),
        "all documents: share of the words in the table": np.full(len(beads), aligner.lexicon.share_in_table),
        "all documents: beads": np.full(len(beads), np.log(min(len(beads), 500))),
        "all documents: share of the known words found": np.full(len(beads), (found.sum() + 2) / (trust.sum() + 5)),
        "all documents: score of a word": np.full(len(beads), scores.sum() / (n_words.sum() + 50)),
    }


def _word_sums(aligner: Aligner, beads: Beads, side: int) -> Floats:
    """Return four sums over the words that each bead has on one side.

    They are the number of words, the trust in them, the trust in those that were found, and their score.
    """
    words = aligner.words_in(beads, side)
    frequencies = aligner.lexicon.frequencies[side][words.stems]
    # A word that many other sentences have would be found anywhere.
    n_elsewhere = frequencies * len(aligner.lexicon.words[side].stems) - 1
    trust = words.trust * (n_elsewhere < _MAX_SHARE_WITH_TELLING_WORD * len(aligner.sides[side]))
    starts = aligner.lexicon.words[1 - side].starts
    n_words_of_partner = (starts[beads.ends[:, 1 - side]] - starts[beads.starts[:, 1 - side]])[words.beads]
    is_found = words.lifts * frequencies * n_words_of_partner >= _MIN_PROBABILITY_OF_FOUND
    values = np.ones(len(trust)), trust, trust * is_found, words.scores
    return np.array([np.bincount(words.beads, value, len(beads)) for value in values])


def _alphabetical_run_lengths(sentences: Sentences) -> Floats:
    """Return how many sentences around each are in alphabetical order, not counting those that begin with no letter.

    Two lists that are both sorted have different orders, so their places say nothing.
    """
    worded = [position for position, text in enumerate(sentences.spaced) if text[0].isalpha()]
    keys = [
        unicodedata.normalize("NFD", sentences.spaced[position][:_LETTERS_SORTED].casefold()) for position in worded
    ]
    run_of = np.cumsum([False, *(later <= earlier for earlier, later in pairwise(keys))])[: len(keys)]
    lengths = np.ones(len(sentences))
    lengths[worded] = np.bincount(run_of)[run_of]
    return lengths


@cache
def _network() -> dict[str, Any]:
    return json.loads(NETWORK_FILE.read_text(encoding="utf-8"))
