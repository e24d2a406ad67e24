"""Whether the numbers, dates or versions of a sentence and its translation conflict.

They do if each text has a figure that the other cannot account for, in whatever way its language writes it. A figure
that only one text has is no conflict, since translators add and drop such details. Languages are described by CLDR.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from wikimatch.corpus.language_tags import base_language
from wikimatch.words.tokens import normalize, tokenize

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d{1,3}(?: \d{3})+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,٫٬'’]\d+)*")
_DIGITS = re.compile(r"\d+")
_SEPARATOR = re.compile(r"(?<=\d)[.,٫٬\s](?=\d)")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?")
# A time such as 9.30, or a list such as 1,2,3, may be written as separate numbers in the other text.
_MAY_BE_SEVERAL = re.compile(r"\d\d?\.[0-5]\d|\d+(,\d+){2,}")
_FRACTION = re.compile(r"\d*\s?[¼-¾⅐-⅞]|(?<![\d/])[1-7]/[2-8](?![\d/])")
# Thousands may be grouped in threes, or in twos as in India. Decimals follow another mark than the groups have.
_GROUPED = re.compile(r"(?P<whole>[1-9]\d{0,2}(?P<mark>\D)(?:\d{2,3}(?P=mark))*\d{3})(?:(?!(?P=mark))\D(?P<rest>\d+))?")
_DECIMAL = re.compile(r"(?P<whole>\d+)(?:[.,٫](?P<rest>\d+))?")
_MAX_DIGITS = 24
_MAX_SPELT_OUT = 10**7
# "One" is also an article or a pronoun in most languages, so by itself it contradicts nothing.
_NUMBER_WORDS_THAT_CONTRADICT = range(2, 101)
_YEARS = range(1000, 2200)
_HOURS_OF_CLOCK = 12
_MAX_DAY_OF_MONTH = 31

# What a language's other calendars lack of the Gregorian year. Their years begin on other days, so most have two.
_YEAR_OFFSETS = {"fa": (621, 622), "ps": (621, 622), "th": (-543,), "lo": (-543,), "km": (-543, -544)}
_YEAR_OFFSETS |= {"he": (-3760, -3761), "am": (7, 8), "ne": (-56, -57)}
_ERA_OFFSETS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911}
_WITH_LUNAR_YEARS = {"ar", "fa", "ps", "ur"}
_WITH_OTHER_MONTHS = {*_WITH_LUNAR_YEARS, "he", "am", "ne"}
_SOLAR_MONTH = "(فروردین|اردیبهشت|خرداد|تیر|مرداد|شهریور|مهر|آبان|آذر|دی|بهمن|اسفند)(ماه)?"
_DATE_OF_SOLAR_CALENDAR = re.compile(rf"\d {_SOLAR_MONTH}\b|\b{_SOLAR_MONTH} \d")
_FIRST_LUNAR_YEAR, _LUNAR_YEAR = 621.57, 0.970224


class Number(NamedTuple):
    """A number as it is written. It has several `values` if, like 1,200, it means different things in different places.

    `parts` are its runs of digits. `scaled` has its values with the magnitude that follows it, as in 1.5 million.
    """

    written: str
    values: frozenset[Decimal]
    parts: tuple[int, ...]
    scaled: frozenset[Decimal] = frozenset()

    def equals(self, other: "Number") -> bool:
        if self.scaled and other.scaled:
            return not self.scaled.isdisjoint(other.scaled)
        # The versions 2.1 and 2.10 differ, though the prices 2.1 and 2,10 do not.
        if len(self.parts) == len(other.parts) == 2 and "." in self.written and "." in other.written:
            return self.written == other.written
        return self.written == other.written or not (self.values | self.scaled).isdisjoint(other.values | other.scaled)


@dataclass(frozen=True)
class Conventions:
    """The words that one language has for figures.

    `months` are as the language writes them, with or without a capital. The others are normalised, and `short_months`
    and `times_of_day` are phrases, as `_phrase` writes them. `magnitudes` has the power of ten of words like "million".
    """

    language: str | None
    months: dict[str, int]
    short_months: dict[str, int]
    magnitudes: dict[str, int]
    times_of_day: set[str]

    def spellings(self, number: int) -> set[str]:
        return _spellings(self.language, number) if 0 <= number < _MAX_SPELT_OUT else set()

    @cached_property
    def number_words(self) -> dict[str, int]:
        return {spelt: number for number in _NUMBER_WORDS_THAT_CONTRADICT for spelt in self.spellings(number)}

    @cached_property
    def month_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\b{_any_of(self.months)}\b")

    @cached_property
    def quantity_pattern(self) -> re.Pattern[str]:
        """It matches a number, and the magnitude after it if there is one."""
        return re.compile(rf"({_NUMBER.pattern})(?: ?({_any_of(self.magnitudes)})(?![a-zà-ӿ]))?")


@dataclass(frozen=True)
class Figures:
    """The figures of one text."""

    text: str
    conventions: Conventions

    @cached_property
    def numbers(self) -> list[Number]:
        """Its numbers in digits, but for fractions, which have too many forms to compare."""
        text = normalize(_FRACTION.sub(" ", self.text))
        text = _DOTTED_DATE.sub(lambda date: date[0].replace(".", "/"), text)
        numbers: list[Number] = []
        previous_end = -2
        for match in self.conventions.quantity_pattern.finditer(text):
            number = _number(match[1][:_MAX_DIGITS])
            if match[2]:
                factor = 10 ** self.conventions.magnitudes[match[2]]
                number = number._replace(scaled=frozenset(value * factor for value in number.values))
            # Japanese writes 125,000 as 12万5000.
            if numbers and numbers[-1].scaled and not text[previous_end : match.start()].strip():
                terms = product(numbers.pop().scaled, number.scaled or number.values)
                number = Number(match[0], frozenset(), (0,), frozenset(large + small for large, small in terms))
            numbers.append(number)
            previous_end = match.end()
        return numbers

    @cached_property
    def phrase(self) -> str:
        return _phrase(self.text)

    @cached_property
    def months(self) -> set[int]:
        return {self.conventions.months[name] for name in self.conventions.month_pattern.findall(self.text)}

    def has_any(self, phrases: Iterable[str]) -> bool:
        return any(phrase in self.phrase for phrase in phrases)

    def has_month(self, month: int) -> bool:
        return self.has_any(name for name, number in self.conventions.short_months.items() if number == month)

    def mentions(self, value: int) -> bool:
        """Return whether the text has this whole number by itself, in words, or as the name of a month."""
        is_in_digits = any(value in number.values for number in self.numbers)
        return is_in_digits or self.has_any(self.conventions.spellings(value)) or self.has_month(value)

    def has_unaccounted_digits(self, other: "Figures") -> bool:
        """Return whether it has a number in digits that the other text does not have in any form."""
        unequal = [number for number in self.numbers if not any(map(number.equals, other.numbers))]
        unaccounted = [number for number in unequal if not self._is_written_otherwise(number, other)]
        if unaccounted and (self.has_other_months(other) or other.has_other_months(self)):
            return any(number.parts[0] > _MAX_DAY_OF_MONTH for number in unaccounted)
        return bool(unaccounted)

    def has_unaccounted_words(self, other: "Figures") -> bool:
        """Return whether it names a month, or spells out a small number, that the other text does not have."""
        if any(not other.mentions(month) for month in self.months) and not other.has_other_months(self):
            return True
        spelt = {phrase: value for phrase, value in self.conventions.number_words.items() if phrase in self.phrase}
        whole = [value for phrase, value in spelt.items() if sum(phrase in longer for longer in spelt) == 1]
        # Several such words, or one with a magnitude, may be the parts of a larger number.
        has_magnitude = self.has_any(_phrases(word for word in self.conventions.magnitudes if len(word) > 1))
        return len(whole) == 1 and not has_magnitude and not other.mentions(whole[0])

    def has_one_number_replaced(self, other: "Figures") -> bool:
        """Return whether the numbers of the two texts pair off one to one, but for one on each side."""
        unpaired, others = [], list(other.numbers)
        for number in self.numbers:
            partner = next(filter(number.equals, others), None)
            if partner is None:
                unpaired.append(number)
            else:
                others.remove(partner)
        if len(unpaired) != 1 or len(others) != 1 or self.has_other_months(other) or other.has_other_months(self):
            return False
        [number], [theirs] = unpaired, others
        # Each may stand for a word of the other text, as 3 for March.
        are_both_words = self._is_word_in(number, other) and other._is_word_in(theirs, self)
        return not (are_both_words or self._corresponds(number, other, theirs))

    def has_other_months(self, other: "Figures") -> bool:
        """Return whether it has a date of a calendar whose months and days are not those of the other text."""
        language, theirs = self.conventions.language, {number.parts[0] for number in other.numbers}
        if language in ("fa", "ps") and _DATE_OF_SOLAR_CALENDAR.search(normalize(self.text)):
            return True
        return language in _WITH_OTHER_MONTHS and any(self._years(number) & theirs for number in self.numbers)

    def _is_written_otherwise(self, number: Number, other: "Figures") -> bool:
        if _MAY_BE_SEVERAL.fullmatch(number.written) and all(map(other.mentions, filter(None, number.parts))):
            return True
        if self._is_word_in(number, other):
            return True
        return not number.scaled and any(self._corresponds(number, other, theirs) for theirs in other.numbers)

    @staticmethod
    def _is_word_in(number: Number, other: "Figures") -> bool:
        """Return whether the other text spells the number out, or names the month that it stands for."""
        whole_values = [int(value) for value in number.scaled or number.values if value == int(value)]
        return any(
            other.has_any(other.conventions.spellings(value)) or (not number.scaled and other.has_month(value))
            for value in whole_values
        )

    def _corresponds(self, number: Number, other: "Figures", theirs: Number) -> bool:
        """Return whether two unequal numbers may still mean the same."""
        if len(number.parts) == 1 and _MAY_BE_SEVERAL.fullmatch(theirs.written) and number.parts[0] in theirs.parts:
            return all(map(self.mentions, filter(None, theirs.parts)))
        (low, in_low), (high, _) = sorted([(number, self), (theirs, other)], key=lambda pair: pair[0].parts)
        is_afternoon = low.parts[0] <= _HOURS_OF_CLOCK and high.parts[0] == low.parts[0] + _HOURS_OF_CLOCK
        if is_afternoon and in_low.has_any(in_low.conventions.times_of_day):
            return True
        if len(low.parts) > 1 or len(high.parts) > 1:
            return False
        is_short_year = high.parts[0] in _YEARS and low.written == high.written[2:]
        return is_short_year or theirs.parts[0] in self._years(number) or number.parts[0] in other._years(theirs)

    def _years(self, number: Number) -> set[int]:
        """Return the Gregorian years that the number may stand for in the calendars of this language."""
        year, language = number.parts[0], self.conventions.language
        years = {year + offset for era, offset in _ERA_OFFSETS.items() if era in self.text}
        if year > _MAX_DAY_OF_MONTH:
            years |= {year + offset for offset in _YEAR_OFFSETS.get(language or "", ())}
            if language in _WITH_LUNAR_YEARS:
                years |= {int(_FIRST_LUNAR_YEAR + _LUNAR_YEAR * year) + later for later in (0, 1)}
        return years


def figures_conflict(left_text: str, right_text: str, left_lang: str, right_lang: str) -> bool:
    """Return whether two texts that translate each other disagree in a number, a date or a version."""
    left, right = Figures(left_text, _conventions(left_lang)), Figures(right_text, _conventions(right_lang))
    both_ways = (left, right), (right, left)
    if all(any(not other.has_month(month) for month in own.months) for own, other in both_ways):
        return True
    if not _DIGIT.search(left_text) and not _DIGIT.search(right_text):
        return False
    in_left, in_right = (own.has_unaccounted_digits(other) for own, other in both_ways)
    return (in_left and (in_right or right.has_unaccounted_words(left))) or (
        in_right and left.has_unaccounted_words(right)
    )


def figures_disagree(left_text: str, right_text: str, left_lang: str, right_lang: str) -> bool:
    """Return whether a translation needs correcting in a figure. This looks more closely than `figures_conflict`.

    It notices a number that changed while its old value still stands elsewhere in the sentence. And it passes the same
    digits with other separators, as when the list "1, 2" is typed like the decimal "1,2".
    """
    left_digits, right_digits = (_DIGITS.findall(normalize(text)) for text in (left_text, right_text))
    has_conflict = figures_conflict(left_text, right_text, left_lang, right_lang)
    if left_digits == right_digits:
        left_text, right_text = (_SEPARATOR.sub("; ", text) for text in (left_text, right_text))
        return has_conflict and figures_conflict(left_text, right_text, left_lang, right_lang)
    left, right = Figures(left_text, _conventions(left_lang)), Figures(right_text, _conventions(right_lang))
    return has_conflict or left.has_one_number_replaced(right)


def digit_runs(text: str) -> tuple[str, ...]:
    """Return a text's runs of digits, sorted, so that neither separators nor the order of a date matter."""
    return tuple(sorted(_DIGITS.findall(normalize(text))))


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})"


