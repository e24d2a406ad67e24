"""`align`: pairing two collections one to one, with a model or by self-training."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wikimatch.corpus.decisions import Decisions
from wikimatch.features.text import all_text
from wikimatch.matching.dictionaries import language_of_side
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.hypothesis import NullScores
from wikimatch.matching.inputs import Direction
from wikimatch.matching.methods import Auto, make_method
from wikimatch.matching.model import PairModel, fingerprinted, fit_model
from wikimatch.matching.pair_features import Link, PairComparer
from wikimatch.matching.results import Alignment, Pair, PairMap
from wikimatch.matching.self_training import Found, PairFinder
from wikimatch.matching.sides import DocumentSet
from wikimatch.matching.training import FEWEST_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.progress import Notify, Progress
from wikimatch.stats.pairing import Pairs, at_precision
from wikimatch.words.duplicates import representatives

_MOST_WORDS_OF_PLACEHOLDER = 4
_PRECISION_OF_A_MODEL = 0.95  # of the pairs that a saved model is fitted on
_SURE, _SHARE_SURE_IF_STRONG = 0.9, 0.85


@dataclass(frozen=True)
class Grouped:
    """One side with each group of copies reduced to a representative, and with no placeholders.

    `group_of` has the position among the `kept` for each document that was `read`, or −1.
    """

    read: DocumentSet
    kept: DocumentSet
    group_of: Integers
    copies: dict[Any, list[Any]]

    @classmethod
    def of(cls, read: DocumentSet, chosen: Integers) -> Self:
        """A person has paired the `chosen` documents, so each represents its group, whatever it is like."""
        usable, representative = np.flatnonzero(read.usable), np.full(len(read), -1)
        representative[usable] = usable
        text = read.condition if all_text([read.condition]) else None
        if text is not None and len(usable):
            # Among real texts, "404" or "Page not found" is a placeholder, and would match its like perfectly.
            if np.median(lengths := text.bags.lengths[usable]) >= 5 * _MOST_WORDS_OF_PLACEHOLDER:
                representative[usable], usable = -1, usable[lengths > _MOST_WORDS_OF_PLACEHOLDER]
            part = text if len(usable) == len(text) else text.take(usable)
            representative[usable] = usable[representatives(part.bags, part.texts)]
        # −1 marks a document that takes no part. As an index it reaches the extra last entry, which is −1 too.
        replacement = np.append(np.arange(len(read)), -1)
        replacement[representative[chosen]], replacement[-1] = chosen, -1
        representative = replacement[representative]
        representative[chosen] = chosen
        is_usable = representative >= 0
        copies: dict[Any, list[Any]] = {}
        for position in np.flatnonzero(is_usable & (representative != np.arange(len(read)))).tolist():
            copies.setdefault(read.ids[representative[position]], []).append(read.ids[position])
        kept = np.unique(representative[is_usable])
        if text is not None:  # an order that depends on the words alone
            kept = kept[np.argsort(text.bags.fingerprints[kept], kind="stable")]
        places = np.full(len(read) + 1, -1)
        places[kept] = np.arange(len(kept))
        return cls(replace(read, usable=is_usable), read.take(kept), places[representative], copies)


class Aligner:
    """The whole of `align`. `direction` is None where there is no model.

    Inside, the sides are in an order of their own: the model's, or else one that depends on their words alone.
    """

    def __init__(
        self,
        read: tuple[DocumentSet, DocumentSet],
        direction: Direction | None,
        decisions: Decisions,
        progress: Progress,
    ) -> None:
        self._decisions, self._progress, self._direction = decisions, progress, direction
        accepted, self._rejected = (
            np.c_[read[0].positions([a for a, _ in each]), read[1].positions([b for _, b in each])]
            for each in (decisions.accepted, decisions.rejected)
        )
        rejected = self._rejected
        if direction:
            rejected = np.vstack(
                [rejected, direction.model.rejected(read[0].condition, read[1].condition, direction.first_side)]
            )
        progress("Grouping copies", 0, None)
        self._groups = one, other = Grouped.of(read[0], accepted[:, 0]), Grouped.of(read[1], accepted[:, 1])
        self._is_swapped = bool(direction.first_side if direction else _key(one.kept) > _key(other.kept))
        decided = (
            Pairs(one.group_of[each[:, 0]], other.group_of[each[:, 1]], np.ones(len(each)))
            for each in (accepted, rejected)
        )
        self._accepted, barred = (each.where(np.minimum(each.left, each.right) >= 0) for each in decided)
        inside = [each.where(np.argsort(each.keys)) for each in map(self._oriented, (self._accepted, barred))]
        self.inside = (other.kept, one.kept) if self._is_swapped else (one.kept, other.kept)
        self.finder = PairFinder([side.condition for side in self.inside], inside[0], inside[1], progress)
        self.found: Found | None = None

    @property
    def null_scores(self) -> NullScores | None:
        return self._direction.model.null_scores if self._direction else None

    def _oriented(self, pairs: Pairs) -> Pairs:
        """From left and right to the order inside, and back."""
        return pairs.swapped() if self._is_swapped else pairs

    def find(self, method: str, settings: Settings, notify: Notify) -> None:
        """A dictionary in the `settings` goes from left to right."""
        if self._direction and self._decisions.accepted:
            self._direction = self._retrained(self._direction, method, settings, notify)
        if all(map(len, self.finder.sides)) and self._direction:
            self.found = self.finder.found(self._direction.model.scorer, self._direction.model.table)
        elif all(map(len, self.finder.sides)):
            dictionary = (
                settings.dictionary.reversed() if settings.dictionary and self._is_swapped else settings.dictionary
            )
            self.found = self.finder.self_trained(replace(settings, dictionary=dictionary))

    @cached_property
    def _new(self) -> Pairs:
        """The proposed pairs with their probabilities, other than the accepted."""
        if self.found is None:
            return self._accepted.where(np.empty(0, int))
        return self.finder.with_probabilities(self.found, self.null_scores)

    def results(self, precision: float, *, guessed: bool) -> Alignment:
        (left, right), direction, found = (each.kept for each in self._groups), self._direction, self.found
        # The precision is that of the new pairs: those that a person accepted would hide their mistakes.
        reported = self._accepted.joined(self._oriented(at_precision(self._new, precision)))
        links: list[list[Link]] = [[] for _ in reported.left]
        if found and found.table:
            comparer = PairComparer(found.table, left.condition.bags, right.condition.bags, self._is_swapped)
            links = comparer.links(reported.left, reported.right)
        chances = self._new.values
        partners = chances[chances >= 0.5].sum()  # the many unlikely pairs would add mostly noise
        n_partners, most = (
            max(round(partners) + len(self._accepted.left), len(reported.left)),
            min(len(left), len(right)),
        )
        is_weak = chances[chances >= _SURE].sum() <= _SHARE_SURE_IF_STRONG * partners
        scorer = (found.scorer.reversed() if self._is_swapped else found.scorer) if found else None
        dictionary = scorer.kept_settings.get("dictionary") if scorer else None
        unmatched = (_unmatched(group, reported.side(k)) for k, group in enumerate(self._groups))
        return Alignment(
            results=[
                Pair(
                    left=left.ids[i],
                    right=right.ids[j],
                    probability=float(p),
                    documents=(left.documents[i], right.documents[j]),
                    links=own,
                )
                for i, j, p, own in zip(*reported, links, strict=True)
            ],
            langs=direction.langs if direction else (left.condition.name, right.condition.name),
            guessed_langs=guessed,
            unreadable=(self._groups[0].read.unusable_ids, self._groups[1].read.unusable_ids),
            has_text=direction is None or direction.model.has_text,
            unmatched=(next(unmatched), next(unmatched)),
            copies=(self._groups[0].copies, self._groups[1].copies),
            estimated_partners=n_partners,
            partners_at_least=bool(is_weak and n_partners < most),
            self_taught_on=None if direction else found.learned_from if found else 0,
            decisions=self._decisions,
            dictionary=dictionary and dictionary.name,
            languages=tuple(language_of_side(side.condition) for side in (left, right) if found and found.table),
            map=PairMap(scorer, left.condition.take(reported.left), right.condition.take(reported.right)),
        )

    def model(self, settings: Settings) -> PairModel | None:
        """All that was learned, the rejections included. None if there are too few sure pairs to learn from."""
        rejected = [side.read.condition.take(own) for side, own in zip(self._groups, self._rejected.T, strict=True)]
        if self._direction:
            return self._direction.model.rejecting(fingerprinted(self._direction.ordered(rejected)))
        sure = self._accepted.joined(self._oriented(at_precision(self._new, _PRECISION_OF_A_MODEL)))
        if len(sure.left) < FEWEST_PAIRS:
            return None
        training = [group.kept.condition.take(own) for group, own in zip(self._groups, sure, strict=False)]
        model = fit_model(training, Auto(settings), self._progress).rejecting(fingerprinted(rejected))
        return replace(model, is_self_trained=len(sure.left) > len(self._accepted.left))

    def _retrained(self, direction: Direction, method: str, settings: Settings, notify: Notify) -> Direction:
        """A model holds its training documents' words, so the accepted pairs can join them."""
        model = direction.model
        new = [side.take(own) for side, own in zip(self.finder.sides, self.finder.accepted, strict=False)]
        if settings.encoder or not all_text(new):
            notify("The accepted pairs are kept, but only a model of text alone can go on learning. Use fit for that.")
            return direction
        joined = [side.training.joined(own) for side, own in zip(model.sides, new, strict=True)]
        # Sampling landmarks again would drop some of the accepted pairs.
        settings = replace(settings, landmarks=len(joined[0]), **model.scorer.kept_settings)
        retrained = fit_model(joined, make_method(method, settings), self._progress)
        return replace(
            direction, model=replace(retrained.rejecting(model.rejections), is_self_trained=model.is_self_trained)
        )


def _key(documents: DocumentSet) -> list[int]:
    return documents.condition.bags.fingerprints.tolist()


def _unmatched(group: Grouped, paired: Integers) -> list[Any]:
    """In the order in which they were read."""
    copies = {each for own in group.copies.values() for each in own}
    is_left_over = (group.group_of >= 0) & ~np.isin(group.group_of, paired)
    return [group.read.ids[at] for at in np.flatnonzero(is_left_over).tolist() if group.read.ids[at] not in copies]
