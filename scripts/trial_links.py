"""The links and references of trial alignments. They come from a graph of encyclopedia articles, SRPRS."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.heaps import corpus_named
from benchmarks.links import ENTITY_TASKS
from scripts.trial_texts import Pool, usable_documents
from wikimatch import Document

GRAPH = "srprs-en-fr"
_ARMENIAN_LETTERS = [chr(code) for code in range(0x561, 0x587)]


@cache
def graph_pool() -> Pool:
    """Return the graph's entities, without any whose name is in one of the benchmarks' graphs."""
    barred_names = {document.title for corpus, _, _ in ENTITY_TASKS.values() for document in corpus_named(corpus)}
    sides = [usable_documents(GRAPH)[lang] for lang in ("en", "fr")]
    barred = {key for side in sides for key, document in side.items() if document.title in barred_names}
    return Pool(*({key: document for key, document in side.items() if key not in barred} for side in sides))


def neighbourhood_first(pool: Pool, size: int, random: np.random.Generator) -> list[str]:
    """Return all the ids in a random order, but beginning with `size` that are close together in the graph."""
    keys = random.permutation(pool.paired_ids).tolist()
    neighbours: dict[str, list[str]] = {key: [] for key in keys}
    for key in keys:
        for target in (target for side in pool for target in side[key].links or () if target in neighbours):
            neighbours[key].append(target)
            neighbours[target].append(key)
    reached: dict[str, None] = {}
    waiting, starts = [keys[0]], iter(keys)
    while len(reached) < min(size, len(keys)):
        key = waiting.pop(random.integers(len(waiting))) if waiting else next(starts)
        if key not in reached:
            reached[key] = None
            waiting += neighbours[key]
    return list(dict.fromkeys([*random.permutation(list(reached)).tolist(), *keys]))


def with_links(sides: Sequence[list[Document]], pool: Pool, random: np.random.Generator) -> list[list[Document]]:
    """Return two collections with the links that their documents have in the pool.

    Texts that have none borrow those of entities. In half of the trials, a link that leads out of both collections
    becomes a reference. In a few, the links are shuffled and mean nothing.
    """
    ids = list(dict.fromkeys(document.id for side in sides for document in side))
    source_of = dict(zip(ids, ids, strict=True))
    if not any(document.links for document in pool.left.values()):
        pool = graph_pool()
        source_of = dict(zip(ids, neighbourhood_first(pool, len(ids), random), strict=False))
    id_of = {source: key for key, source in source_of.items()}
    has_references, is_shuffled = random.random(2) < [0.5, 0.1]
    linked_sides = []
    for side, entities in zip(sides, pool, strict=True):
        all_targets = [entities[source_of[document.id]].links or () for document in side]
        if is_shuffled:
            all_targets = [all_targets[position] for position in random.permutation(len(side))]
        linked_sides.append(
            [
                replace(
                    document,
                    links=tuple(id_of[target] for target in targets if target in id_of),
                    references=tuple(target for target in targets if has_references and target not in id_of),
                )
                for document, targets in zip(side, all_targets, strict=True)
            ]
        )
    return linked_sides


def with_names_disguised(side: list[Document], random: np.random.Generator) -> list[Document]:
    """Return entities of which most have a name that says nothing, as many have in another script."""
    share_disguised = random.choice([0.4, 0.7, 0.85])
    documents = []
    for document in side:
        name = document.text
        if random.random() < share_disguised:
            name = "".join(random.choice(_ARMENIAN_LETTERS, random.integers(4, 12)))
        documents.append(replace(document, text=name, title=document.title and name))
    return documents
