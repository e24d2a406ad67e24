"""Make the built-in dictionaries from tables of Wikipedia's titles.

python corpora/learn_dictionaries.py DATA_FOLDER
"""

import sys
from pathlib import Path

from wikimatch.corpus.readers.phrases import read_phrases
from wikimatch.matching.dictionaries import BUILT_IN
from wikimatch.words.dictionary import Dictionary

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for langs in BUILT_IN:
        name = "-".join(langs)
        titles = read_phrases(Path(sys.argv[1], "titles", f"{name}.tsv.xz"))
        Dictionary.learned(name, [titles[lang] for lang in langs]).save(Path(__file__).with_name(f"{name}.dictionary"))
