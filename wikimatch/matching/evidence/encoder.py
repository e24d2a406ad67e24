"""A pretrained multilingual encoder as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.words.encoder import Encoder, load_encoder

PART_NAMES = ("encoder on the opening", "encoder on the whole")


@dataclass(frozen=True, eq=False, kw_only=True)
class EncoderEvidence(Evidence):
    """Compares two documents by the cosine of the vectors that a pretrained encoder gives them.

    Attributes
    ----------
    encoder, revision
        The encoder's name or folder, and its commit on the model hub if it came from there.
    part
        0 to encode only the opening of a text, and 1 to encode the whole.
    cohorts
        For each side, the vectors of the first training documents. They are stored, since a model keeps no text.
    mean_of_states
        Whether a text's vector is the mean of the last layer's states, and not the encoder's own pooling. New models
        set it to False. The default is for model files without this field, which were fitted on that mean.
    """

    encoder: str
    part: int
    cohorts: Sequence[Floats]
    revision: str | None = None
    mean_of_states: bool = True
    cohort_size: int = 600
    keeps_vectors = True
    reads_running_text = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if settings.encoder is None:
            return []
        if not all(any(side.texts or ()) for side in training):
            raise InputError("An encoder reads running text, and this corpus has only word counts.")
        encoder_name = settings.encoder
        if Path(encoder_name).is_dir():
            encoder_name = str(Path(encoder_name).resolve())
        encoder = load_encoder(encoder_name)
        vectors_by_side = [encoder((side.texts or [])[: cls.cohort_size]) for side in training]
        return [
            cls(
                name=name,
                training=training,
                encoder=encoder_name,
                revision=encoder.revision,
                mean_of_states=False,
                part=part,
                cohorts=[vectors[:, part] for vectors in vectors_by_side],
            )
            for part, name in enumerate(PART_NAMES)
        ]

    @property
    def loaded(self) -> Encoder:
        return load_encoder(self.encoder, self.revision, mean_of_states=self.mean_of_states)

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        return self.loaded(objects.texts or [])[:, self.part]

    def cohort(self, side: int) -> Floats:
        return self.cohorts[side]

    def strength(self, similarities: Floats) -> Floats:
        return similarities

    def stored(self) -> dict[str, Any]:
        names = "encoder", "revision", "mean_of_states", "part", "cohorts"
        return super().stored() | {name: getattr(self, name) for name in names}
