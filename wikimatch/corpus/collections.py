"""The documents of one side, such as queries or candidates, from whatever holds them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Corpus, Document, canonical_lang, spool_text
from wikimatch.corpus.language_tags import closest_labels, is_registered_tag, language_tag, narrowed, same_language
from wikimatch.corpus.loading import BUILT_IN_CREDITS, read_path
from wikimatch.corpus.readers.columns import NoSuchColumn
from wikimatch.corpus.readers.formats import MANY_DOCUMENTS, ONE_DOCUMENT
from wikimatch.corpus.readers.in_memory import documents_with_ids
from wikimatch.io.files import format_suffix
from wikimatch.io.reading_options import ReadingOptions, current_options
from wikimatch.io.sources import STANDARD_INPUT
from wikimatch.io.spool import Spool
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import warn

# What the two sides are called when nothing names their languages.
ROLES = ("left", "right")


@dataclass(frozen=True)
class Collection:
    """Documents, with the ids that the caller gave them. The ids of a list are its positions.

    `name` stands for the input in messages. `lang` is the label of the documents' language, if anything states one.
    """

    name: str
    ids: list[Any]
    documents: list[Document]
    lang: str | None

    @property
    def by_id(self) -> dict[Any, Document]:
        return dict(zip(self.ids, self.documents, strict=True))


def as_collection(source: Any, role: str, lang: str | None = None) -> Collection:
    """Read one input. If it holds several languages, keep only the documents in `lang`."""
    whole = read_whole(source, role, current_options(langs=lang and [lang]))
    return in_language(whole, lang)


def as_collections(sources: Sequence[Any], roles: Sequence[str], langs: Sequence[str | None]) -> list[Collection]:
    """Read several inputs, as `as_collection` reads one. A file that is given for all of them is read once."""
    if all(is_same_file(sources[0], source) for source in sources[1:]):
        options = current_options(langs=[lang for lang in langs if lang])
        wholes = [read_whole(sources[0], roles[0], options)] * len(sources)
    else:
        n_without_column = Counter[str]()
        wholes = [
            _read_one_of_several(source, role, current_options(langs=lang and [lang]), n_without_column, len(sources))
            for source, role, lang in zip(sources, roles, langs, strict=True)
        ]
    return list(map(in_language, wholes, langs))


def is_by_language(source: Any) -> bool:
    """Return whether this is a dict with a collection for each language, and not one collection as a dict."""
    return isinstance(source, Mapping) and "text" not in source and all(map(is_collection, source.values()))


def is_collection(source: Any) -> bool:
    """Return whether this holds documents, and is not itself one, as a text or a record is."""
    is_record = isinstance(source, Mapping) and "text" in source
    return is_path(source) or (isinstance(source, Iterable) and not isinstance(source, str) and not is_record)


def labelled_by_file_names(*collections: Collection) -> list[Collection]:
    """Give a collection that states no language the name of its file or folder, if that is a language's."""
    labelled = []
    for collection in collections:
        stem = canonical_lang(Path(collection.name).stem)
        if collection.lang is None and is_registered_tag(stem):
            collection = replace(collection, lang=stem)
        labelled.append(collection)
    return labelled


def side_names(collections: Sequence[Collection]) -> list[str]:
    """Return different names for the sides: their languages, or else left and right. Over two must have languages."""
    if len(collections) > 2:
        return [str(collection.lang) for collection in collections]
    names = [collection.lang or role for collection, role in zip(collections, ROLES, strict=True)]
    return list(ROLES) if same_language(*names) else names


def read_whole(source: Any, name: str, options: ReadingOptions) -> Collection:
    """Read all the documents of an input, in whatever languages they are."""
    if isinstance(source, Collection):
        return source
    if is_path(source):
        name = "standard input" if source == STANDARD_INPUT else str(source)
        spool = Spool()
        source = Corpus((spool_text(document, spool) for document in read_path(Path(source), options)), name=name)
    elif isinstance(source, str | Document):
        source = [source]
    items = documents_with_ids(source, name, options)
    return Collection(name, [identifier for identifier, _ in items], [document for _, document in items], None)


