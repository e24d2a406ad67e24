"""A pretrained multilingual encoder as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.words.encoder import load_encoder

PART_NAMES = ("encoder on the opening", "encoder on the whole")


@dataclass(frozen=True, eq=False, kw_only=True)
class EncoderEvidence(Evidence):
    """The cosine of the vectors of the opening (`part` 0) or of the whole text (1)."""

    encoder: str
    part: int
    cohorts: Sequence[Floats]  # stored, since a model keeps no text to encode
    revision: str | None = None
    mean_of_states: bool = True  # what a model file that does not say was fitted on
    cohort_size: int = 600
    keeps_vectors = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if (name := settings.encoder) is None:
            return []
        if not all(any(side.texts or ()) for side in training):
            raise InputError("An encoder reads running text, and this corpus has only word counts.")
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        encoder = load_encoder(name)
        cohorts = [encoder((side.texts or [])[: cls.cohort_size]) for side in training]
        shared: dict[str, Any] = {"encoder": name, "revision": encoder.revision, "mean_of_states": False}
        return [
            cls(name=title, training=training, part=part, cohorts=[each[:, part] for each in cohorts], **shared)
            for part, title in enumerate(PART_NAMES)
        ]

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        encoder = load_encoder(self.encoder, self.revision, mean_of_states=self.mean_of_states)
        return encoder(objects.texts or [])[:, self.part]

    def cohort(self, side: int) -> Floats:
        return self.cohorts[side]

    def strength(self, similarities: Floats) -> Floats:
        return similarities

    def stored(self) -> dict[str, Any]:
        names = "encoder", "revision", "mean_of_states", "part", "cohorts"
        return super().stored() | {name: getattr(self, name) for name in names}
