"""What `align` knows before it sees a collection. scripts/fit_classifier.py learns all of it, into prior.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from wikimatch.alignment.classifier import Classifier
from wikimatch.matching.reranker import RerankerPrior

PRIOR_FILE = Path(__file__).with_name("prior.json")


@dataclass(frozen=True)
class Prior:
    """The usual weight of each piece of evidence, the reranker's, and the classifier that gives probabilities."""

    evidence: Mapping[str, float]
    reranker: RerankerPrior
    classifier: Classifier

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.restore(json.loads(path.read_text(encoding="utf-8")))

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["evidence"], RerankerPrior.restore(stored["reranker"]), Classifier(stored["classifier"]))


@cache
def built_in_prior() -> Prior:
    return Prior.load(PRIOR_FILE)