def _number(written: str) -> Number:
    values = set()
    for pattern in (_GROUPED, _DECIMAL):
        if match := pattern.fullmatch(written):
            values.add(Decimal(f"{''.join(_DIGITS.findall(match['whole']))}.{match['rest'] or 0}"))
    return Number(written, frozenset(values), tuple(map(int, _DIGITS.findall(written))))


def _phrase(text: str) -> str:
    """Return a text's words, each between spaces, so that one phrase is found in another only as whole words."""
    return f" {' '.join(tokenize(_DIGITS.sub(' ', text), ''))} "


def _phrases(texts: Iterable[str]) -> set[str]:
    return {phrase for phrase in map(_phrase, texts) if phrase.strip()}


@cache
def _conventions(lang: str) -> Conventions:
    language = base_language(lang)
    try:
        locale = Locale.parse(language or "und")
    except (UnknownLocaleError, ValueError):
        return Conventions(language, {}, {}, {}, set())
    months = dict(_month_names(locale, "wide"))
    short_months = {_phrase(name): number for name, number in [*months.items(), *_month_names(locale, "abbreviated")]}
    times_of_day = _phrases([*locale.day_periods["format"]["wide"].values(), "pm", "p.m."])
    return Conventions(language, months, short_months, dict(_magnitudes(locale)), times_of_day)


