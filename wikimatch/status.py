"""The state of each translation of a site: what is missing, untranslated or out of date."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import regex

from wikimatch.alignment.unpaired import NO_PARTNER, Unpaired
from wikimatch.corpus.language_tags import closest_labels
from wikimatch.groups import Grouping
from wikimatch.io.cells import printable
from wikimatch.matching.results import data_frame
from wikimatch.preparation.prepare import COPY
from wikimatch.preparation.prepare import UNTRANSLATED as SET_ASIDE_AS_UNTRANSLATED
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import warn
from wikimatch.sentences.changes import compared_with_history, stale_records
from wikimatch.sentences.memory import History, Memory, Record, fingerprint, read_memory
from wikimatch.sentences.passages import (
    CONFLICT,
    FLAGS,
    NO_TRANSLATION,
    SOURCE_CHANGED,
    SOURCE_GONE,
    UNCHECKED,
    Judge,
    PagePair,
    Passage,
    is_prose,
)
from wikimatch.sentences.rows import SentencePair

__all__ = ["STATES", "PageStatus", "Passage", "Status", "read_memory", "status_of"]

MISSING = "missing"
UNTRANSLATED = "untranslated"
PARTLY_TRANSLATED = "partly translated"
OUT_OF_DATE = "out of date"
CURRENT = "current"
STATES = MISSING, UNTRANSLATED, PARTLY_TRANSLATED, OUT_OF_DATE, CURRENT

_SOURCE_LEFT_OUT = "its source is left out"

PAGE_COLUMNS = "page", "title", "lang", "translation", "state", "share"
PASSAGE_COLUMNS = "kind", "source_text", "text", "old_source_text", "source_sentences", "sentences"

# A page in the source language stays untranslated if only its menus and a notice or two are translated.
_MIN_SHARE_OF_PARTLY_TRANSLATED = 0.2
# A memory is probably of another site if it has less than this share of the translations.
_MIN_SHARE_IN_MEMORY = 0.2


@dataclass(frozen=True)
class PageStatus:
    """The state of one page in one language.

    Attributes
    ----------
    page : the id of the source page, or None for a translation whose source page is gone
    translation : the id of the page in `lang`, or None if it is missing
    state : the first of `STATES` that applies
    share : the share of the source's characters that have a translation, whether or not it is out of date
    passages : the whole page in order. Every sentence of the source and of the translation is in exactly one.
    stale_records : for a missing page, what an earlier memory shows to be out of date if the translation comes back
    """

    page: Any
    title: str
    lang: str
    translation: Any
    state: str
    share: float
    passages: list[Passage] = field(repr=False)
    stale_records: Sequence[Record] = field(default=(), repr=False)

    @property
    def states(self) -> set[str]:
        """All the states that apply, since a partly translated page can also be out of date."""
        is_out_of_date = any(passage.kind != NO_TRANSLATION for passage in self.flagged)
        return {self.state, OUT_OF_DATE} if is_out_of_date else {self.state}

    @property
    def flagged(self) -> list[Passage]:
        """The passages that need work. Those with no translation are not singled out where that is the whole page."""
        kinds = (CONFLICT, SOURCE_CHANGED) if self.state in (MISSING, UNTRANSLATED) else FLAGS
        return [passage for passage in self.passages if passage.kind in kinds]


@dataclass(frozen=True)
class Status(Sequence[PageStatus]):
    """The state of each page in each language, the worst first.

    Attributes
    ----------
    langs : the languages of the translations
    tags : the BCP 47 tag of each language, and of the source, if it has one
    has_since : whether the pages were compared with an earlier translation memory
    left_out : the documents that have no state, such as copies and unreadable files, with the reason
    source_sentences : the sentences of each source page, by its id
    """

    pages: list[PageStatus] = field(repr=False)
    source: str
    langs: list[str]
    tags: dict[str, str | None]
    has_since: bool = False
    left_out: list[Unpaired] = field(default_factory=list, repr=False)
    source_sentences: dict[Any, list[str]] = field(default_factory=dict, repr=False)

    @overload
    def __getitem__(self, index: int) -> PageStatus: ...
    @overload
    def __getitem__(self, index: slice) -> list[PageStatus]: ...
    def __getitem__(self, index: int | slice) -> PageStatus | list[PageStatus]:
        return self.pages[index]

    def __len__(self) -> int:
        return len(self.pages)

    @property
    def columns(self) -> list[str]:
        return [*PAGE_COLUMNS, *PASSAGE_COLUMNS]

    def rows(self) -> list[list[Any]]:
        """Return a row with no `kind` for each page and language, followed by one for each flagged passage."""
        rows = []
        for page in self:
            page_cells = [getattr(page, name) for name in PAGE_COLUMNS]
            rows.append(page_cells + [None] * len(PASSAGE_COLUMNS))
            for passage in page.flagged:
                texts = passage.source_text, passage.text, passage.old_source_text
                positions = list(passage.source_sentences), list(passage.sentences)
                rows.append([*page_cells, passage.kind, *texts, *positions])
        return rows

    def to_frame(self) -> Any:
        """Return a pandas data frame with the columns of the command's CSV file, unrounded. It needs pandas."""
        return data_frame(self.rows(), self.columns)


