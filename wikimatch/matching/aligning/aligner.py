"""The whole of `align`: a person's decisions and the groups of copies going in, and the results coming out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wikimatch.corpus.decisions import Decisions, as_decisions
from wikimatch.features.text import TextCondition
from wikimatch.matching.aligning.groups import Grouped
from wikimatch.matching.aligning.pair_map import PairMap
from wikimatch.matching.aligning.teaching import GROWTH_WORTH_A_LESSON, Aligned, Task, self_taught, with_model
from wikimatch.matching.inputs import Inputs
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import PairModel, fit_pair
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.results import Alignment, Pair
from wikimatch.matching.sides import Objects
from wikimatch.matching.training import FEWEST_PAIRS
from wikimatch.runtime.progress import Notify, Progress
from wikimatch.stats.pairing import CONFIDENT, Pairs, at_precision, partner_count

_MOST_PAIRS_RELEARNED = 9000


@dataclass(frozen=True)
class Aligner:
    """`inputs` is None where there is no model."""

    inputs: Inputs | None
    sides: tuple[Grouped, Grouped]
    decisions: Decisions
    task: Task

    @classmethod
    def of(cls, read: Inputs | tuple[Objects, Objects], pairs: Any, settings: Settings, progress: Progress) -> Self:
        inputs, (left, right) = (read, (read.first, read.second)) if isinstance(read, Inputs) else (None, read)
        decisions = as_decisions(pairs, left.ids, right.ids, reviewed=True)
        accepted, rejected = (
            np.c_[left.positions([a for a, _ in each]), right.positions([b for _, b in each])]
            for each in (decisions.accepted, decisions.rejected)
        )
        if inputs:
            remembered = inputs.model.rejected(left.condition, right.condition, inputs.direction.first_side)
            rejected = np.vstack([rejected, remembered])
        progress("Grouping copies", 0, None)
        one, other = Grouped.of(left, accepted[:, 0]), Grouped.of(right, accepted[:, 1])
        given = Pairs(one.group_of[accepted[:, 0]], other.group_of[accepted[:, 1]], np.ones(len(accepted)))
        barred = np.c_[one.group_of[rejected[:, 0]], other.group_of[rejected[:, 1]]]
        task = Task(one.objects, other.objects, given, barred[barred.min(axis=1) >= 0], settings, progress)
        return cls(inputs, (one, other), decisions, task)

    def found(self, method: str, notify: Notify) -> Aligned:
        if self.inputs is None:
            return self_taught(self.task)
        model = self._retrained(self.inputs, method, notify) if self.decisions.accepted else self.inputs.model
        return with_model(self.task, model, self.inputs.direction.first_side)

    def results(self, found: Aligned, precision: float) -> Alignment:
        left, right = self.task.left, self.task.right
        # The precision is that of the new pairs: those that a person accepted would hide their mistakes.
        is_given = np.isin(found.pairs.left, self.task.accepted.left)
        reported = self.task.accepted.joined(at_precision(found.pairs.where(~is_given), precision))
        partners = partner_count(found.pairs.where(~is_given))
        partners = max(partners, reported.probabilities.sum() - len(self.task.accepted.left))
        partners /= found.model.calibration.share_found if self.inputs and found.model else 1
        unmatched = (
            [side.ids[at] for at in np.setdiff1d(np.arange(len(side.ids)), paired)]
            for side, paired in ((left, reported.left), (right, reported.right))
        )
        return Alignment(
            results=[
                Pair(
                    left=left.ids[i],
                    right=right.ids[j],
                    probability=float(probability),
                    documents=(left.documents[i], right.documents[j]),
                    links=found.direction.links(left, i, right, j),
                )
                for i, j, probability in zip(*reported, strict=True)
            ],
            langs=self.inputs.langs if self.inputs else (left.condition.name, right.condition.name),
            guessed_langs=bool(self.inputs and self.inputs.guessed),
            unreadable=(self.sides[0].read.unusable_ids, self.sides[1].read.unusable_ids),
            has_text=self.inputs is None or self.inputs.model.has_text,
            unmatched=(next(unmatched), next(unmatched)),
            copies=(self.sides[0].copies, self.sides[1].copies),
            estimated_partners=min(round(partners) + len(self.decisions.accepted), len(left.ids), len(right.ids)),
            self_taught_on=None if self.inputs else found.model.pairs if found.model else 0,
            decisions=self.decisions,
            map=PairMap(found.direction, left.take(reported.left), right.take(reported.right)),
        )

    def model(self, found: Aligned) -> PairModel | None:
        """All that was learned, the rejections included. None if there are too few sure pairs to learn from."""
        model, sure = found.model, found.pairs.where(found.pairs.probabilities >= CONFIDENT)
        if model is None or (not self.inputs and len(sure.left) > GROWTH_WORTH_A_LESSON * model.pairs):
            if len(sure.left) < FEWEST_PAIRS:
                return None
            model = self.task.learned_from(sure)
        sides = [
            side.read.take(side.read.positions([pair[at] for pair in self.decisions.rejected])).condition
            for at, side in enumerate(self.sides)
        ]
        first, second = sides[::-1] if found.direction.first_side else sides
        return model.rejecting(Rejections.of(first, second))

    def _retrained(self, inputs: Inputs, method: str, notify: Notify) -> PairModel:
        """A model holds its training documents' words, so the accepted pairs can join them."""
        task, model = self.task, inputs.model
        accepted = task.left.condition.take(task.accepted.left), task.right.condition.take(task.accepted.right)
        new = [each for each in inputs.model_order(accepted) if isinstance(each, TextCondition)]
        if task.settings.encoder or len(new) < 2:
            notify("The accepted pairs are kept, but only a model of text alone can go on learning. Use fit for that.")
            return model
        joined = [side.training.joined(own) for side, own in zip(model.sides, new, strict=True)]
        # Sampling landmarks again would drop some of the accepted pairs.
        settings = replace(task.settings, landmarks=min(len(joined[0]), _MOST_PAIRS_RELEARNED))
        return fit_pair(joined, method, settings, task.progress).rejecting(model.rejections)
