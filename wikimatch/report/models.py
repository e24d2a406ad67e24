"""What `fit` and `info` say of a model."""

from typing import Any

from wikimatch.matching.matcher import Matcher
from wikimatch.matching.model import PairModel
from wikimatch.report.terminal import counted


def model_summary(model: PairModel) -> dict[str, Any]:
    accuracy = model.accuracy
    weights = zip(model.scorer.evidence, model.scorer.fusion.weights, strict=True)
    return {
        "langs": model.names,
        "pairs": model.pairs,
        "copies_left_out": model.copies_left_out,
        **{name: getattr(accuracy, name) for name in ("p_at_1", "p_at_10", "candidates", "validated")},
        "weights": {evidence.name: round(float(weight), 3) for evidence, weight in weights},
    }


def model_lines(matcher: Matcher) -> list[str]:
    lines = []
    for model in matcher.models_:
        accuracy = model.accuracy
        copies = f", leaving out {counted(model.copies_left_out, 'near-duplicate')}" if model.copies_left_out else ""
        lines += [
            f"{' and '.join(model.names)}: {matcher.method}, trained on {counted(model.pairs, 'pair')}{copies}.",
            f"  Held-out accuracy: the true match comes first {accuracy.p_at_1:.1%} of the time among "
            f"{accuracy.candidates:,} candidates ({counted(accuracy.validated, 'pair')} tested).",
        ]
    return lines + ([f"It needs the encoder {matcher.settings.encoder}."] if matcher.settings.encoder else [])
