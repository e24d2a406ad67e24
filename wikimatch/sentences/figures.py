"""Whether the numbers, dates or versions of a sentence and its translation conflict.

They do if each text has a figure that the other cannot account for, in whatever way its language writes it. A figure
that only one text has is no conflict, since translators add and drop such details. Languages are described by CLDR.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from wikimatch.corpus.language_tags import base_language
from wikimatch.words.tokens import normalize, tokenize

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d{1,3}(?: \d{3})+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,٫٬'’]\d+)*")
_DIGITS = re.compile(r"\d+")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?")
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
_FIRST_LUNAR_YEAR, _LUNAR_YEAR = 621.57, 0.970224


class Number(NamedTuple):
    """A number as it is written. It has several `values` if, like 1,200, it means different things in different places.

    `parts` are its runs of digits, which may be numbers of their own, as in the time 9.30.
    """

    written: str
    values: frozenset[Decimal]
    parts: tuple[int, ...]

    def equals(self, other: "Number") -> bool:
        # The versions 2.1 and 2.10 differ, though the prices 2.1 and 2,10 do not.
        are_versions = len(self.parts) == len(other.parts) == 2 and "." in self.written and "." in other.written
        return self.written == other.written or (not are_versions and not self.values.isdisjoint(other.values))


@dataclass(frozen=True)
class Conventions:
    """The words that one language has for figures. Each is a phrase, as `_phrase` writes it."""

    language: str | None
    months: dict[str, int]
    short_months: dict[str, int]
    magnitudes: set[str]
    times_of_day: set[str]

    def spellings(self, number: int) -> set[str]:
        return _spellings(self.language, number) if 0 <= number < _MAX_SPELT_OUT else set()

    @cached_property
    def number_words(self) -> dict[str, int]:
        return {spelt: number for number in _NUMBER_WORDS_THAT_CONTRADICT for spelt in self.spellings(number)}


@dataclass(frozen=True)
class Figures:
    """The figures of one text."""

    text: str
    conventions: Conventions

    @cached_property
    def numbers(self) -> list[Number]:
        written = _NUMBER.findall(normalize(self.text))
        separate = [part for text in written for part in (text.split(".") if _DOTTED_DATE.fullmatch(text) else [text])]
        # The zeros of 9:00 say nothing.
        return [_number(text[:_MAX_DIGITS]) for text in separate if text != "00"]

    @cached_property
    def phrase(self) -> str:
        return _phrase(self.text)

    @cached_property
    def months(self) -> set[int]:
        return {number for name, number in self.conventions.months.items() if name in self.phrase}

    def has_any(self, phrases: Iterable[str]) -> bool:
        return any(phrase in self.phrase for phrase in phrases)

    def mentions(self, value: int) -> bool:
        """Return whether the text has this whole number by itself, in words, or as the name of a month."""
        return (
            any(value in number.values for number in self.numbers)
            or self.has_any(self.conventions.spellings(value))
            or self.has_any(name for name, number in self.conventions.short_months.items() if number == value)
        )

    def unaccounted_in(self, other: "Figures") -> list[Number]:
        """Return the numbers in digits that the other text does not have in any form."""
        unequal = [number for number in self.numbers if not any(map(number.equals, other.numbers))]
        unaccounted = [number for number in unequal if not self._is_written_otherwise(number, other)]
        if self._is_in_another_calendar(other) or other._is_in_another_calendar(self):
            return [number for number in unaccounted if number.parts[0] > _MAX_DAY_OF_MONTH]
        return unaccounted

    def contradicts_in_words(self, other: "Figures") -> bool:
        """Return whether the text spells out a small number that the other does not have."""
        spelt = {phrase: value for phrase, value in self.conventions.number_words.items() if phrase in self.phrase}
        whole = [value for phrase, value in spelt.items() if sum(phrase in longer for longer in spelt) == 1]
        # Several such words, or one with a magnitude, may be the parts of a larger number.
        return len(whole) == 1 and not self.has_any(self.conventions.magnitudes) and not other.mentions(whole[0])

    def _is_written_otherwise(self, number: Number, other: "Figures") -> bool:
        whole_values = [int(value) for value in number.values if value % 1 == 0]
        has_all_parts = any(number.parts) and all(map(other.mentions, filter(None, number.parts)))
        if has_all_parts or any(map(other.mentions, whole_values)):
            return True
        return any(self._corresponds(number, other, theirs) for theirs in other.numbers)

    def _corresponds(self, number: Number, other: "Figures", theirs: Number) -> bool:
        """Return whether two unequal numbers may still mean the same."""
        has_magnitude = any(text.has_any(text.conventions.magnitudes) for text in (self, other))
        if has_magnitude and _significant_digits(number) == _significant_digits(theirs):
            return True
        if len(number.parts) == 1 and len(theirs.parts) > 1 and all(map(self.mentions, filter(None, theirs.parts))):
            return number.parts[0] in theirs.parts
        (low, in_low), (high, _) = sorted([(number.parts, self), (theirs.parts, other)], key=lambda pair: pair[0])
        is_afternoon = low[0] <= _HOURS_OF_CLOCK and high[0] == low[0] + _HOURS_OF_CLOCK
        if is_afternoon and in_low.has_any(in_low.conventions.times_of_day):
            return True
        if len(low) > 1 or len(high) > 1:
            return False
        is_short_year = high[0] in _YEARS and low[0] == high[0] % 100 > _MAX_DAY_OF_MONTH
        return is_short_year or theirs.parts[0] in self._years(number) or number.parts[0] in other._years(theirs)

    def _is_in_another_calendar(self, other: "Figures") -> bool:
        """Return whether a year of this text is one of the other's in another calendar, whose days differ too."""
        theirs = {number.parts[0] for number in other.numbers}
        if self.conventions.language in ("fa", "ps") and self.has_any(_solar_months()):
            return True
        return any(self._years(number) & theirs for number in self.numbers)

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
    if _DIGIT.search(left_text) or _DIGIT.search(right_text):
        only_left, only_right = left.unaccounted_in(right), right.unaccounted_in(left)
        if only_left and (only_right or right.contradicts_in_words(left)):
            return True
        if only_right and left.contradicts_in_words(right):
            return True
    elif not _month_pattern(left_lang).search(left_text.casefold()):
        return False
    return all(any(not other.mentions(month) for month in own.months) for own, other in ((left, right), (right, left)))


