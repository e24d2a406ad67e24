"""Random sequences of steps, reloads and rounds on the review page, checked against a plain model of its rules."""

from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from random import Random

import pytest

from tests.report.test_review_page import numbered_pairs, pair_of, written
from wikimatch import Document
from wikimatch.corpus.decisions import Decisions, as_decisions

LEFT, RIGHT = ({f"{lang}{n}": Document(f"{lang}{n}", lang, f"text {n}") for n in range(3)} for lang in ("en", "fr"))
LIKELIEST = list(zip(LEFT, RIGHT, strict=True))
CANDIDATES = {name: list(RIGHT) for name in LEFT}, {name: list(LEFT) for name in RIGHT}
STEP_WEIGHTS = {"by_hand": 6, "candidate": 5, "bulk": 2, "undo": 3, "reload": 1, "other_page": 1, "next_round": 1}
BUTTONS = {"accepted": "#accept", "rejected": "#reject", "undecided": "#clear"}


def is_free(pair, others):
    return all(set(pair).isdisjoint(other) for other in others)


@dataclass
class Choices:
    """What a person chose. Of two accepted pairs that share a document, the one earlier in the list stands."""

    accepted: list = field(default_factory=list)
    rejected: list = field(default_factory=list)

    def choice_on(self, pair):
        if pair in self.accepted:
            return "accepted"
        return "rejected" if pair in self.rejected else "undecided"

    def choose(self, pair, choice):
        self.accepted = [each for each in self.accepted if each != pair]
        self.rejected = [each for each in self.rejected if each != pair]
        if choice != "undecided":
            getattr(self, choice).insert(0, pair)

    def standing(self):
        standing = []
        for pair in self.accepted:
            if is_free(pair, standing):
                standing.append(pair)
        return standing

    def decision_on(self, pair):
        if pair in self.standing() or pair in self.rejected or is_free(pair, self.standing()):
            return self.choice_on(pair)
        return "displaced"


class Review:
    """Takes each step both on the page and in the model."""

    def __init__(self, page, random):
        self.page, self.random = page, random
        self.open_round(Decisions())

    def open_round(self, decisions):
        self.file = decisions
        self.choices = Choices(list(decisions.accepted), list(decisions.rejected))
        self.history = []
        proposed = [pair for pair in LIKELIEST if pair not in decisions.rejected and is_free(pair, decisions.accepted)]
        self.always_listed = {*proposed, *decisions.accepted, *decisions.rejected}
        written(
            [pair_of(LEFT[left], RIGHT[right]) for left, right in [*proposed, *decisions.accepted]],
            others=(LEFT.values(), RIGHT.values()),
            accepted=decisions.accepted,
            rejected=decisions.rejected,
            saved_at=decisions.saved_at,
            rounds=decisions.rounds,
            candidates=CANDIDATES,
        )
        self.page.open("pairs.html")

    def listed(self):
        """The decision that the page shows for each pair, in the order of its list."""
        script = """return [...document.querySelectorAll('.row')].map((row) =>
            [row.children[1].textContent, row.children[2].textContent, row.dataset.decision])"""
        return {(left, right): decision for left, right, decision in self.page.run(script)}

    def click(self, selector):
        self.page.run("document.querySelector(arguments[0]).click()", selector)

    def go_to_any_pair(self):
        position, pair = self.random.choice(list(enumerate(self.listed())))
        self.click(f"#item-{position}")
        return pair

    def decide(self, pair, choice):
        self.click(BUTTONS[choice])
        if choice == "accepted" or choice != self.choices.choice_on(pair):
            self.history.append(deepcopy(self.choices))
            self.choices.choose(pair, choice)

    def by_hand(self):
        self.decide(self.go_to_any_pair(), self.random.choice(list(BUTTONS)))

    def candidate(self):
        self.go_to_any_pair()
        if buttons := self.page.each(".choices button", "id"):
            self.click(f"#{self.random.choice(buttons)}")
            self.check()
            self.decide(tuple(self.page.titles), "accepted")

    def bulk(self):
        before = deepcopy(self.choices)
        for pair in self.listed():
            if self.choices.decision_on(pair) == "undecided":
                self.choices.accepted.append(pair)
        if self.choices != before:
            self.history.append(before)
        self.click("#accept-rest")
        assert all(self.listed()[pair] == "accepted" for pair in before.standing())

    def undo(self):
        self.click("#undo")
        if self.history:
            self.choices = self.history.pop()

    def reload(self):
        self.page.driver.refresh()

    def other_page(self):
        self.page.open(written(numbered_pairs(2), "other.html"))
        self.click(self.random.choice(["#accept", "#reject", "#undo"]))
        self.page.open("pairs.html")

    def next_round(self):
        if not self.page.find("#download").is_enabled():
            assert self.choices == Choices()
            return
        self.page.download("decisions.csv")
        saved = as_decisions("decisions.csv", LEFT, RIGHT)
        assert saved == Decisions(sorted(self.choices.standing()), sorted(self.choices.rejected))
        earlier = Choices(self.file.accepted, self.file.rejected)
        for pair in [*saved.accepted, *saved.rejected]:
            is_unchanged = earlier.choice_on(pair) == self.choices.choice_on(pair)
            assert saved.rounds[pair] == (self.file.rounds[pair] if is_unchanged else self.file.last_round + 1)
        self.open_round(saved)

    def check(self):
        assert self.listed() == {
            pair: self.choices.decision_on(pair)
            for pair in product(LEFT, RIGHT)
            if pair in self.always_listed or self.choices.choice_on(pair) != "undecided"
        }


@pytest.mark.parametrize("seed", range(3))
def test_the_page_follows_the_model(page, seed):
    random = Random(seed)
    review = Review(page, random)
    for step in random.choices(list(STEP_WEIGHTS), list(STEP_WEIGHTS.values()), k=70):
        print(step)  # A failure shows the steps that led to it.
        getattr(review, step)()
        review.check()
    review.next_round()
    review.check()