def status_of(grouping: Grouping, memory: Memory | None = None) -> Status:
    """Return the state of each page in each language. An earlier `memory` also shows which source sentences changed."""
    histories = _histories(grouping, memory) if memory else {}
    left_out = [row for row in grouping.unpaired if not _has_state(row, grouping.source)]
    left_out_ids = {row.id for row in left_out if row.side == grouping.source}
    source_sentences = {
        identifier: grouping.source_sentences(identifier)
        for identifier in sorted(grouping.documents[grouping.source], key=str)
        if identifier not in left_out_ids
    }
    pages = []
    for lang in grouping.langs[1:]:
        translations, not_judged = _Translations(grouping, lang, source_sentences, histories.get(lang)).pages()
        left_out += [Unpaired(lang, page, _SOURCE_LEFT_OUT, None, "", "", "") for page in not_judged]
        if memory and lang in histories:
            _warn_if_unrelated(translations, histories[lang], memory.name, lang)
        pages += translations
    vanished = _vanished_languages(grouping, memory) if memory else {}
    for lang, history in vanished.items():
        pages += map(_Translations(grouping, lang, source_sentences, history).missing, source_sentences)
    pages.sort(key=lambda page: (STATES.index(page.state), page.share, -len(page.flagged)))
    return Status(
        pages,
        source=grouping.source,
        langs=[*grouping.langs[1:], *vanished],
        tags=grouping.tags | {lang: lang for lang in vanished},
        has_since=memory is not None,
        left_out=left_out,
        source_sentences=source_sentences,
    )


def memory_tag(lang: str, tags: Mapping[str, str | None]) -> str:
    """Return a language's tag in a memory. A label that names no language gets a private tag, to keep it apart."""
    return tags[lang] or f"und-x-{regex.sub(r'[^a-z0-9]', '', lang.lower())[:8] or fingerprint(lang)[:8]}"


def page_name(identifier: Any) -> str:
    """Return a page's id as a memory spells it."""
    return printable(str(identifier)).strip()


def _has_state(unpaired: Unpaired, source: str) -> bool:
    if unpaired.reason == SET_ASIDE_AS_UNTRANSLATED:
        return unpaired.side != source
    return unpaired.reason == NO_PARTNER


def _histories(grouping: Grouping, memory: Memory) -> dict[str, History]:
    """Return what the memory says about each language that it has."""
    tags = {lang: memory.tag_for(memory_tag(lang, grouping.tags)) for lang in grouping.langs}
    source_tag = tags.pop(grouping.source)
    contents = f"{memory.name} has text in {', '.join(memory.langs) or 'no language'}"
    if source_tag is None:
        raise InputError(f"{contents}, and none in the source language, {grouping.source}.")
    histories = {lang: memory.history(source_tag, tag) for lang, tag in tags.items() if tag and tag != source_tag}
    lacking = ", ".join(lang for lang in tags if lang not in histories)
    if not histories:
        raise InputError(f"{contents}, and none in {lacking}.")
    if lacking:
        warn(f"{contents}. So {option('since')} shows no changes for {lacking}.")
    return histories


def _vanished_languages(grouping: Grouping, memory: Memory) -> dict[str, History]:
    """Return the history of each language that the site had when the memory was written, and now lacks."""
    source_tag = str(memory.tag_for(memory_tag(grouping.source, grouping.tags)))
    present = {memory.tag_for(memory_tag(lang, grouping.tags)) for lang in grouping.langs}
    absent = [tag for tag in memory.langs if tag not in present]
    not_asked_for = {row.detail for row in grouping.unpaired if not row.side}
    if skipped := [tag for tag in absent if closest_labels(tag, not_asked_for)]:
        warn(f"{memory.name} also has {', '.join(skipped)}, which this run leaves out, and so does a new memory.")
    histories = {tag: memory.history(source_tag, tag) for tag in absent if tag not in skipped}
    # Another tool's memory may have any languages, and describes no whole pages.
    return {tag: history for tag, history in histories.items() if history.whole_pages}


