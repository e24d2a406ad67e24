"""Learn the built-in dictionaries, one between English and each other language.

python corpora/learn_dictionaries.py DATA_FOLDER
"""

import lzma
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from joblib import Parallel, delayed
from opencc import OpenCC

from wikimatch.corpus.language_tags import base_language
from wikimatch.words.dictionary import Dictionary

SOURCES = ("lexicon-wiktionary", "lexicon-cldr", "titles", "titles-more")
FOLDER = Path(__file__).with_name("dictionaries")
# Wikimedia has codes of its own for these languages.
_WIKIMEDIA_CODES = {"als": "gsw", "zh_yue": "yue", "zh_min_nan": "nan"}
# The word lists under these codes only repeat those of Azerbaijani, Punjabi and Serbian.
_REPEATED = {"azb", "pnb", "sh"}


def tables_by_language(data: Path) -> dict[str, list[Path]]:
    tables = defaultdict(list)
    for source in SOURCES:
        for path in sorted((data / source).glob("en-*.tsv.xz")):
            label = path.name.removeprefix("en-").removesuffix(".tsv.xz")
            if label not in _REPEATED:
                tables[base_language(_WIKIMEDIA_CODES.get(label, label)) or label].append(path)
    return tables


def learn(code: str, paths: Sequence[Path]) -> None:
    rows = [line.split("\t") for path in paths for line in lzma.decompress(path.read_bytes()).decode().split("\n")[1:]]
    english, other = ([row[side] for row in rows if len(row) == 2] for side in (0, 1))
    if code == "zh":
        # One table serves both scripts.
        english, other = 2 * english, [phrase for way in ("t2s", "s2t") for phrase in map(OpenCC(way).convert, other)]
    Dictionary.learned(code, [english, other]).save(FOLDER / f"{code}.dictionary")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    FOLDER.mkdir(exist_ok=True)
    Parallel(-1)(delayed(learn)(code, paths) for code, paths in tables_by_language(Path(sys.argv[1])).items())
