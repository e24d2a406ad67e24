"""`align`: pairing two collections one to one, with a model or by self-training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wikimatch.alignment.classifier import recalibrated
from wikimatch.alignment.paths import likelihood_ratios, same_paths, with_paths
from wikimatch.alignment.self_training import Found, PairFinder
from wikimatch.corpus.decisions import Decisions
from wikimatch.corpus.documents import Document
from wikimatch.corpus.language_tags import language_code
from wikimatch.corpus.sites import ANOTHER_LANGUAGE
from wikimatch.features.text import all_text
from wikimatch.matching.check import NullScores
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.inputs import Direction
from wikimatch.matching.methods import Auto, make_method
from wikimatch.matching.model import PairModel, fingerprinted, fit_model
from wikimatch.matching.results import Alignment, Pair, PairMap, Unpaired
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import DocumentSet
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.matching.word_comparison import Link, PairComparer
from wikimatch.preparation.copies import representatives
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.progress import Notify, Progress
from wikimatch.stats.pairing import Pairs, at_precision

_MOST_WORDS_OF_PLACEHOLDER = 4
_PRECISION_OF_A_MODEL = 0.95  # of the pairs that a saved model is fitted on
_CANDIDATES, _LEAST_SUGGESTED, _MOST_SUGGESTED = 5, 0.02, 2000
_ROLES = "left", "right"
NO_PARTNER, COPY, UNREADABLE = "no partner found", "copy", "unreadable"
_STANDS_OUT, _SURE, _SHARE_SURE_IF_STRONG = 0.75, 0.9, 0.85


@dataclass(frozen=True)
class Grouped:
    """One side with each group of copies reduced to a representative, and with no placeholders.

    `group_of` has the position among the `kept` for each document that was `read`, or −1. `positions` goes back.
    """

    read: DocumentSet
    kept: DocumentSet
    group_of: Integers
    positions: Integers

    @classmethod
    def of(cls, read: DocumentSet, chosen: Integers) -> Self:
        """A person has paired the `chosen` documents, so each is kept. Unless an exact copy, it leaves its group."""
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
        is_exact = text is None or text.bags.fingerprints[chosen] == text.bags.fingerprints[representative[chosen]]
        replacement[representative[chosen]], replacement[-1] = np.where(is_exact, chosen, representative[chosen]), -1
        representative = replacement[representative]
        representative[chosen] = chosen
        is_usable = representative >= 0
        kept = np.unique(representative[is_usable])
        if text is not None:  # an order that depends on the words alone
            kept = kept[np.argsort(text.bags.fingerprints[kept], kind="stable")]
        places = np.full(len(read) + 1, -1)
        places[kept] = np.arange(len(kept))
        return cls(replace(read, usable=is_usable), read.take(kept), places[representative], kept)

    def unpaired(self, paired: Integers, side: str, candidates: Mapping[Any, list[Any]]) -> list[Unpaired]:
        """Why each document is in no pair, in the order in which they were read."""
        read, found = self.read, []
        for at in np.setdiff1d(np.arange(len(read)), paired).tolist():
            identifier, document, group = read.ids[at], read.documents[at], self.group_of[at]
            other, detail = None, ""
            if group >= 0 and self.positions[group] == at:
                reason, other = NO_PARTNER, next(iter(candidates.get(identifier, ())), None)
            elif group >= 0:
                reason, other = COPY, self.kept.ids[group]
            elif identifier in read.reasons:
                reason, detail = read.reasons[identifier]
            elif (
                n_words := read.condition.bags.lengths[at] if all_text([read.condition]) else 0
            ) > _MOST_WORDS_OF_PLACEHOLDER:
                reason = ANOTHER_LANGUAGE
            else:
                reason, detail = (
                    UNREADABLE,
                    getattr(document, "reason", "It has too few words." if n_words else "It is empty."),
                )
            found.append(Unpaired(side, identifier, reason, other, detail, document.title or "", document.url or ""))
        return found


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
        *,
        uses_paths: bool = False,
    ) -> None:
        self._uses_paths = uses_paths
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
        self._barred = Pairs(rejected[:, 0], rejected[:, 1], np.ones(len(rejected)))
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
    def _proposed(self) -> Pairs:
        """With their probabilities, as positions among the documents that were read. The accepted may be among them."""
        if self.found is None:
            return self._accepted.where(np.empty(0, int))
        by_text = self._oriented(self.finder.with_probabilities(self.found, self.null_scores))
        by_text = by_text._replace(values=recalibrated(by_text.values, self._decisions.judged))
        return self._with_paths(by_text) if self._uses_paths and self.found.table else self._as_read(by_text)

    def _as_read(self, pairs: Pairs) -> Pairs:
        return Pairs(self._groups[0].positions[pairs.left], self._groups[1].positions[pairs.right], pairs.values)

    def _with_paths(self, by_text: Pairs) -> Pairs:
        """Each of a group of copies can have a partner of its own by its path."""
        (one, other), accepted = self._groups, self._as_read(self._accepted)
        found = same_paths([one.read.documents, other.read.documents], [*self._langs, *self._languages])
        is_taken = np.isin(found.left, accepted.left) | np.isin(found.right, accepted.right)
        found = found.where(~is_taken | np.isin(found.keys, accepted.keys))
        grouped = Pairs(one.group_of[found.left], other.group_of[found.right], found.values)
        kept = (np.minimum(grouped.left, grouped.right) >= 0) & ~np.isin(found.keys, self._barred.keys)
        if not kept.any():
            return self._as_read(by_text)
        found, grouped = found.where(kept), grouped.where(kept)
        assert self._scorer
        ratios = likelihood_ratios(self._scorer, one.kept.condition, other.kept.condition, grouped)
        places = {key: at for at, key in enumerate(by_text.keys.tolist())}
        agreeing = [places.get(key, -1) for key in grouped.keys.tolist()]
        is_touched = np.isin(by_text.left, grouped.left) | np.isin(by_text.right, grouped.right)
        size = max(len(one.kept), len(other.kept))
        return with_paths(self._as_read(by_text), found._replace(values=ratios), agreeing, is_touched, size)

    @property
    def _scorer(self) -> Scorer | None:
        """From left to right."""
        scorer = self.found.scorer if self.found else None
        return scorer.reversed() if scorer and self._is_swapped else scorer

    @property
    def _langs(self) -> tuple[str, str]:
        return (
            self._direction.langs
            if self._direction
            else (self._groups[0].read.condition.name, self._groups[1].read.condition.name)
        )

    @property
    def _languages(self) -> tuple[str | None, ...]:
        """As the label states it, with any region, or else as it was identified."""
        return tuple(
            language_code(label) or group.read.language for label, group in zip(self._langs, self._groups, strict=True)
        )

    def _reported(self, precision: float) -> tuple[Pairs, Pairs]:
        """The accepted pairs and then the new ones that reach the precision, and the other new ones, likeliest first.

        An accepted pair counts towards the precision with its own probability, and only if that helps. So accepting the
        surest pairs neither hides the rest nor lets worse ones in.
        """
        accepted, proposed = self._as_read(self._accepted), self._proposed
        is_new = ~np.isin(proposed.left, accepted.left) & ~np.isin(proposed.right, accepted.right)
        chosen = at_precision(proposed.where(is_new | (proposed.values >= precision)), precision)
        reported = accepted.joined(chosen.where(np.isin(chosen.keys, proposed.keys[is_new])))
        rest = proposed.where(is_new & ~np.isin(proposed.keys, chosen.keys))
        return reported, rest.where(np.argsort(-rest.values, kind="stable"))

    def results(self, precision: float, *, guessed: bool, others: Sequence[Document] = ()) -> Alignment:
        """`others` are the documents of the input that belong to neither side."""
        (left, right), direction, found = (each.read for each in self._groups), self._direction, self.found
        reported, rest = self._reported(precision)
        chances = np.r_[reported.values[len(self._accepted.left) :], rest.values]
        # The many unlikely pairs would add mostly noise, and so would a few even chances where none is better.
        partners = chances[chances >= 0.5].sum() * (chances.max(initial=0) >= _STANDS_OUT)
        n_partners = max(round(partners) + len(self._accepted.left), len(reported.left))
        is_weak = chances[chances >= _SURE].sum() + len(self._accepted.left) <= _SHARE_SURE_IF_STRONG * (
            partners + len(self._accepted.left)
        )
        dictionary = self._scorer.kept_settings.get("dictionary") if self._scorer else None
        candidates = self._candidates()
        accounts = [group.unpaired(reported.side(k), _ROLES[k], candidates[k]) for k, group in enumerate(self._groups)]
        elsewhere = [
            Unpaired("", each.id, ANOTHER_LANGUAGE, None, each.lang, each.title or "", each.url or "")
            for each in others
        ]
        return Alignment(
            results=self._pairs(reported, len(self._accepted.left)),
            langs=self._langs,
            guessed_langs=guessed,
            unreadable=(left.unusable_ids, right.unusable_ids),
            has_text=direction is None or direction.model.has_text,
            unmatched=(_with_no_partner(accounts[0]), _with_no_partner(accounts[1])),
            copies=(_copies(accounts[0]), _copies(accounts[1])),
            estimated_partners=n_partners,
            partners_at_least=bool(is_weak and n_partners < min(len(each.kept) for each in self._groups)),
            self_taught_on=None if direction else found.learned_from if found else 0,
            decisions=self._decisions,
            dictionary=dictionary and dictionary.name,
            languages=self._languages,
            unpaired=[*accounts[0], *accounts[1], *elsewhere],
            suggestions=self._pairs(rest.where(np.flatnonzero(rest.values >= _LEAST_SUGGESTED)[:_MOST_SUGGESTED])),
            documents=tuple(dict(zip(side.ids, side.documents, strict=True)) for side in (left, right)),
            candidates=candidates,
            translations=found.table.from_side[self._is_swapped][0] if found and found.table else None,
            map=PairMap(self._scorer, left.condition.take(reported.left), right.condition.take(reported.right)),
        )

    def _pairs(self, pairs: Pairs, n_accepted: int = 0) -> list[Pair]:
        left, right = (each.read for each in self._groups)
        links: list[list[Link]] = [[] for _ in pairs.left]
        if self.found and self.found.table:
            comparer = PairComparer(self.found.table, left.condition.bags, right.condition.bags, self._is_swapped)
            links = comparer.links(pairs.left, pairs.right)
        return [
            Pair(
                left=left.ids[i],
                right=right.ids[j],
                probability=float(p),
                accepted=at < n_accepted,
                documents=(left.documents[i], right.documents[j]),
                links=own,
            )
            for at, (i, j, p, own) in enumerate(zip(*pairs, links, strict=True))
        ]

    def _candidates(self) -> tuple[dict[Any, list[Any]], ...]:
        """For each side, the ids of each document's best candidates."""
        if self.found is None:
            return {}, {}
        pairs, ids = self._oriented(self.found.proposals.candidates), [group.kept.ids for group in self._groups]
        found = []
        for side in (0, 1):
            best = np.append(pairs.side(1 - side), -1)[pairs.best_of(side, _CANDIDATES, len(ids[side]))].tolist()
            found.append(
                {own: [ids[1 - side][at] for at in row if at >= 0] for own, row in zip(ids[side], best, strict=True)}
            )
        return tuple(found)

    def model(self, settings: Settings) -> PairModel | None:
        """All that was learned, the rejections included. None if there are too few sure pairs to learn from."""
        rejected = [side.read.condition.take(own) for side, own in zip(self._groups, self._rejected.T, strict=True)]
        accepted = [side.kept.condition.take(own) for side, own in zip(self._groups, self._accepted, strict=False)]
        if self._direction:
            return self._direction.model.rejecting(fingerprinted(*map(self._direction.ordered, (rejected, accepted))))
        sure, _ = self._reported(_PRECISION_OF_A_MODEL)
        if len(sure.left) < MIN_TRAINING_PAIRS:
            return None
        training = [group.read.condition.take(own) for group, own in zip(self._groups, sure, strict=False)]
        model = fit_model(training, Auto(settings), self._progress).rejecting(fingerprinted(rejected, accepted))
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


def _with_no_partner(accounts: Sequence[Unpaired]) -> list[Any]:
    return [each.id for each in accounts if each.reason == NO_PARTNER]


def _copies(accounts: Sequence[Unpaired]) -> dict[Any, list[Any]]:
    copies: dict[Any, list[Any]] = {}
    for each in accounts:
        if each.reason == COPY:
            copies.setdefault(each.other, []).append(each.id)
    return copies
