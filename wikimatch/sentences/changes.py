"""What is out of date: the source sentences that changed after a memory was written, while their translation did not.

The memory says which source text each translation belonged to. If the translation is still on the page and that source
text is not, the translation is out of date, however well it fits the new text. A translation that was edited counts as
brought up to date.
"""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from wikimatch.sentences.beads import MAX_RUN
from wikimatch.sentences.memory import History, Record, fingerprint
from wikimatch.sentences.passages import (
    NO_TRANSLATION,
    SOURCE_CHANGED,
    SOURCE_GONE,
    UNCHECKED,
    PagePair,
    Passage,
    in_page_order,
    is_prose,
)

# A sentence anywhere on the page is a new wording of an old one if they are this similar, out of 100.
_MIN_SIMILARITY = 60

Run = tuple[int, ...]


def compared_with_history(page: PagePair, passages: Sequence[Passage], history: History, name: str) -> list[Passage]:
    """Return the passages of the page called `name`, corrected by what the memory says of it."""
    old_sentences = history.whole_pages.get(name)
    if old_sentences is not None and _is_same_page(page, old_sentences):
        return _Comparison(page, passages, history.by_page.get(name, []), old_sentences).passages()
    records = _records_by_text(page, passages, history, name)
    return _Comparison(page, passages, records, None).passages()


def stale_records(records: Sequence[Record], source_sentences: Sequence[str]) -> list[Record]:
    """Return the records of the translations that were flagged as having lost their source, or that have since."""
    sources = _runs_by_fingerprint(source_sentences, range(len(source_sentences)))
    return [
        record
        for record in records
        if record.translation and (record.old_source_text or fingerprint(record.source_text) not in sources)
    ]


def _is_same_page(page: PagePair, old_sentences: set[str]) -> bool:
    """Return whether a page has most of the sentences of the one that had its id. Ids such as row numbers can shift."""
    sentences = set(map(fingerprint, page.source_sentences))
    return 2 * len(sentences & old_sentences) > min(len(sentences), len(old_sentences))


def _runs_by_fingerprint(sentences: Sequence[str], positions: Sequence[int]) -> dict[str, list[Run]]:
    """Return every run of consecutive sentences among these positions that could be one side of a passage."""
    runs = defaultdict(list)
    available = set(positions)
    for first in sorted(available):
        for end in range(first + 1, first + MAX_RUN + 1):
            if end - 1 not in available:
                break
            runs[fingerprint("".join(sentences[first:end]))].append(tuple(range(first, end)))
    return runs


def _records_by_text(page: PagePair, passages: Sequence[Passage], history: History, name: str) -> list[Record]:
    """Return the records that fit a page which the memory does not describe as a whole, by their translations."""
    source_runs = None
    records = []
    for passage in passages:
        same_text = history.by_translation.get(fingerprint(passage.text), [])
        source = fingerprint(passage.source_text)
        unchanged = next((record for record in same_text if fingerprint(record.source_text) == source), None)
        if unchanged:
            records.append(unchanged)
            continue
        source_runs = source_runs or _runs_by_fingerprint(page.source_sentences, range(len(page.source_sentences)))
        for translation, runs in _runs_by_fingerprint(page.sentences, passage.sentences).items():
            candidates = history.by_translation.get(translation, [])
            still_there = [record for record in candidates if fingerprint(record.source_text) in source_runs]
            of_this_page = [record for record in candidates if record.page == name]
            # A label such as "Options" translates different words on different pages, so only prose is trusted.
            of_any_page = candidates if is_prose(page.sentences[runs[0][0]]) else []
            fitting = still_there or of_this_page or of_any_page
            # Such a memory never had the unsure passages, so the absence of one shows no change.
            if passage.kind == UNCHECKED or passage.text == passage.source_text:
                fitting = [] if still_there else of_this_page
            if fitting:
                records.append(max(fitting, key=lambda record: fuzz.ratio(record.source_text, passage.source_text)))
    return records


