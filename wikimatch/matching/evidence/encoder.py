"""A pretrained multilingual encoder as evidence. It needs the `encoder` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import unit_rows

PART_NAMES = ("encoder on the opening", "encoder on the whole")
_WINDOW_TOKENS = 128
_MOST_WINDOWS = 16
_WINDOWS_AT_ONCE = 32


class Encoder:
    """Mean-pooled states. It loads only safetensors and no code, since its name can come from a stranger's model."""

    def __init__(self, name: str, most_windows: int = _MOST_WINDOWS) -> None:
        self._most_windows = most_windows
        try:
            import transformers

            transformers.utils.import_utils.requires_backends(self, "torch")
        except ImportError:
            raise InputError(
                "An encoder needs the extra of that name. In the checkout: pip install '.[encoder]'"
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the encoder {name}: {str(error).partition(chr(10))[0]}") from error
        self._known: dict[bytes, Floats] = {}
        self._in_use = Lock()  # it takes every core by itself

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Shape (texts, 2, dimensions): each text's first window, and all its windows together."""
        keys = [blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
        with self._in_use:
            self._learn({key: text for key, text in zip(keys, texts, strict=True) if key not in self._known})
        return np.array([self._known[key] for key in keys])

    def _learn(self, new: dict[bytes, str]) -> None:
        for group in batches(new, 512):
            windows = [self._windows(new[key]) for key in group]
            sums = iter(self._summed_states([window for own in windows for window in own]))
            for key, own in zip(group, windows, strict=True):
                states = np.array([next(sums) for _ in own])
                self._known[key] = unit_rows(np.array([states[0], states.sum(axis=0)])).astype(np.float32)

    def _windows(self, text: str) -> list[list[int]]:
        """Consecutive windows. Those of a very long text are spread evenly from its start to its end."""
        clean = text.encode(errors="replace").decode()
        first, *tokens, last = self._tokenizer(clean)["input_ids"]
        width = _WINDOW_TOKENS - 2
        count = min(max(-(-len(tokens) // width), 1), self._most_windows)
        stride = max((len(tokens) - width) / max(count - 1, 1), width)
        return [[first, *tokens[round(k * stride) : round(k * stride) + width], last] for k in range(count)]

    def _summed_states(self, windows: list[list[int]]) -> Floats:
        import torch

        sums = np.empty((len(windows), self._model.config.hidden_size), np.float32)
        for batch in batches(sorted(range(len(windows)), key=lambda k: len(windows[k])), _WINDOWS_AT_ONCE):
            inputs: Any = self._tokenizer.pad({"input_ids": [windows[k] for k in batch]}, return_tensors="pt")
            with torch.inference_mode():
                states = self._model(**inputs).last_hidden_state
            sums[batch] = (states * inputs["attention_mask"][:, :, None]).sum(dim=1).float().numpy()
        return sums


@cache
def load_encoder(name: str) -> Encoder:
    return Encoder(name)


@dataclass(frozen=True, eq=False, kw_only=True)
class EncoderEvidence(Evidence):
    """The cosine of the vectors of the opening (`part` 0) or of the whole text (1)."""

    encoder: str
    part: int
    cohorts: Sequence[Floats]  # stored, since a model keeps no text to encode
    cohort_size: int = 600
    keeps_vectors = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if (name := settings.encoder) is None:
            return []
        if not all(any(side.texts or ()) for side in training):
            raise InputError("An encoder reads running text, and this corpus has only word counts.")
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        cohorts = [load_encoder(name)((side.texts or [])[: cls.cohort_size]) for side in training]
        return [
            cls(name=title, training=training, encoder=name, part=part, cohorts=[each[:, part] for each in cohorts])
            for part, title in enumerate(PART_NAMES)
        ]

    def vectors(self, objects: TextCondition, side: int) -> Floats:
        return load_encoder(self.encoder)(objects.texts or [])[:, self.part]

    def cohort(self, side: int) -> Floats:
        return self.cohorts[side]

    def strength(self, similarities: Floats) -> Floats:
        return similarities

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"encoder": self.encoder, "part": self.part, "cohorts": self.cohorts}
