"""What a page and its translation show by themselves: which passages lack a counterpart, and which conflict.

A flag is work for someone. So names, numbers and code are never flagged for having no translation, and neither is a
sentence that the aligner may only have failed to place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple, Self

import regex

from wikimatch.corpus.language_tags import base_language
from wikimatch.sentences.figures import digit_runs, figures_disagree
from wikimatch.sentences.rows import OUT_OF_DATE, PAIRED, REPEATED, UNTRANSLATED, SentencePair
from wikimatch.sentences.splitting import joined
from wikimatch.sentences.word_links import WordLinks, words_of
from wikimatch.words.identification import chances, family, is_known
from wikimatch.words.sentence_ends import ends_sentence

TRANSLATED = "translated"
NO_TRANSLATION = "no translation"
SOURCE_GONE = "source gone"
CONFLICT = "conflict"
SOURCE_CHANGED = "source changed"
UNCHECKED = "unchecked"
FLAGS = NO_TRANSLATION, SOURCE_GONE, CONFLICT, SOURCE_CHANGED
KINDS = TRANSLATED, *FLAGS, UNCHECKED

# A word stands between spaces, with nothing but punctuation around it. That leaves out paths, calls and formulas.
_WORD = regex.compile(r"(?<!\S)[\p{Pi}\p{Ps}\"'¿¡]*(\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}\p{Cf}'’-]*)\p{P}*(?!\S)")
_CALL_OR_ASSIGNMENT = regex.compile(r"\w\(|=")
_UNSPACED_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")
_UNSPACED_LETTERS_IN_WORD = 3
_MIN_COMMON_WORDS_WITHOUT_FULL_STOP = 3
# Text that both pages have is untranslated if the identifier gives the source language this probability.
_MIN_PROBABILITY_OF_SOURCE_LANGUAGE = 0.5
# Another text may translate a sentence if it has partners for this share of the sentence's words, by weight.
_MIN_SHARE_FOUND = 0.5
# This share is only a trace, which needs other evidence beside it.
_SHARE_OF_TRACE = 0.25
# Lengths alone show that a text translates two sentences if its log length fits both this much better than one.
_CLEAR_GAIN_IN_FIT = 0.25
# Where this many sentences have moved, as in a list that each language sorts, any other may have, so a trace will do.
_MIN_MOVED_OF_REORDERED_PAGE = 3
# It takes this many known words to tell that a sentence was wrongly joined to its neighbour.
_MIN_KNOWN_WORDS = 3


class Passage(NamedTuple):
    """A sentence of a page, or a few, beside its translation.

    `kind` is one of `KINDS`. `old_source_text` is what the source said when it was translated, if a memory shows that.
    `source_sentences` and `sentences` are positions in the two pages, from 0. `score` is the probability that the two
    texts translate each other. It is 0 for text that needs no translation, such as a name.
    """

    kind: str
    source_text: str
    text: str
    old_source_text: str = ""
    source_sentences: tuple[int, ...] = ()
    sentences: tuple[int, ...] = ()
    score: float = 0.0


@dataclass(frozen=True)
class PagePair:
    """The sentences of a source page and of its translation."""

    source_sentences: Sequence[str]
    sentences: Sequence[str]

    def passage(self, kind: str, source_positions: Iterable[int], positions: Iterable[int]) -> Passage:
        """Return a passage of the sentences at these positions."""
        source_positions, positions = tuple(source_positions), tuple(positions)
        source_text = joined([self.source_sentences[position] for position in source_positions])
        text = joined([self.sentences[position] for position in positions])
        return Passage(kind, source_text, text, "", source_positions, positions)


def is_prose(text: str) -> bool:
    """Return whether a text reads as a sentence or a phrase, and not as a name, a number or code."""
    n_unspaced_letters = len(_UNSPACED_LETTER.findall(text))
    if n_unspaced_letters >= _UNSPACED_LETTERS_IN_WORD:
        n_words = n_common_words = n_unspaced_letters // _UNSPACED_LETTERS_IN_WORD
    else:
        words = _WORD.findall(text)
        if 2 * len(words) <= len(text.split()):
            return False
        n_words = len(words)
        n_common_words = sum(not word[0].isupper() for word in words)
    if ends_sentence(text):
        return n_words > 1 and n_common_words > 0
    return n_common_words >= _MIN_COMMON_WORDS_WITHOUT_FULL_STOP and not _CALL_OR_ASSIGNMENT.search(text)


def in_page_order(passages: Iterable[Passage]) -> list[Passage]:
    """Return the passages in the order of the source. One with no source follows the sentence that it follows."""
    passages = list(passages)
    places = {}
    source_position = -1
    for passage in sorted((passage for passage in passages if passage.sentences), key=lambda p: p.sentences):
        if passage.source_sentences:
            source_position = passage.source_sentences[0]
        else:
            places[passage.sentences] = source_position, passage.sentences[0]

    def place(passage: Passage) -> tuple[int, int]:
        return (passage.source_sentences[0], -1) if passage.source_sentences else places[passage.sentences]

    return sorted(passages, key=place)


@dataclass(frozen=True)
class Judge:
    """It turns the aligner's rows into passages, for one pair of languages. The source is on the left."""

    source_lang: str
    lang: str
    forward: WordLinks
    backward: WordLinks
    # The usual length of a translation, divided by that of its source.
    length_ratio: float = 1.0

    @classmethod
    def of(cls, rows: Iterable[SentencePair], source_lang: str, lang: str) -> Self:
        """Learn from the rows of a whole site."""
        pairs = [(row.left_text, row.right_text) for row in rows if row.status == PAIRED]
        source_length = sum(len(source_text) for source_text, _ in pairs)
        length_ratio = sum(len(text) for _, text in pairs) / source_length if pairs else 1.0
        return cls(source_lang, lang, *WordLinks.both_ways(pairs), length_ratio)

    @property
    def _from_source(self) -> "_Direction":
        return _Direction(self.forward, self.backward, self.length_ratio)

    @property
    def _from_translation(self) -> "_Direction":
        return _Direction(self.backward, self.forward, 1 / self.length_ratio)

    def passages(self, page: PagePair, rows: Sequence[SentencePair]) -> list[Passage]:
        """Return the passages of one page, in which every sentence of either side stands once."""
        passages = []
        for row in rows:
            texts = row.left_text, row.right_text
            passage = Passage(self._kind(row), *texts, "", row.left_sentences, row.right_sentences, row.score)
            passages += self._without_intruder(page, passage)
        passages = self._with_lone_sentences_judged(passages)
        passages = [p._replace(kind=CONFLICT) if self._is_doubted_for_figures(p) else p for p in passages]
        return in_page_order(_without_mispaired_conflicts(passages))

    def is_in_source_language(self, text: str) -> bool:
        """Return whether the identifier takes a text for the source language. It cannot tell close languages apart."""
        source_language, language = base_language(self.source_lang), base_language(self.lang)
        if source_language is None or not is_known(source_language) or family(source_language) == family(language):
            return False
        return chances(text)[source_language] >= _MIN_PROBABILITY_OF_SOURCE_LANGUAGE

    def _kind(self, row: SentencePair) -> str:
        if row.status in (PAIRED, REPEATED, OUT_OF_DATE):
            return self._kind_of_translation(row.left_text, row.right_text)
        if row.status != UNTRANSLATED:
            return UNCHECKED
        if is_prose(row.left_text) and is_prose(row.right_text) and self.is_in_source_language(row.right_text):
            return NO_TRANSLATION
        if row.left_text == row.right_text:
            return TRANSLATED
        # Bare numbers are left out, because nothing shows that the aligner has put the right ones together.
        has_words = any(map(str.isalpha, row.left_text)) and any(map(str.isalpha, row.right_text))
        if has_words and self._kind_of_translation(row.left_text, row.right_text) == CONFLICT:
            return CONFLICT
        return UNCHECKED

    def _kind_of_translation(self, source_text: str, text: str) -> str:
        return CONFLICT if figures_disagree(source_text, text, self.source_lang, self.lang) else TRANSLATED

    def _is_doubted_for_figures(self, passage: Passage) -> bool:
        """Return whether an unsure pair agrees in its words and not in its figures, which is what made it unsure."""
        if passage.kind != UNCHECKED or not is_prose(passage.source_text) or not is_prose(passage.text):
            return False
        source_words, words = (set(filter(str.isalpha, words_of(text))) for text in (passage.source_text, passage.text))
        share = min(self.forward.share_found(source_words, words), self.backward.share_found(words, source_words))
        return share >= _MIN_SHARE_FOUND and self._kind_of_translation(passage.source_text, passage.text) == CONFLICT

    def _without_intruder(self, page: PagePair, passage: Passage) -> list[Passage]:
        """Split off a first or last sentence that the other side's text shows no trace of.

        The aligner sometimes joins a sentence that was added, or whose source was deleted, to its neighbour.
        """
        if passage.kind not in (TRANSLATED, CONFLICT) or not passage.score:
            return [passage]
        source_positions, positions = passage.source_sentences, passage.sentences
        intruder = self._from_source.intruder(page.source_sentences, source_positions, passage.text)
        if intruder is not None:
            rest = page.passage(TRANSLATED, (p for p in source_positions if p != intruder), positions)
            alone = page.passage(UNCHECKED, [intruder], [])
        else:
            intruder = self._from_translation.intruder(page.sentences, positions, passage.source_text)
            if intruder is None:
                return [passage]
            rest = page.passage(TRANSLATED, source_positions, (p for p in positions if p != intruder))
            alone = page.passage(UNCHECKED, [], [intruder])
        rest = rest._replace(kind=self._kind_of_translation(rest.source_text, rest.text), score=passage.score)
        return in_page_order([rest, alone])

    def _moved_sentences(self, passages: Sequence[Passage]) -> dict[int, int]:
        """Return, by their numbers, the lone translation whose words best fit each lone source sentence, if any do."""
        lone_sources = {number: words_of(p.source_text) for number, p in enumerate(passages) if not p.text}
        lone_translations = {number: words_of(p.text) for number, p in enumerate(passages) if not p.source_text}
        candidates = []
        for source_number, source_words in lone_sources.items():
            for number, words in lone_translations.items():
                share = self.forward.share_found(source_words, words)
                if share >= _MIN_SHARE_FOUND:
                    candidates.append(
                        (min(share, self.backward.share_found(words, source_words)), source_number, number)
                    )
        partners: dict[int, int] = {}
        taken = set()
        for share, source_number, number in sorted(candidates, key=lambda candidate: -candidate[0]):
            if share >= _MIN_SHARE_FOUND and source_number not in partners and number not in taken:
                partners[source_number] = number
                taken.add(number)
        return partners

    def _with_lone_sentences_judged(self, passages: Sequence[Passage]) -> list[Passage]:
        """Flag each sentence that is alone, unless some text of the other page may be its counterpart."""
        if all(passage.source_text and passage.text for passage in passages):
            return list(passages)
        are_unsure = [passage.kind == UNCHECKED for passage in passages]
        source_texts = [passage.source_text for passage in passages]
        texts = [passage.text for passage in passages]
        moved = self._moved_sentences(passages)
        is_reordered = len(moved) >= _MIN_MOVED_OF_REORDERED_PAGE
        untranslated = self._from_source.without_counterpart(source_texts, texts, are_unsure, is_reordered)
        without_source = self._from_translation.without_counterpart(texts, source_texts, are_unsure, is_reordered)
        kinds = dict.fromkeys(untranslated, NO_TRANSLATION) | dict.fromkeys(without_source, SOURCE_GONE)
        judged = {number: p._replace(kind=kinds.get(number, p.kind)) for number, p in enumerate(passages)}
        # Such a pair is too unsure to reuse, but a memory can later show that its source has changed.
        for source_number, number in moved.items():
            translation = judged.pop(number)
            source = judged[source_number]
            judged[source_number] = source._replace(
                kind=UNCHECKED, text=translation.text, sentences=translation.sentences
            )
        return list(judged.values())