def _number(written: str) -> Number:
    values = set()
    for pattern in (_GROUPED, _DECIMAL):
        if match := pattern.fullmatch(written):
            values.add(Decimal(f"{''.join(_DIGITS.findall(match['whole']))}.{match['rest'] or 0}"))
    return Number(written, frozenset(values), tuple(map(int, _DIGITS.findall(written))))


def _significant_digits(number: Number) -> str:
    return "".join(_DIGITS.findall(number.written)).strip("0")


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
        return Conventions(language, {}, {}, set(), set())
    months = dict(_month_names(locale, "wide"))
    magnitudes = [
        pattern.pattern for form in locale.compact_decimal_formats["long"].values() for pattern in form.values()
    ]
    times_of_day = [*locale.day_periods["format"]["wide"].values(), "pm", "p.m."]
    short_months = months | dict(_month_names(locale, "abbreviated"))
    return Conventions(language, months, short_months, _phrases(magnitudes), _phrases(times_of_day))


def _month_names(locale: Locale, width: str) -> Iterator[tuple[str, int]]:
    """Yield the phrase and the number of each month, unless the language names its months by their numbers."""
    for context in ("format", "stand-alone"):
        for number, name in locale.months[context][width].items():
            if not _DIGIT.search(name):
                yield _phrase(name), number


@cache
def _month_pattern(lang: str) -> re.Pattern[str]:
    """Return a quick test for a text that may name a month, which saves most texts from being cut into words."""
    return re.compile("|".join(re.escape(name.split()[-1]) for name in _conventions(lang).months) or "$^")


@cache
def _solar_months() -> set[str]:
    return _phrases("فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند".split())  # noqa: SIM905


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