def _month_names(locale: Locale, width: str) -> Iterator[tuple[str, int]]:
    """Yield the name and the number of each month, unless the language names its months by their numbers."""
    for context in ("format", "stand-alone"):
        for number, name in locale.months[context][width].items():
            if not _DIGIT.search(name):
                yield name, number


def _magnitudes(locale: Locale) -> Iterator[tuple[str, int]]:
    """Yield each word that follows a number to multiply it, with its power of ten. "00 million" is for 10,000,000."""
    formats = locale.compact_decimal_formats
    for patterns in (formats.get("long") or formats["short"]).values():
        for value, pattern in patterns.items():
            word = normalize(pattern.pattern).lstrip("0").strip(" '")
            if word and pattern.pattern.startswith("0"):
                yield word, len(value) - pattern.pattern.count("0")


@cache
def _spellings(language: str | None, number: int) -> set[str]:
    """Return the ways to write a number in words: as a count, an ordinal or a year, in every gender and case."""
    if (engine := _speller(language)) is None:
        return set()
    spellings: list[str] = []
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR):
        try:
            spellings += engine.format_number(number, purpose).text_by_ruleset.values()
        except (RbnfError, ValueError):
            continue  # The language has no rule for this purpose.
    return _phrases(spelt for spelt in spellings if not _DIGIT.search(spelt))


@cache
def _speller(language: str | None) -> RbnfEngine | None:
    code = "no" if language == "nb" else language
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None
