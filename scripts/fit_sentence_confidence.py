"""Fits wikimatch/sentences/confidence.json from nothing. The same seed gives the same file.

    python -m scripts.fit_sentence_confidence

It aligns translations whose right links are known, whole and damaged, and documents that are none: strangers,
and Wikipedia's leads on one subject. A few of those leads' sentences do translate each other, and all count as wrong.
No test split of a sentence benchmark, and no held-out document, takes part.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from benchmarks.data import data_folder
from benchmarks.sentences import BOOKS, SETS, Gold, Link, gold_pairs
from scripts.classifier_parts import Training, network
from scripts.trial_texts import pool_of
from wikimatch.alignment.features import Features
from wikimatch.corpus.readers.phrases import read_phrases
from wikimatch.matching.dictionaries import built_in_dictionary
from wikimatch.runtime.arrays import Bools
from wikimatch.runtime.progress import silent
from wikimatch.sentences.aligning import chosen_beads, self_trained
from wikimatch.sentences.confidence import NETWORK_FILE, bead_features
from wikimatch.sentences.scoring import Sentences
from wikimatch.sentences.splitting import sentences_by_paragraph
from wikimatch.words.bags import Bags

_TRANSLATED = {
    "gnome-help": ["en,fr", "en,de", "en,ru", "en,ja", "en,ko", "en,es"],
    "opensource-guide": ["en,fa", "en,ar", "en,hi", "en,tr", "en,id"],
    "stories-african": ["en,sw", "en,zu", "en,fr"],
    "tldr-pages": ["en,zh", "en,nl"],
    "laws-en-fr": ["en,fr"],
}
_ON_ONE_SUBJECT = {"wiki-leads-en-fr": ["en,fr"] * 3, "wiki-leads-en-ko-sk-vi": ["en,ko", "en,sk", "en,vi"]}
# How many pairs of documents are aligned in one run. The fewer, the less the aligner can learn.
_SIZES = (1, 1, 1, 1, 1, 1, 3, 10, 60)
_MAX_SENTENCES = 40
_MAX_SHARE_UNTRANSLATED = 0.6
_PENALTY = 0.3
_DAMAGE = {"none": 0.55, "missing": 0.1, "thinned": 0.1, "shuffled": 0.07, "replaced": 0.06, "stranger": 0.12}


def documents_of(corpus: str, langs: tuple[str, str], count: int, random: np.random.Generator) -> list[Gold]:
    """Return pairs of documents. A translation keeps the lines that have equally many sentences on both sides."""
    pool, pairs = pool_of(corpus, langs, "documents", seed=0), []
    for key in random.permutation(pool.paired_ids).tolist():
        left, right = (sentences_by_paragraph(pool[side][key].text or "", langs[side]) for side in (0, 1))
        if corpus in _ON_ONE_SUBJECT:
            left_lines, right_lines = ([sentence for line in side for sentence in line] for side in (left, right))
            pairs.append(Gold(langs, (left_lines, right_lines), []))
        elif len(left) == len(right):
            rows = [row for a, b in zip(left, right, strict=True) if len(a) == len(b) for row in zip(a, b, strict=True)]
            if rows := [(a, b) for a, b in rows if a != b][:_MAX_SENTENCES]:
                links: list[Link] = [((place,), (place,)) for place in range(len(rows))]
                pairs.append(Gold(langs, ([a for a, _ in rows], [b for _, b in rows]), links))
        if len(pairs) == count:
            break
    return pairs


def pieces_of(pair: Gold, size: int) -> list[Gold]:
    """Cut a pair into documents of about `size` links."""
    links, pieces = [link for link in pair.links if link[0] and link[1]], []
    for first, following in pairwise(links[::size]):
        (top, left), (bottom, right) = ((link[0][0], link[1][0]) for link in (first, following))
        inside = [
            (tuple(i - top for i in link[0]), tuple(j - left for j in link[1]))
            for link in links
            if top <= link[0][0] < bottom
        ]
        pieces.append(Gold(pair.langs, (pair.sides[0][top:bottom], pair.sides[1][left:right]), inside))
    return pieces


def damaged(pair: Gold, stranger: Gold, random: np.random.Generator) -> Gold:
    """Return the pair whole, or with a stretch of its right side missing, shuffled or replaced, or with a stranger."""
    n_right = len(pair.sides[1])
    first, end = sorted(random.integers(0, n_right + 1, 2).tolist())
    kind = random.choice(list(_DAMAGE), p=list(_DAMAGE.values()))
    if kind == "stranger" and stranger is not pair:
        return Gold(pair.langs, (pair.sides[0], stranger.sides[1]), [])
    if kind == "missing":
        return pair.without(1, first, end)
    for side in (0, 1) if kind == "thinned" else ():
        for place in np.flatnonzero(random.random(len(pair.sides[side])) < 0.15)[::-1].tolist():
            pair = pair.without(side, place, place + 1)
    sentences, new_places = list(pair.sides[1]), dict(enumerate(range(n_right)))
    if kind == "shuffled":
        new_places |= dict(zip(range(first, end), random.permutation(range(first, end)).tolist(), strict=True))
        for old, new in new_places.items():
            sentences[new] = pair.sides[1][old]
    if kind == "replaced" and stranger is not pair:
        for place, sentence in zip(range(first, end), stranger.sides[1], strict=False):
            sentences[place] = sentence
            del new_places[place]
    links = [(left, tuple(new_places[j] for j in right if j in new_places)) for left, right in pair.links]
    return Gold(pair.langs, (pair.sides[0], sentences), links)


def loosened(pair: Gold, random: np.random.Generator) -> Gold:
    """Return the pair as a free translation, such as a news agency's: each sentence lacks a stretch of its words."""

    def shortened(sentence: str) -> str:
        words = sentence.split()
        n_cut = int(len(words) * random.uniform(0, _MAX_SHARE_UNTRANSLATED))
        first = random.integers(0, len(words) - n_cut + 1)
        return " ".join(words[:first] + words[first + n_cut :])

    left, right = ([shortened(sentence) for sentence in side] for side in pair.sides)
    return Gold(pair.langs, (left, right), pair.links)


