"""The model file, format 3: a config and named arrays. It names what it stores, and no class."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wikimatch.alignment.classifier import Reranker
from wikimatch.features.conditions import Condition
from wikimatch.io.archives import Format
from wikimatch.matching.check import NullScores
from wikimatch.matching.dissimilarity.evidence import DISSIMILARITY_EVIDENCE
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.dissimilarity.sides import GraphSide, MatrixSide
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.migrations import migrated
from wikimatch.matching.model import Accuracy, PairModel
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import Side, TextSide
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Notify, Progress
from wikimatch.words.translation import WordTable

MODEL_FILE = Format("model", version=3, made_by="fit")
_SIDES: dict[str, type[Side]] = {"text": TextSide, "matrix": MatrixSide, "graph": GraphSide}


def save_models(method: str, settings: Settings, models: Sequence[PairModel], path: Path) -> None:
    plain = {name: value for name, value in vars(settings).items() if name != "dictionary"}  # the evidence has that
    MODEL_FILE.save({"method": method, "settings": plain, "models": list(map(_stored, models))}, path)


def load_models(path: Path, progress: Progress, notify: Notify) -> tuple[str, Settings, list[PairModel]]:
    with MODEL_FILE.opened(path) as (version, archive):
        if version < MODEL_FILE.version:
            notify(
                f"{path} is of the older format {version}, so it is fitted again from the pairs that it holds. "
                "To do that only once, save the result: `wikimatch upgrade OLD -o NEW`, or Matcher.load(OLD).save(NEW)."
            )
            return migrated(archive, progress)
        tree = MODEL_FILE.read(archive)
        return tree["method"], Settings(**tree["settings"]), list(map(_restored, tree["models"]))


def _stored(model: PairModel) -> dict[str, Any]:
    null_scores = model.null_scores
    return {
        "sides": [{"kind": _kind_of(side, _SIDES), **side.stored()} for side in model.sides],
        "scorer": _stored_scorer(model.scorer),
        "accuracy": asdict(model.accuracy),
        "null_scores": vars(null_scores) | {"scorers": list(map(_stored_scorer, null_scores.scorers))},
        "table": model.table and model.table.stored(),
        "reranker": model.reranker and vars(model.reranker),
        "relatedness": model.relatedness and asdict(model.relatedness),
        **{name: getattr(model, name) for name in ("order", "checksum", "is_self_trained", "rejections")},
    }


def _restored(stored: dict[str, Any]) -> PairModel:
    sides = [_SIDES[each.pop("kind")].restore(each) for each in stored.pop("sides")]
    training, null_scores = [side.training.take(stored["order"]) for side in sides], stored.pop("null_scores")
    null_scores["scorers"] = [
        _restored_scorer(each, [side.take(rows) for side in training])
        for each, rows in zip(null_scores["scorers"], null_scores["trained_on"], strict=True)
    ]
    table, reranker, relatedness = map(stored.pop, ("table", "reranker", "relatedness"))
    return PairModel(
        sides=sides,
        scorer=_restored_scorer(stored.pop("scorer"), training),
        accuracy=Accuracy(**stored.pop("accuracy")),
        null_scores=NullScores(**null_scores),
        table=table and WordTable.restore(table),
        reranker=reranker and Reranker(**reranker),
        relatedness=relatedness and Relatedness(**relatedness),
        **stored,
    )


def _stored_scorer(scorer: Scorer) -> dict[str, Any]:
    kinds = TEXT_EVIDENCE | DISSIMILARITY_EVIDENCE
    return {
        "evidence": [{"kind": _kind_of(each, kinds), **each.stored()} for each in scorer.evidence],
        **{name: getattr(scorer, name) for name in ("weights", "csls_weights", "csls_neighbours")},
    }


def _restored_scorer(stored: dict[str, Any], training: Sequence[Condition]) -> Scorer:
    kinds = TEXT_EVIDENCE | DISSIMILARITY_EVIDENCE
    return Scorer([kinds[each.pop("kind")].restore(each, training) for each in stored.pop("evidence")], **stored)


def _kind_of(value: object, table: dict[str, Any]) -> str:
    for kind, each in table.items():
        if type(value) is each:
            return kind
    raise InputError(f"{type(value).__name__} cannot be saved, since it is not among the kinds {', '.join(table)}.")