def _without_mispaired_conflicts(passages: Sequence[Passage]) -> list[Passage]:
    """Withdraw a conflict if another translation on the page, with no sure source, has just the source's numbers.

    Worked examples differ in little but their numbers, so where their order differs the aligner pairs the wrong ones.
    """
    unsure = [passage for passage in passages if passage.kind in (UNCHECKED, CONFLICT, SOURCE_GONE)]
    unsure_numbers = {digit_runs(passage.text) for passage in unsure}
    checked = []
    for passage in passages:
        numbers = digit_runs(passage.source_text) if passage.kind == CONFLICT else ()
        is_elsewhere = len(numbers) > 1 and numbers in unsure_numbers and numbers != digit_runs(passage.text)
        checked.append(passage._replace(kind=UNCHECKED) if is_elsewhere else passage)
    return checked


@dataclass(frozen=True)
class _Direction:
    """It looks for the counterparts of one side's sentences on the other side.

    `length_ratio` is the usual length of the other side's text, divided by that of this side's.
    """

    links: WordLinks
    back_links: WordLinks
    length_ratio: float

    def intruder(self, sentences: Sequence[str], run: Sequence[int], other_text: str) -> int | None:
        """Return the position of the first or last sentence of a run, if the other text does not translate it."""
        if len(run) < 2:
            return None
        for position in (run[0], run[-1]):
            sentence = sentences[position]
            rest = joined([sentences[other] for other in run if other != position])
            known_words = self.links.known(words_of(sentence) - words_of(rest))
            if len(known_words) < _MIN_KNOWN_WORDS or not is_prose(sentence):
                continue
            share = self.links.share_found(known_words, self._spare_words(other_text, rest))
            if share < _SHARE_OF_TRACE and self._gain_in_fit(sentence, rest, other_text) < 0:
                return position
        return None

    def without_counterpart(
        self, texts: Sequence[str], other_texts: Sequence[str], are_unsure: Sequence[bool], is_reordered: bool
    ) -> set[int]:
        """Return the numbers of the passages whose text on this side surely has no counterpart on the other.

        A counterpart may be a text that has no sure partner, or a part of a neighbouring passage.
        """
        unplaced = [words_of(text) for text, unsure in zip(other_texts, are_unsure, strict=True) if unsure and text]
        min_share = _SHARE_OF_TRACE if is_reordered else _MIN_SHARE_FOUND
        alone = [number for number, text in enumerate(other_texts) if not text]
        flagged = set()
        for number in alone:
            sentence = texts[number]
            neighbours = [other for other in (number - 1, number + 1) if 0 <= other < len(texts) and texts[other]]
            if not is_prose(sentence) or any(self._covers(sentence, texts[n], other_texts[n]) for n in neighbours):
                continue
            words = words_of(sentence)
            if all(self.links.share_found(words, candidate) < min_share for candidate in unplaced):
                flagged.add(number)
        # A heading or a label is flagged with the sentences that follow it, if the other page has nothing to spare.
        if not unplaced:
            for number in reversed(alone):
                if number + 1 in flagged and _WORD.search(texts[number]):
                    flagged.add(number)
        return flagged

    def _covers(self, sentence: str, neighbour: str, other_text: str) -> bool:
        """Return whether the counterpart of a sentence's neighbour may translate both, by its words or its length."""
        if not other_text:
            return False
        share = self.links.share_found(words_of(sentence), self._spare_words(other_text, neighbour))
        gain = self._gain_in_fit(sentence, neighbour, other_text)
        return share >= _MIN_SHARE_FOUND or gain >= _CLEAR_GAIN_IN_FIT or (share >= _SHARE_OF_TRACE and gain > 0)

    def _spare_words(self, other_text: str, text: str) -> set[str]:
        """Return the words of the other side's text that nothing in this side's accounts for."""
        words = words_of(other_text)
        return words - self.back_links.found(words, words_of(text))

    def _gain_in_fit(self, sentence: str, rest: str, other_text: str) -> float:
        """Return how much nearer the log length of `rest` comes to what the other text suggests, with the sentence."""
        expected = log(len(other_text) / self.length_ratio)
        return abs(log(len(rest)) - expected) - abs(log(len(rest) + len(sentence)) - expected)