def lookalike(pairs: Sequence[Gold], random: np.random.Generator) -> Gold:
    """Return a few sentences beside as many of another document, chosen so that their lengths fit."""
    own, *others = (pairs[number] for number in random.permutation(len(pairs)))
    left = own.sides[0][: random.integers(2, 12)]
    ratio = sum(map(len, own.sides[1])) / sum(map(len, own.sides[0]))
    strangers = [sentence for pair in others[:8] for sentence in pair.sides[1]]
    right = []
    for sentence in left[: len(strangers)]:
        wanted = len(sentence) * ratio * random.lognormal(0, 0.25)
        right.append(strangers.pop(int(np.argmin([abs(len(stranger) - wanted) for stranger in strangers]))))
    return Gold(own.langs, (left, right), [])


def tables(lang: str, sentences: Sequence[Gold], random: np.random.Generator) -> Iterator[Gold]:
    """Yield lists of words between two sentences, some with a number after each word. Half are sorted on both sides."""
    columns = read_phrases(data_folder("lexicon-wiktionary") / f"en-{lang}.tsv.xz")
    for pair in sentences:
        chosen = random.choice(len(columns["en"]), random.integers(6, 30), replace=False).tolist()
        has_numbers, is_sorted_twice = random.random(2) < 0.5
        rows = sorted(([columns["en"][row], columns[lang][row]], str(row % 1000)) for row in chosen)
        order = sorted(range(len(rows)), key=lambda row: rows[row][0][1] if is_sorted_twice else "")
        cells = [[[words[side], number][: 1 + has_numbers] for words, number in rows] for side in (0, 1)]
        left = [pair.sides[0][0], *chain(*cells[0]), pair.sides[0][-1]]
        right = [pair.sides[1][0], *chain(*(cells[1][row] for row in order)), pair.sides[1][-1]]
        width = 1 + has_numbers
        places = [
            (1 + width * row + cell, 1 + width * place + cell)
            for place, row in enumerate(order)
            for cell in range(width)
        ]
        yield Gold(
            pair.langs, (left, right), [((i,), (j,)) for i, j in [(0, 0), *places, (len(left) - 1, len(right) - 1)]]
        )