def in_language(whole: Collection, wanted: str | None) -> Collection:
    """Keep the documents that state the wanted language, and those that state none."""
    canonical_labels = {label: canonical_lang(label) for label in {document.lang for document in whole.documents}}
    labels = [canonical_labels[document.lang] for document in whole.documents]
    if wanted and "-" in (language_tag(wanted) or ""):
        # A variant is wanted, so a page's own lang attribute can rule it out.
        labels = [narrowed(label, page.declared_lang) for label, page in zip(labels, whole.documents, strict=True)]
    chosen = _chosen_labels(sorted(set(labels) - {""}), wanted, whole.name)
    kept = [position for position, label in enumerate(labels) if not label or label in chosen]
    ids = [whole.ids[position] for position in kept]
    if len(set(ids)) < len(ids):
        raise InputError(f"In {whole.name}, two documents have the same id.")
    label = chosen[0] if chosen and wanted in (None, *ROLES) else wanted
    return Collection(whole.name, ids, [whole.documents[position] for position in kept], label)


def as_texts(source: Any, role: str) -> Any:
    """Return a query in a form that is never opened as a file, so that text from a stranger cannot read one."""
    if isinstance(source, str):
        if os.path.exists(source) or source in BUILT_IN_CREDITS:  # noqa: PTH110 (pathlib's raises on a long text)
            raise InputError(
                f"{source!r:.80} is given as the text of {role}, but it is also the name of a file. "
                f"Pass Path({source!r:.80}) to read that file, or [{source!r:.80}] to use the text itself."
            )
        if len(source.split()) == 1 and format_suffix(Path(source)) in ONE_DOCUMENT | MANY_DOCUMENTS:
            warn(f"{source!r:.80} is taken as the text of {role}. If it is meant as a file's name, pass it as a Path.")
        return {0: source}
    if isinstance(source, list | tuple) and len(source) == 1 and isinstance(source[0], str):
        return {0: source[0]}
    return source


def is_same_file(first: Any, second: Any) -> bool:
    return is_path(first) and is_path(second) and Path(first).resolve() == Path(second).resolve()


def _read_one_of_several(
    source: Any, name: str, options: ReadingOptions, n_without_column: Counter[str], n_inputs: int
) -> Collection:
    """Read an input that may lack a column which the user named, as long as another input has it.

    `n_without_column` counts, for each option, the inputs that missed its column. The last one raises the error.
    """
    try:
        return read_whole(source, name, options)
    except NoSuchColumn as error:
        is_standard_input = isinstance(source, Path) and source == STANDARD_INPUT
        n_without_column[error.keyword] += 1
        if n_without_column[error.keyword] >= n_inputs or is_standard_input:
            raise
        without_option: Any = {error.keyword: None}
        try:
            return _read_one_of_several(source, name, options._replace(**without_option), n_without_column, n_inputs)
        except InputError:
            raise error from None


def is_path(source: Any) -> bool:
    """Return whether the source names a file. So does a word that looks like a path, so that a typo is an error."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if os.path.exists(source) or source in BUILT_IN_CREDITS:  # noqa: PTH110 (pathlib's raises on a long text)
        return True
    if len(source.split()) != 1:
        return False
    return Path(source).suffix[1:].isalpha() or ("/" in source and source.isascii())


def _chosen_labels(stated: list[str], wanted: str | None, name: str) -> list[str]:
    """Return those of an input's labels that stand for the wanted language. They must all be one language."""
    takes_any_language = wanted is None or (wanted in ROLES and wanted not in stated)
    chosen = stated if takes_any_language else closest_labels(str(wanted), stated)
    if stated and not chosen:
        raise InputError(f"{name} has no documents in {wanted}, only in {', '.join(stated)}.")
    if not all(same_language(label, chosen[0]) for label in chosen):
        raise InputError(f"{name} has documents in {', '.join(chosen)}. Say which to use with {option('langs')}.")
    return chosen
