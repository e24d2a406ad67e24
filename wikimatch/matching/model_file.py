"""The model file: a config and named arrays. It names what it stores, and no class."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.text import TextCondition
from wikimatch.io.archives import Format
from wikimatch.matching.dissimilarity.evidence import DISSIMILARITY_EVIDENCE
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.migrations import migrated
from wikimatch.matching.model import Accuracy, PairModel
from wikimatch.matching.null_scores import NullScores
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.reranker import Reranker, RerankerPrior
from wikimatch.matching.scorer import Scorer
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn
from wikimatch.runtime.progress import Progress
from wikimatch.words.translation import WordTable

MODEL_FILE = Format("model", version=4, made_by="fit")
_LAST_REFITTED_VERSION = 2
_CONDITIONS: dict[str, Any] = {"text": TextCondition, "matrix": MatrixCondition, "graph": GraphCondition}


def save_models(method: str, settings: Settings, models: Sequence[PairModel], path: Path) -> None:
    # A dictionary is stored with the evidence that uses it.
    plain_settings = {name: value for name, value in vars(settings).items() if name != "dictionary"}
    MODEL_FILE.save({"method": method, "settings": plain_settings, "models": list(map(_stored, models))}, path)


def load_models(path: Path, prior: RerankerPrior, progress: Progress) -> tuple[str, Settings, list[PairModel]]:
    """Return the method, the settings and the model of each two sides, from a file of any format so far."""
    with MODEL_FILE.opened(path) as (version, archive):
        if version <= _LAST_REFITTED_VERSION:
            warn(
                f"{path} is of the older format {version}, so it is fitted again from the pairs that it holds. "
                "To do that only once, save the result: `wikimatch upgrade OLD -o NEW`, or Matcher.load(OLD).save(NEW)."
            )
            return migrated(archive, prior, progress)
        tree = MODEL_FILE.read(archive)
        return tree["method"], Settings(**tree["settings"]), [_restored(model, version) for model in tree["models"]]


def _stored(model: PairModel) -> dict[str, Any]:
    null_scores = model.null_scores
    sides = [side.pruned() if isinstance(side, TextCondition) else side for side in model.sides]
    return {
        "sides": [{"kind": _kind_of(side, _CONDITIONS), **side.stored()} for side in sides],
        "scorer": _stored_scorer(model.scorer),
        "accuracy": asdict(model.accuracy),
        "null_scores": vars(null_scores) | {"scorers": list(map(_stored_scorer, null_scores.scorers))},
        "table": model.table and model.table.stored(),
        "reranker": model.reranker and vars(model.reranker),
        "relatedness": model.relatedness and asdict(model.relatedness),
        "rejections": model.rejections.identities,
        "classifier": model.classifier,
        "order": model.order,
        "checksum": model.checksum,
        "is_self_trained": model.is_self_trained,
    }


def _restored(stored: dict[str, Any], version: int) -> PairModel:
    sides = list(map(_restored_side, stored["sides"]))
    training = [side.take(stored["order"]) for side in sides]
    null_scores = stored["null_scores"]
    null_scores["scorers"] = [
        _restored_scorer(scorer, [side.take(rows) for side in training])
        for scorer, rows in zip(null_scores["scorers"], null_scores["trained_on"], strict=True)
    ]
    rejections = stored["rejections"]
    return PairModel(
        sides=sides,
        order=stored["order"],
        scorer=_restored_scorer(stored["scorer"], training),
        classifier=stored.get("classifier"),
        checksum=stored["checksum"],
        accuracy=Accuracy(**stored["accuracy"]),
        null_scores=NullScores(**null_scores),
        table=stored["table"] and WordTable.restore(stored["table"]),
        reranker=stored["reranker"] and Reranker(**stored["reranker"]),
        is_self_trained=stored["is_self_trained"],
        rejections=Rejections.of_word_hashes(rejections) if version == 3 else Rejections(rejections),
        relatedness=stored["relatedness"] and Relatedness(**stored["relatedness"]),
    )


def _restored_side(stored: dict[str, Any]) -> Condition:
    kind = stored.pop("kind")
    if kind == "text":
        # Every word will be needed, and decoding them all at once is fastest.
        stored["bags"]["vocabulary"] = list(stored["bags"]["vocabulary"])
    return _CONDITIONS[kind].restore(stored)


def _stored_scorer(scorer: Scorer) -> dict[str, Any]:
    kinds = TEXT_EVIDENCE | DISSIMILARITY_EVIDENCE
    return {
        "evidence": [{"kind": _kind_of(evidence, kinds), **evidence.stored()} for evidence in scorer.evidence],
        **{name: getattr(scorer, name) for name in ("weights", "csls_weights", "csls_neighbours")},
    }


def _restored_scorer(stored: dict[str, Any], training: Sequence[Condition]) -> Scorer:
    kinds = TEXT_EVIDENCE | DISSIMILARITY_EVIDENCE
    evidence = [kinds[piece.pop("kind")].restore(piece, training) for piece in stored.pop("evidence")]
    return Scorer(evidence, **stored)


def _kind_of(value: object, classes: dict[str, Any]) -> str:
    """Return the name under which a file stores objects of this class."""
    for kind, known_class in classes.items():
        if type(value) is known_class:
            return kind
    raise InputError(f"{type(value).__name__} cannot be saved, since it is not among the kinds {', '.join(classes)}.")