def runs(seed: int) -> Iterator[list[Gold]]:
    """Yield the pairs of documents of each run of the aligner."""
    random = np.random.default_rng(seed)
    collections = [
        documents_of(corpus, (langs.split(",")[0], langs.split(",")[1]), sum(_SIZES), random)
        for corpus, language_pairs in (_TRANSLATED | _ON_ONE_SUBJECT).items()
        for langs in language_pairs
    ]
    books = [gold_pairs(BOOKS, name) for name in ("steinbeck.huntoken.nopara", "1984.ro.utf8", "dtm")]
    for pairs in [gold_pairs(SETS["textberg"], "dev"), *[gold_pairs(SETS["mac"], "dev")] * 4, *books * 2]:
        pieces = [piece for pair in pairs for piece in pieces_of(pair, int(random.integers(8, 20)))]
        collections.append([pieces[number] for number in random.permutation(len(pieces))[: sum(_SIZES)]])
    for pairs in collections:
        for first, end in pairwise(np.cumsum([0, *_SIZES])):
            yield [
                damaged(pair, pairs[random.integers(len(pairs))], random) if pair.links else pair
                for pair in pairs[first:end]
            ]
    for pairs in collections[::2]:
        size = int(random.choice([3, 10, 50]))
        yield [Gold(pair.langs, (pair.sides[0], other.sides[1]), []) for pair, other in pairwise(pairs[: size + 1])]
    for pairs in collections[::2]:
        pieces = [piece for pair in pairs for piece in pieces_of(pair, 5)]
        yield [damaged(loosened(piece, random), pieces[number - 1], random) for number, piece in enumerate(pieces)]
    for pairs in collections * 4:
        yield [lookalike(pairs, random)]
    for lang in ("fr", "de", "ru", "es"):
        yield from ([table] for table in tables(lang, documents_of("gnome-help", ("en", lang), 25, random), random))
    # These show what independent texts look like once much has been learned from them.
    for corpus, langs in (("wiki-leads-en-fr", ("en", "fr")), ("wiki-leads-en-ko-sk-vi", ("en", "vi"))):
        yield documents_of(corpus, langs, 400, random)


def examples(pairs: Sequence[Gold], *, uses_dictionary: bool) -> tuple[Features, Bools] | None:
    """Return the features of the beads that the aligner chooses, and whether each overlaps a right link."""
    sides = [Sentences.of(["\n".join(pair.sides[side]) for pair in pairs], "", is_split=True) for side in (0, 1)]
    if not all(map(len, sides)):
        return None
    table = None
    if uses_dictionary and (dictionary := built_in_dictionary(*pairs[0].langs)):
        table = dictionary.with_inflections([Bags.of(side.spaced).vocabulary for side in sides]).translations
    aligner, likely = self_trained(sides, table, None, silent)
    beads = chosen_beads(aligner, likely)
    if not len(beads):
        return None
    linked = {
        (sides[0].document_starts[number] + i, sides[1].document_starts[number] + j)
        for number, pair in enumerate(pairs)
        for left, right in pair.links
        for i in left
        for j in right
    }
    is_right = [
        any((i, j) in linked for i in range(top, bottom) for j in range(left, right))
        for (top, left), (bottom, right) in zip(beads.starts.tolist(), beads.ends.tolist(), strict=True)
    ]
    return bead_features(aligner, beads), np.array(is_right)


def main(seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    results = [examples(pairs, uses_dictionary=random.random() < 0.7) for pairs in runs(seed) if pairs]
    features, labels = zip(*filter(None, results), strict=True)
    print(f"{sum(map(len, labels)):,} beads of {len(labels):,} runs, {np.concatenate(labels).mean():.0%} of them right")
    training = Training(penalty=_PENALTY, max_size=np.inf)
    NETWORK_FILE.write_text(json.dumps(network(features, labels, seed, training)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
