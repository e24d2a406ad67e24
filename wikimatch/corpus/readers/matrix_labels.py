"""Telling which object a matrix's label stands for, after R or pandas has changed it or made it up."""

from collections import Counter
from collections.abc import Sequence

import regex

from wikimatch.corpus.documents import cell_id


def only_counts(labels: Sequence[str]) -> bool:
    """Labels such as 0, 1, … or R's V1, V2, …, which name nothing."""
    counts = ([f"{prefix}{first + at}" for at in range(len(labels))] for prefix in ("", "V", "X") for first in (0, 1))
    return list(labels) in counts


def restored(labels: Sequence[str], known: Sequence[str]) -> list[str]:
    """As ids, with the `known` ones put back where R has made a column name of them: 7 for X7, and S-1 for S.1."""
    by_r_name, spelt = {_r_name(each): each for each in known}, set(known)
    ambiguous = {name for name, count in Counter(map(_r_name, spelt)).items() if count > 1}
    return [each if each in spelt or each in ambiguous else by_r_name.get(each, each) for each in map(cell_id, labels)]


def _r_name(label: str) -> str:
    prefix = "" if regex.match(r"\p{L}|\.(?!\d)", label) else "X"
    return prefix + regex.sub(r"[^\p{L}\p{N}._]", ".", label)
