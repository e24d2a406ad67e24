"""The options that `evaluate_rank` and `evaluate_power` share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike

from wikimatch.embedding.base import Dimension
from wikimatch.errors import InputError, check_whole_number
from wikimatch.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class Options:
    """
    Parameters
    ----------
    m : int, "elbow", a list of them, or a string like "5:50:5"
        The dimension: 25 by default, less on a tiny corpus.
    elbow : int
        Which Zhu–Ghodsi elbow "elbow" takes.
    methods : names, as a list or with commas
    langs : names, as a list or with commas
        The conditions to use. The later one's objects are the queries.
    candidates : int
        How many pairs to hold out at random: 1,000 by default, or half of a small corpus.
    holdout : ids, or the path of a file with one a line
        The pairs to hold out instead. The ids of a matrix are its row numbers from 0.
    train : int
        Train on only this many of the other pairs.
    repeats : int
        How many splits to average.
    stem : bool
        Use nltk's stemmers. By default they are used where they were measured to help.
    """

    m: int | str | Iterable[Dimension] | None = None
    elbow: int = 2
    methods: str | Sequence[str] = ("jofc", "pom", "cca")
    langs: str | Sequence[str] | None = None
    candidates: int | None = None
    holdout: str | PathLike[str] | Iterable[str | int] | None = None
    train: int | None = None
    repeats: int | None = None
    seed: int = 0
    stem: bool | None = None
    progress: Progress = silent

    def __post_init__(self) -> None:
        check_whole_number(self.elbow, "elbow")
        check_whole_number(self.seed, "seed", minimum=0)
        for name, minimum in (("candidates", 2), ("train", 2), ("repeats", 1)):
            if (value := getattr(self, name)) is not None:
                check_whole_number(value, name, minimum=minimum)


def split_names(names: str | Sequence[str]) -> list[str]:
    """Names from a list, or from one string with commas."""
    listed = names.split(",") if isinstance(names, str) else names
    return [str(name).strip() for name in listed if str(name).strip()]


def parse_dimensions(m: int | str | Iterable[Dimension] | None) -> Iterable[Dimension] | None:
    if not isinstance(m, str):
        return m if m is None or isinstance(m, Iterable) else [m]
    try:
        if ":" not in m:
            return ["elbow" if part.strip().lower() == "elbow" else int(part) for part in m.split(",")]
        first, last, step = map(int, m.split(":") if m.count(":") > 1 else [*m.split(":"), "1"])
        if step > 0 and first <= last:
            return range(first, last + 1, step)
    except ValueError:
        pass
    raise InputError(f"m takes a number like 25, a list like 5,25, a range like 5:50:5, or elbow, not {m!r}.")
