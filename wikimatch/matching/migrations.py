"""Opening model files of formats 1 and 2, by fitting them again from the training pairs that they hold.

Those files list objects, each with a type and fields that refer to earlier objects. They are read here as plain dicts.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zipfile import ZipFile

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.text import TextCondition
from wikimatch.io.archives import checked_csr, read_array
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.evidence.encoder import PART_NAMES, EncoderEvidence
from wikimatch.matching.methods import make_method
from wikimatch.matching.model import PairModel, model_of
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.reranker import RerankerPrior
from wikimatch.matching.training import train, training_order
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.progress import Progress
from wikimatch.words.bags import NO_POSITION, Bags, Vocabulary
from wikimatch.words.layout import layouts

_OPENING_WORDS = 60


def migrated(archive: ZipFile, prior: RerankerPrior, progress: Progress) -> tuple[str, Settings, list[PairModel]]:
    description = json.loads(archive.read("model.json"))
    objects: list[Any] = []

    def resolved(value: Any) -> Any:
        match value:
            case list():
                return list(map(resolved, value))
            case {"object": number}:
                return objects[number]
            case {"dict": fields} | {"fields": fields}:
                return {name: resolved(each) for name, each in fields.items()}
            case {"type": "array"}:
                return read_array(archive, value["file"])
            case {"type": "sparse"}:
                return checked_csr(*resolved(value["parts"]))
        return value

    objects.extend(resolved(entry) for entry in description["objects"])
    contents = resolved(description["contents"])
    method, settings = contents["method"], Settings(**contents["settings"])
    return method, settings, [_refitted(old, method, settings, prior, progress) for old in contents["models"]]


def _refitted(
    old: dict[str, Any], method: str, settings: Settings, prior: RerankerPrior, progress: Progress
) -> PairModel:
    conditions = [_condition(side["training"]) for side in old["sides"]]
    if settings.encoder is None:
        order = training_order(conditions, settings.seed)
        trained = train([each.take(order) for each in conditions], make_method(method, settings).evidence, progress)
        model = model_of(conditions, order, trained[0, 1], prior)
    else:
        model = _with_encoder(conditions, old["scorer"]["evidence"], settings, prior, progress)
    if old.get("rejections"):
        model = replace(model, rejections=Rejections.of_word_hashes(old["rejections"]["fingerprints"]))
    return replace(model, relatedness=Relatedness(**old["relatedness"]) if old.get("relatedness") else None)


def _condition(old: dict[str, Any]) -> Condition:
    if "bags" in old:
        bags = _bags(old["bags"])
        return TextCondition(old["name"], bags, None, layouts([""] * len(bags)), None, old["stem"], old["divergence"])
    return MatrixCondition(**old) if "matrix" in old else GraphCondition(**old)


def _bags(old: dict[str, Any]) -> Bags:
    """Return the bags of an old file. It holds no positions, so they are worked out from each word's opening weight.

    That weight is the sum of 1 / (1 + position / 3) over the word's occurrences in the opening.
    """
    counts = old["counts"].tocoo()
    opening = np.asarray(old["opening"][counts.row, counts.col]).ravel()
    subject = np.asarray(old["subject"][counts.row, counts.col]).ravel()
    positions = np.full(len(opening), NO_POSITION, np.uint16)
    # That is exact for a word that occurs once. A repeated word seems earlier, unless the first six words lack it.
    earliest = np.where(subject[opening > 0] > 0, 0, 6)
    positions[opening > 0] = np.clip(np.rint(3 / opening[opening > 0] - 3), earliest, _OPENING_WORDS - 1)
    order = np.lexsort((positions, counts.row))
    entries = counts.col[order].astype(np.int32), counts.data[order].astype(np.float32), positions[order]
    return Bags(Vocabulary(old["vocabulary"]["words"]), old["counts"].indptr.astype(np.int64), *entries)


@dataclass(frozen=True, eq=False, kw_only=True)
class _KnownVectors(EncoderEvidence):
    """Stands in for the encoder on the folds, whose texts are gone. `known` has each side's vectors by fingerprint."""

    known: Sequence[dict[int, Floats]]

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        return np.array([self.known[side][each] for each in objects.bags.fingerprints])

    def cohort(self, side: int) -> Floats:
        known = self.known[side]
        return np.array([known[each] for each in self.training[side].bags.fingerprints if each in known])


def _with_encoder(
    conditions: Sequence[Any], old: list[Any], settings: Settings, prior: RerankerPrior, progress: Progress
) -> PairModel:
    """The file has the encoder's vectors for the first pairs in its training order, so the folds come from those."""
    positions = {each: at for at, each in enumerate(conditions[0].bags.fingerprints)}
    # The first piece of evidence holds the first side's training documents, in the order in which they were used.
    in_training_order = _bags(old[0]["coders"][0]["profiler"]["training"])
    order = np.array([positions[each] for each in in_training_order.fingerprints])
    sides, method = [each.take(order) for each in conditions], make_method("auto", replace(settings, encoder=None))
    encoded = [each for each in old if "encoder" in each]

    def evidence(training: Sequence[Condition]) -> list[Evidence]:
        found = list(method.evidence(training))
        for each in encoded:
            fields = {
                "name": PART_NAMES[each["part"]],
                "training": training,
                **{k: each[k] for k in ("encoder", "part", "cohorts")},
            }
            known = [
                dict(zip(side.bags.fingerprints, own, strict=False))
                for side, own in zip(sides, each["cohorts"], strict=True)
            ]
            # The final model is trained on the whole sides, and gets the real encoder. A fold gets the stand-in.
            found.append(EncoderEvidence(**fields) if training is sides else _KnownVectors(**fields, known=known))
        return found

    return model_of(
        conditions, order, train(sides, evidence, progress, held_out_among=len(encoded[0]["cohorts"][0]))[0, 1], prior
    )
