"""Going through the chosen titles until they run out or enough are kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import Protocol

from wikimatch.runtime.batches import batches
from wikimatch.runtime.parallel import in_parallel
from wikimatch.runtime.progress import Progress
from wikimatch.wikipedia.api.live_wiki import TITLES_PER_REQUEST
from wikimatch.wikipedia.articles import ArticleReader
from wikimatch.wikipedia.pairing import Dropped, Match
from wikimatch.wikipedia.spool import Spool
from wikimatch.wikipedia.wiki import Wiki

_MATCHES_AT_ONCE_FROM_DUMPS = 200


class Sieve(Protocol):
    def outcomes(self, titles: Sequence[str]) -> Iterator[Match | Dropped]:
        """For each title not met before, a page for each wiki or the reason that there is none."""


@dataclass
class Tally:
    kept: int = 0
    dropped: Counter[Dropped] = field(default_factory=Counter)
    cut_short: bool = False

    @property
    def reasons(self) -> dict[str, int]:
        return {str(reason): count for reason, count in self.dropped.most_common()}

    @property
    def reasons_in_words(self) -> str:
        return "; ".join(f"{reason}: {count:,}" for reason, count in self.reasons.items())


@dataclass
class Harvest:
    """Titles come in levels, such as the steps from a seed page. A level is found only when it is needed."""

    wikis: Sequence[Wiki]
    sieve: Sieve
    reader: ArticleReader
    spool: Spool
    from_dumps: bool
    limit: int | None
    progress: Progress
    activity: str = "Pairs"
    tally: Tally = field(default_factory=Tally)

    def run(self, levels: Iterable[Iterable[str]]) -> Tally:
        for level in levels:
            for outcomes in self._in_full_batches(level):
                if self._is_full or not self._take(outcomes):
                    self.tally.cut_short = True
                    return self.tally
        return self.tally

    @property
    def _batch_size(self) -> int:
        return _MATCHES_AT_ONCE_FROM_DUMPS if self.from_dumps else TITLES_PER_REQUEST

    @property
    def _is_full(self) -> bool:
        return self.tally.kept == self.limit

    def _in_full_batches(self, titles: Iterable[str]) -> Iterator[list[Match | Dropped]]:
        """Outcomes in groups with a whole batch of matches, so that requests for their text go full."""
        group: list[Match | Dropped] = []
        n_matches, n_titles, kept_before = 0, 0, self.tally.kept
        for batch in batches(titles, self._batch_size):
            self._show_progress(kept_before, n_titles / len(titles) if isinstance(titles, Sized) else 0)
            for outcome in self.sieve.outcomes(batch):
                outcome = Dropped.TOO_SHORT if self._is_too_short(outcome) else outcome
                group.append(outcome)
                n_matches += not isinstance(outcome, Dropped)
                if n_matches == self._batch_size or self._is_full:
                    yield group
                    group, n_matches = [], 0
            n_titles += len(batch)
        if group:
            yield group

    def _is_too_short(self, outcome: Match | Dropped) -> bool:
        """By the pages' lengths, before their text is asked for."""
        lengths = [] if isinstance(outcome, Dropped) else [page.length for page in outcome]
        return any(length is not None and length < self.reader.fewest_bytes for length in lengths)

    def _show_progress(self, kept_before: int, share_seen: float) -> None:
        kept = self.tally.kept
        expected = round(kept_before + (kept - kept_before) / share_seen) if kept > kept_before and share_seen else None
        self.progress(self.activity, kept, min(filter(None, (expected, self.limit)), default=None))

    def _take(self, outcomes: list[Match | Dropped]) -> bool:
        """Count or keep each outcome. False if the limit came first."""
        matches = [outcome for outcome in outcomes if not isinstance(outcome, Dropped)]
        by_side = [wiki.revisions([match[side].title for match in matches]) for side, wiki in enumerate(self.wikis)]
        revisions = [[found.get(page.title) for page, found in zip(match, by_side, strict=True)] for match in matches]
        # The API is paced, so cleaning its pages needs no more than this process.
        read = iter(list(in_parallel(self.reader, revisions, jobs=None if self.from_dumps else 1)))
        for outcome in outcomes:
            if self._is_full:
                return False
            if isinstance(outcome, Dropped):
                self.tally.dropped[outcome] += 1
            elif isinstance(articles := next(read), Dropped):
                self.tally.dropped[articles] += 1
            else:
                self.spool.add(outcome, articles)
                self.tally.kept += 1
        return True
