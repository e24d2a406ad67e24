"""Generated corpora, for speed and memory only: topics, and a Zipf vocabulary that grows with the corpus."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from wikimatch import Document

LANGS = ("aa", "bb")
_SYLLABLES = [consonant + vowel for consonant in "bcdfgklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "an", "er")]
_ZIPF_EXPONENT, _RAREST = 1.15, 5_000_000
_COMMON, _TOPICS, _TOPIC_WORDS = 100, 500, 200
_MEDIAN_WORDS = 95
_TEMPLATES = [
    (
        "{group} {name}a is a flowering plant, first named by {person} in {year}. It grows in the hills of {region}.",
        "{group} {name}a est une plante à fleurs, nommée par {person} en {year}. "
        "Elle pousse sur les monts de {region}.",
    ),
    (
        "{name} is a village in the district of {group}, in {region}. {person} founded it in {year}.",
        "{name} est un village du district de {group}, en {region}. {person} l'a fondé en {year}.",
    ),
    (
        "The {group} {number} is a steam engine that {person} built in {year} for the railways of {region}.",
        "La {group} {number} est une locomotive à vapeur construite par {person} en {year} pour le réseau de {region}.",
    ),
    (
        "{group} {name}is ({person}, {year}) is a moth of the family {person}idae that is found in {region}.",
        "Le {group} {name}is est un papillon de nuit des {person}idae, décrit en {year}. Il vit en {region}.",
    ),
]


@lru_cache(maxsize=1 << 20)
def _word(number: int, side: int) -> str:
    """A third of the rarer words, like names and cognates, are spelt alike in both languages."""
    own_spelling = side and (number < _COMMON or number % 3)
    scrambled = (number + 1) * (2_654_435_761 if own_spelling else 40_503_191_777) % 2**61
    length = 1 if number < _COMMON else 2 if number < 2000 else 3 if number < 50_000 else 4
    return "".join(_SYLLABLES[scrambled // 107**place % len(_SYLLABLES)] for place in range(length))


def generated_like(texts: Sequence[str], n: int, lang: str, seed: int = 0) -> Iterator[Document]:
    """In a real language: invented names, two fifths of the words of two real texts, and words from all of them."""
    random, real = np.random.default_rng(seed), [text.split() for text in texts]
    everything = [word for words in real for word in words]
    for number in range(n):
        names = [_word(each, 0) for each in random.integers(1000, _RAREST, 3).tolist()]
        topical = [word for at in random.integers(len(real), size=2) for word in real[at] if random.random() < 0.4]
        body = [*topical, *map(everything.__getitem__, random.integers(len(everything), size=30).tolist()), names[2]]
        yield Document(
            f"generated-{number}",
            lang,
            " ".join([*names[:2], *map(body.__getitem__, random.permutation(len(body)).tolist())]),
        )


def sibling_stubs(n: int, seed: int) -> list[Sequence[Document]]:
    """Pairs from one template. Several share every fact but their own name, or but one number."""
    random = np.random.default_rng(seed)
    templates = _TEMPLATES[seed % len(_TEMPLATES)]

    def name() -> str:
        return "".join(random.choice(_SYLLABLES, random.integers(2, 5))).capitalize()

    pairs: list[Sequence[Document]] = []
    regions = [name() for _ in range(8)]
    while len(pairs) < n:
        facts = {
            "group": name(),
            "person": name(),
            "year": random.integers(1750, 2000),
            "region": random.choice(regions),
        }
        for _ in range(random.integers(1, 6)):
            own = facts | {"name": name(), "number": random.integers(2, 900)}
            own |= (
                {"year": random.integers(1750, 2000), "region": random.choice(regions)} if random.random() < 0.3 else {}
            )
            pairs.append([Document("", "", template.format(**own)) for template in templates])
    return pairs[:n]


def species_of_genera(n_genera: int, seed: int) -> Iterator[Document]:
    """Yield stubs in English and French on four species of each genus, which share its family, author and year."""
    random = np.random.default_rng(seed)
    countries = [("India", "Inde"), ("Brazil", "Brésil"), ("Kenya", "Kenya"), ("Peru", "Pérou"), ("China", "Chine")]

    def name() -> str:
        return "".join(random.choice(_SYLLABLES, random.integers(2, 4)))

    for number in range(n_genera):
        genus, family, author = (f"{name().capitalize()}{ending}" for ending in ("us", "idae", ""))
        year = random.integers(1758, 2000)
        for species in range(4):
            binomial, country = f"{genus} {name()}ensis", countries[random.integers(len(countries))]
            yield Document(
                f"{number} {species}",
                "en",
                f"{binomial} is a species of weevil in the family {family}. {author} described it in {year}. "
                f"It occurs in {country[0]}.",
            )
            yield Document(
                f"{number} {species}",
                "fr",
                f"{binomial} est une espèce de charançons de la famille des {family}. {author} l'a décrite en {year}. "
                f"Elle vit dans ce pays : {country[1]}.",
            )


def generated_pairs(n: int, seed: int) -> Iterator[Document]:
    random = np.random.default_rng(seed)

    def zipf(size: int) -> np.ndarray:
        return random.zipf(_ZIPF_EXPONENT, size) % _RAREST

    for number in range(n):
        subject = random.integers(1000, _RAREST, 2)
        shared, topic = np.r_[subject, zipf(40)], 1000 + random.integers(_TOPICS) * _TOPIC_WORDS
        for side, lang in enumerate(LANGS):
            length = int(np.clip(random.lognormal(np.log(_MEDIAN_WORDS), 0.4), 20, 600))
            quarter = length // 4
            body = np.r_[
                random.choice(shared, quarter), topic + zipf(quarter) % _TOPIC_WORDS, zipf(length - 2 * quarter)
            ]
            words = [*subject.tolist(), *random.permutation(body).tolist()]
            yield Document(f"{seed}-{number}", lang, " ".join(_word(word, side) for word in words))