class _Comparison:
    """It settles the sentences of one page step by step, from the surest evidence to the least sure.

    `old_sentences` has the fingerprints of all the old source sentences, if the `records` describe the whole old page.
    """

    def __init__(
        self, page: PagePair, passages: Sequence[Passage], records: Sequence[Record], old_sentences: set[str] | None
    ) -> None:
        self._page = page
        self._current = passages
        self._records = records
        self._old_sentences = old_sentences
        self._settled: list[Passage] = []
        self._free_source = set(range(len(page.source_sentences)))
        self._free = set(range(len(page.sentences)))

    def passages(self) -> list[Passage]:
        records = self._settle_unchanged_passages()
        source_runs = _runs_by_fingerprint(self._page.source_sentences, sorted(self._free_source))
        runs = _runs_by_fingerprint(self._page.sentences, sorted(self._free))
        records = self._settle_old_pairs(records, source_runs, runs)
        stale = self._stale_translations(records, runs)
        has_new_translations = bool(self._free)
        stale = self._settle_new_translations(stale)
        self._settle_stale_translations(stale, records, source_runs)
        self._settle_the_rest(has_new_translations)
        return in_page_order(self._settled)

    def _settle(self, passage: Passage) -> None:
        self._settled.append(passage)
        self._free_source.difference_update(passage.source_sentences)
        self._free.difference_update(passage.sentences)

    def _settle_unchanged_passages(self) -> list[Record]:
        """Settle the passages that the memory has just as they are now, and return the other records."""
        waiting = defaultdict(list)
        for record in self._records:
            waiting[fingerprint(record.source_text), record.translation].append(record)
        for passage in self._current:
            if matches := waiting.get((fingerprint(passage.source_text), fingerprint(passage.text))):
                record = matches.pop(0)
                # The memory may know what the pages cannot show, such as a change that is still not translated.
                is_lone = not passage.source_text or not passage.text
                if record.kind == SOURCE_CHANGED or is_lone or passage.kind == UNCHECKED:
                    passage = self._as_recorded(record, passage.source_sentences, passage.sentences)
                self._settle(passage)
        return [record for records in waiting.values() for record in records]

    def _settle_old_pairs(
        self, records: Sequence[Record], source_runs: dict[str, list[Run]], runs: dict[str, list[Run]]
    ) -> list[Record]:
        """Settle the records whose texts are both still there, though aligned otherwise, and return the others."""
        others = []
        for record in records:
            source_run = _first_free(source_runs, fingerprint(record.source_text), self._free_source)
            run = _first_free(runs, record.translation, self._free)
            if source_run and run:
                self._settle(self._as_recorded(record, source_run, run))
            else:
                others.append(record)
        return others

    def _as_recorded(self, record: Record, source_run: Run, run: Run) -> Passage:
        passage = self._page.passage(record.kind, source_run, run)
        return passage._replace(old_source_text=record.old_source_text, score=record.score)

    def _stale_translations(self, records: Sequence[Record], runs: dict[str, list[Run]]) -> dict[Run, Record]:
        """Return the old translations that are still there without their source. Only new ones stay free."""
        stale = {}
        for record in sorted(records, key=lambda record: len(record.source_text)):
            if run := _first_free(runs, record.translation, self._free):
                stale[run] = record
                self._free.difference_update(run)
        return stale

    def _settle_new_translations(self, stale: dict[Run, Record]) -> dict[Run, Record]:
        """Settle the pairs in which the translation was edited or extended, and return what is still stale."""
        stale = dict(stale)
        for passage in self._current:
            has_free_source = passage.source_sentences and self._free_source.issuperset(passage.source_sentences)
            if not has_free_source or self._free.isdisjoint(passage.sentences):
                continue
            old_runs = [run for run in stale if set(run) <= set(passage.sentences)]
            if self._free.union(*old_runs).issuperset(passage.sentences):
                self._settle(passage)
                for run in old_runs:
                    del stale[run]
        return stale

    def _settle_stale_translations(
        self, stale: dict[Run, Record], records: Sequence[Record], source_runs: dict[str, list[Run]]
    ) -> None:
        """Put each stale translation beside the new wording of its source, or else flag it as having none."""
        # A source sentence that had no translation then is no new wording of another.
        for record in records:
            source_run = _first_free(source_runs, fingerprint(record.source_text), self._free_source)
            if source_run and not record.translation:
                self._settle(self._as_recorded(record, source_run, ()))
        for run, record in sorted(stale.items()):
            old_text = record.old_source_text or record.source_text
            restored_run = _first_free(source_runs, fingerprint(record.old_source_text), self._free_source)
            if restored_run:
                self._settle(self._restored(restored_run, run))
            elif not record.source_text:
                self._settle(self._as_recorded(record, (), run))
            elif source_run := self._new_wording(record.source_text, run):
                kind = NO_TRANSLATION if record.kind == NO_TRANSLATION else SOURCE_CHANGED
                self._settle(self._page.passage(kind, source_run, run)._replace(old_source_text=old_text))
            else:
                self._settle(self._page.passage(SOURCE_GONE, (), run)._replace(old_source_text=old_text))

    def _restored(self, source_run: Run, run: Run) -> Passage:
        """Return the passage of a source text that was changed back to what its translation was made from."""
        for passage in self._current:
            if (passage.source_sentences, passage.sentences) == (source_run, run):
                return passage
        return self._page.passage(UNCHECKED, source_run, run)

    def _new_wording(self, old_text: str, run: Run) -> Run:
        """Return the free source sentences that have taken the place of an old text, whose translation is at `run`."""
        sentences = self._page.source_sentences
        candidates: list[Run] = [(position,) for position in sorted(self._free_source)]
        aligned: Run = ()
        for passage in self._current:
            if run[0] in passage.sentences:
                aligned = tuple(position for position in passage.source_sentences if position in self._free_source)
        if aligned and aligned[-1] - aligned[0] == len(aligned) - 1:
            candidates.insert(0, aligned)

        def similarity(candidate: Run) -> float:
            return fuzz.ratio(old_text, " ".join(sentences[position] for position in candidate))

        most_similar = max(candidates, key=similarity, default=())
        if most_similar and similarity(most_similar) >= _MIN_SIMILARITY:
            return most_similar
        # A sentence that was written anew stands where the old one stood.
        place = self._place_in_source(run)
        return next((candidate for candidate in candidates if candidate[0] == place), ())

    def _place_in_source(self, run: Run) -> int:
        """Return the position in the source that follows the last settled pair before a run of the translation."""
        pairs = [passage for passage in self._settled if passage.source_sentences and passage.sentences]
        earlier = [passage for passage in pairs if passage.sentences < run]
        if not earlier:
            return 0
        return max(earlier, key=lambda passage: passage.sentences).source_sentences[-1] + 1

    def _settle_the_rest(self, has_new_translations: bool) -> None:
        """Settle what the memory does not have: new sentences, and those whose partner went to another passage."""
        for passage in self._current:
            source_run = [position for position in passage.source_sentences if position in self._free_source]
            run = [position for position in passage.sentences if position in self._free]
            is_whole = (len(source_run), len(run)) == (len(passage.source_sentences), len(passage.sentences))
            if is_whole and run:
                self._settle(passage)
                continue
            for position in source_run:
                sentence = self._page.source_sentences[position]
                if self._is_new(sentence) and not has_new_translations:
                    kind = NO_TRANSLATION
                elif is_whole:
                    kind = passage.kind
                else:
                    kind = NO_TRANSLATION if is_prose(sentence) and not run else UNCHECKED
                self._settle(self._page.passage(kind, [position], []))
            for position in run:
                self._settle(self._page.passage(UNCHECKED, [], [position]))

    def _is_new(self, source_sentence: str) -> bool:
        if self._old_sentences is None or not any(map(str.isalnum, source_sentence)):
            return False
        return fingerprint(source_sentence) not in self._old_sentences


def _first_free(runs: dict[str, list[Run]], wanted: str, free: set[int]) -> Run:
    """Return the first run with this fingerprint whose sentences are all free, or an empty one."""
    return next((run for run in runs.get(wanted, ()) if free.issuperset(run)), ())