def _warn_if_unrelated(pages: Sequence[PageStatus], history: History, name: str, lang: str) -> None:
    texts = [passage.text for page in pages for passage in page.passages if passage.score]
    n_known = sum(fingerprint(text) in history.by_translation for text in texts)
    if n_known < _MIN_SHARE_IN_MEMORY * len(texts):
        warn(f"{name} has only {n_known:,} of the {len(texts):,} translations in {lang}. Only those can show a change.")


@dataclass(frozen=True)
class _Translations:
    """The pages of one language, beside the source pages that have a state."""

    grouping: Grouping
    lang: str
    source_sentences: Mapping[Any, list[str]]
    history: History | None

    def pages(self) -> tuple[list[PageStatus], list[Any]]:
        """Return the state of every source page in this language, and of every page of it that has no source.

        Beside them come the ids of the translations that cannot be judged.
        """
        source, lang = self.grouping.source, self.lang
        groups = [group.ids for group in self.grouping if lang in group.ids]
        translated = {ids[source]: ids[lang] for ids in groups if source in ids}
        sourceless = [ids[lang] for ids in groups if source not in ids]
        sourceless += [row.id for row in self.grouping.unpaired if row.side == lang and row.reason == NO_PARTNER]
        by_path = self.grouping.sources_by_path(lang)
        # A source page that was written anew no longer matches its translation, but it has kept its path.
        ungrouped = {by_path[page]: page for page in sourceless if page in by_path and by_path[page] not in translated}
        rewritten = set(ungrouped)
        if not translated:
            ungrouped = self._single_pair()
        # A page whose source is left out, as an unreadable file is, cannot be judged.
        placed = set(ungrouped.values())
        ungrouped = {page: translation for page, translation in ungrouped.items() if page in self.source_sentences}
        not_judged = sorted(placed - set(ungrouped.values()), key=str)
        translated |= ungrouped
        untranslated = self._untranslated_by_original(taken=translated)
        grouped_rows = self.grouping.sentence_rows(lang)
        rows = _by_source_page([*grouped_rows, *self._aligned(untranslated | ungrouped)])
        judge = Judge.of(grouped_rows, *self.grouping.sentence_sources[lang].langs)

        pages = []
        for page in self.source_sentences:
            if page in rewritten:
                pages.append(self._rewritten(page, translated[page], rows[page], judge))
            elif page in translated:
                pages.append(self._translated(page, translated[page], rows[page], judge))
            elif page in untranslated:
                pages.append(self._untranslated(page, untranslated[page], rows[page], judge))
            else:
                pages.append(self.missing(page))

        placed.update(untranslated.values())
        pages += [self._without_source(page, OUT_OF_DATE) for page in sourceless if page not in placed]
        for row in self.grouping.unpaired:
            if row.side == lang and row.reason == SET_ASIDE_AS_UNTRANSLATED and row.id not in placed:
                pages.append(self._without_source(row.id, UNTRANSLATED))
        return pages, not_judged

    def _single_pair(self) -> dict[Any, Any]:
        """Return the pair of a book and its translation, which no other documents can show to be one."""
        settings = self.grouping.sentence_sources[self.lang]
        if not settings.single_pair or not len(settings.with_single_pair_judged().reported.left):
            return {}
        page, translation = settings.single_pair
        return {page: translation}

    def _untranslated_by_original(self, taken: Mapping[Any, Any]) -> dict[Any, Any]:
        """Return the id of the page that was left in the source language, for each source page that has one."""
        unpaired = self.grouping.unpaired
        copied_pages = {
            row.id: row.other for row in unpaired if row.side == self.grouping.source and row.reason == COPY
        }
        by_original: dict[Any, Any] = {}
        for row in sorted(unpaired, key=lambda row: (row.original in copied_pages, str(row.id))):
            original = copied_pages.get(row.original, row.original)
            if row.side == self.lang and original in self.source_sentences and original not in taken:
                by_original.setdefault(original, row.id)
        return by_original

    def _aligned(self, translations: Mapping[Any, Any]) -> list[SentencePair]:
        """Return the rows of pairs of pages that are in no group."""
        if not translations:
            return []
        originals, documents = self.grouping.documents[self.grouping.source], self.grouping.documents[self.lang]
        pairs = [(originals[page], documents[translation]) for page, translation in translations.items()]
        bitext = self.grouping.sentence_sources[self.lang].bitext(pairs)
        return bitext.rows(list(translations.items()), [1.0] * len(pairs))

    def _sentences(self, translation: Any) -> list[str]:
        document = self.grouping.documents[self.lang][translation]
        return self.grouping.sentence_sources[self.lang].sentences_of(document, side=1)

    def _translated(self, page: Any, translation: Any, rows: Sequence[SentencePair], judge: Judge) -> PageStatus:
        pair = PagePair(self.source_sentences[page], self._sentences(translation))
        return self._judged(page, translation, pair, judge.passages(pair, rows))

    def _rewritten(self, page: Any, translation: Any, rows: Sequence[SentencePair], judge: Judge) -> PageStatus:
        """Return the state of a page whose texts do not match, so that no passage gets the benefit of the doubt."""
        pair = PagePair(self.source_sentences[page], self._sentences(translation))
        passages = []
        for passage in judge.passages(pair, rows):
            if passage.kind in (UNCHECKED, CONFLICT):
                passages += [pair.passage(NO_TRANSLATION, [position], []) for position in passage.source_sentences]
                passages += [pair.passage(SOURCE_GONE, [], [position]) for position in passage.sentences]
            else:
                passages.append(passage)
        return self._judged(page, translation, pair, passages)

    def _untranslated(self, page: Any, translation: Any, rows: Sequence[SentencePair], judge: Judge) -> PageStatus:
        """Return the state of a page that is mostly in the source language. Its translation may have been begun."""
        pair = PagePair(self.source_sentences[page], self._sentences(translation))
        passages = [
            _as_untranslated(passage) if passage.score and judge.is_in_source_language(passage.text) else passage
            for passage in judge.passages(pair, rows)
        ]
        translated = [passage for passage in passages if passage.score and is_prose(passage.text)]
        if translated and _length(translated) >= _MIN_SHARE_OF_PARTLY_TRANSLATED * _length(passages):
            return self._judged(page, translation, pair, passages)
        passages = [passage if passage in translated else _as_untranslated(passage) for passage in passages]
        return replace(self._judged(page, translation, pair, passages), state=UNTRANSLATED)

    def _judged(self, page: Any, translation: Any, pair: PagePair, passages: list[Passage]) -> PageStatus:
        if self.history:
            passages = compared_with_history(pair, passages, self.history, page_name(page))
        return self._status(page, translation, _state(passages), _share_translated(passages), passages)

    def missing(self, page: Any) -> PageStatus:
        sentences = enumerate(self.source_sentences[page])
        passages = [Passage(NO_TRANSLATION, text, "", source_sentences=(position,)) for position, text in sentences]
        status = self._status(page, None, MISSING, 0.0, passages)
        records = self.history.by_page.get(page_name(page), []) if self.history else []
        return replace(status, stale_records=stale_records(records, self.source_sentences[page]))

    def _without_source(self, translation: Any, state: str) -> PageStatus:
        sentences = enumerate(self._sentences(translation))
        passages = [Passage(SOURCE_GONE, "", text, sentences=(position,)) for position, text in sentences]
        title = self.grouping.documents[self.lang][translation].shown_title
        return PageStatus(None, title, self.lang, translation, state, 0.0, passages)

    def _status(self, page: Any, translation: Any, state: str, share: float, passages: list[Passage]) -> PageStatus:
        title = self.grouping.documents[self.grouping.source][page].shown_title
        return PageStatus(page, title, self.lang, translation, state, share, passages)


def _by_source_page(rows: Iterable[SentencePair]) -> dict[Any, list[SentencePair]]:
    by_page = defaultdict(list)
    for row in rows:
        by_page[row.left].append(row)
    return by_page


def _as_untranslated(passage: Passage) -> Passage:
    return passage._replace(kind=NO_TRANSLATION, score=0.0) if passage.source_text else passage


def _state(passages: Sequence[Passage]) -> str:
    kinds = {passage.kind for passage in passages}
    if NO_TRANSLATION in kinds:
        return PARTLY_TRANSLATED
    return CURRENT if kinds.isdisjoint(FLAGS) else OUT_OF_DATE


def _share_translated(passages: Sequence[Passage]) -> float:
    """Return the share of the source that is translated. Names and numbers that stay as they are do not count."""
    untranslated = _length(passage for passage in passages if passage.kind == NO_TRANSLATION)
    translated = _length(
        passage for passage in passages if passage.kind != NO_TRANSLATION and passage.text != passage.source_text
    )
    return translated / (translated + untranslated) if untranslated else 1.0


def _length(passages: Iterable[Passage]) -> int:
    """Return the number of characters that the passages have in the source."""
    return sum(len(passage.source_text) for passage in passages)
