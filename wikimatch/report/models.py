"""What `fit` and `info` say of a model."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from wikimatch.matcher import Matcher
from wikimatch.matching.model import PairModel
from wikimatch.report.terminal import counted


def sides_for_json(names: Sequence[str], *, has_text: bool) -> dict[str, Any]:
    return {"langs" if has_text else "sides": names}


def model_summary(model: PairModel) -> dict[str, Any]:
    accuracy = model.accuracy
    return {
        **sides_for_json(model.names, has_text=model.has_text),
        "pairs": model.pairs,
        "copies_left_out": model.copies_left_out,
        **{name: getattr(accuracy, name) for name in ("p_at_1", "p_at_10", "candidates", "validated")},
        "dictionary": model.dictionary,
        "weights": model.weights,
        **({"permutation_test": asdict(model.relatedness)} if model.relatedness else {}),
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
            *([f"  It also uses {model.dictionary}, which that figure leaves out."] if model.dictionary else []),
            *([f"  {model.relatedness}"] if model.relatedness else []),
        ]
    return lines + ([f"It needs the encoder {matcher.encoder}."] if matcher.encoder else [])
