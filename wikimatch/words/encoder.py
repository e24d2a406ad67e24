"""A pretrained multilingual encoder, as sentence-transformers loads it. It needs the `encoder` extra."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import unit_rows

_MOST_WINDOWS, _LONGEST_WINDOW = 8, 512
_TEXTS_AT_ONCE = 512
# Models that take a prompt for each task call the one for comparing like with like by one of these names.
_SYMMETRIC_PROMPTS = ("BitextMining", "STS", "query")


class Encoder:
    """It loads only safetensors and no code, since its name can come from a stranger's model file.

    `revision` is the commit on the hub, or None for a folder. With `mean_of_states`, it gives the vectors that model
    files without a revision were fitted on: the mean of the last layer's states over 128 tokens, with no prompt.
    """

    def __init__(self, name: str, revision: str | None = None, *, mean_of_states: bool = False) -> None:
        try:
            import transformers
            from sentence_transformers import SentenceTransformer
            from sentence_transformers.sentence_transformer.modules import Pooling
        except ImportError:
            raise InputError(
                "An encoder needs the extra of that name. In the checkout: pip install '.[encoder]'"
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = Path(transformers.utils.cached_file(name, "config.json", revision=revision) or "config.json")
            if "auto_map" in json.loads(config.read_text(encoding="utf-8")):
                raise ValueError("it needs code of its own, and no such code is ever run")
            self.revision = None if Path(name).is_dir() else config.parent.name
            # It takes a GPU where there is one.
            self._model: Any = SentenceTransformer(
                name, revision=self.revision, trust_remote_code=False, model_kwargs={"use_safetensors": True}
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the encoder {name}: {str(error).partition(chr(10))[0]}") from error
        if not hasattr(self._model[0], "config"):
            raise InputError(f"Cannot use the encoder {name}: it is a static one, and wikimatch needs a transformer.")
        if mean_of_states:
            self._model = SentenceTransformer(modules=[self._model[0], Pooling(self._model[0].config.hidden_size)])
            self._model.max_seq_length = 128
        prompts = self._model.prompts
        names = filter(prompts.get, (self._model.default_prompt_name, *_SYMMETRIC_PROMPTS))
        self._prompt = prompts.get(next(names, None))
        self._model.max_seq_length = min(self._model.max_seq_length, _LONGEST_WINDOW)
        self.known: dict[bytes, Floats] = {}
        self._in_use = Lock()  # it takes every core by itself

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Shape (texts, 2, dimensions): each text's first window, and all its windows together."""
        keys = [blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
        with self._in_use:
            self._learn({key: text for key, text in zip(keys, texts, strict=True) if key not in self.known})
        return np.array([self.known[key] for key in keys])

    def _learn(self, new: dict[bytes, str]) -> None:
        for group in batches(sorted(new), _TEXTS_AT_ONCE):
            windows = [self._windows(new[key].encode(errors="replace").decode()) for key in group]
            texts = [text for own in windows for text in own]
            vectors = iter(self._model.encode(texts, prompt=self._prompt, show_progress_bar=False))
            for key, own in zip(group, windows, strict=True):
                each = np.array([next(vectors) for _ in own], np.float32)
                whole = np.array([len(text) + 1 for text in own], np.float32) @ each
                self.known[key] = unit_rows(np.array([each[0], whole]))

    def _windows(self, text: str) -> list[str]:
        """Consecutive pieces that the model reads whole. Those of a very long text are spread from start to end."""
        tokens = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts, width = [start for start, _ in tokens["offset_mapping"]] + [len(text)], self._model.max_seq_length - 2
        if (n := len(starts) - 1) <= width:
            return [text]
        count = min(-(-n // width), _MOST_WINDOWS)
        firsts = (round(k * max((n - width) / (count - 1), width)) for k in range(count))
        return [text[starts[first] : starts[min(first + width, n)]] for first in firsts]


_loaded: dict[tuple[str, str | None, bool], Encoder] = {}


def load_encoder(name: str, revision: str | None = None, *, mean_of_states: bool = False) -> Encoder:
    """Once for each run, so that no text is encoded twice. With no `revision`, it takes the newest."""
    if (key := (name, revision, mean_of_states)) not in _loaded:
        encoder = Encoder(name, revision, mean_of_states=mean_of_states)
        _loaded[key] = _loaded.setdefault((name, encoder.revision, mean_of_states), encoder)
    return _loaded[key]
