"""Find which documents in different languages are about the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wikimatch.corpus.documents import Corpus as Corpus
    from wikimatch.corpus.documents import Document as Document
    from wikimatch.corpus.loading import load_corpus as load_corpus
    from wikimatch.embedding.cca import CCA as CCA
    from wikimatch.embedding.jofc import JOFC as JOFC
    from wikimatch.embedding.procrustes import ProcrustesMDS as ProcrustesMDS
    from wikimatch.embedding.three_way import ThreeWayMDS as ThreeWayMDS
    from wikimatch.experiments.power import evaluate_power as evaluate_power
    from wikimatch.experiments.rank import evaluate_rank as evaluate_rank
    from wikimatch.experiments.related import evaluate_relatedness as evaluate_relatedness
    from wikimatch.experiments.simulation import simulate as simulate
    from wikimatch.features.divergences import alpha_divergence as alpha_divergence
    from wikimatch.features.divergences import hellinger as hellinger
    from wikimatch.features.lin_pantel import LinPantel as LinPantel
    from wikimatch.features.tables import FeatureTable as FeatureTable
    from wikimatch.io.reading_options import reading_as as reading_as
    from wikimatch.matcher import Matcher as Matcher
    from wikimatch.matching.index import Index as Index
    from wikimatch.report.common_space import plot_common_space as plot_common_space
    from wikimatch.report.common_space import save_coordinates as save_coordinates
    from wikimatch.report.figures import save_plot as save_plot
    from wikimatch.report.power_plots import plot_hausdorff as plot_hausdorff
    from wikimatch.report.power_plots import plot_power as plot_power
    from wikimatch.report.rank_plots import plot_ranks as plot_ranks
    from wikimatch.report.review.page import write_review as write_review
    from wikimatch.report.status.page import write_status_page as write_status_page
    from wikimatch.report.translation_memory import write_moses as write_moses
    from wikimatch.report.translation_memory import write_sentences as write_sentences
    from wikimatch.runtime.errors import InputError as InputError
    from wikimatch.runtime.parallel import on_cluster as on_cluster
    from wikimatch.stats.power import sign_test as sign_test
    from wikimatch.wikipedia.fetching import fetch_corpus as fetch_corpus
    from wikimatch.wikipedia.title_pairs import fetch_title_pairs as fetch_title_pairs
    from wikimatch.wikipedia.unlinked.fetching import fetch_unlinked as fetch_unlinked
    from wikimatch.wikipedia.wikidata.batch import quickstatements as quickstatements
    from wikimatch.wikipedia.wikitext.plain_text import wikitext_to_text as wikitext_to_text
    from wikimatch.words.tokens import tokenize as tokenize

# Imported on first use, so that `wikimatch --help` does not wait for scikit-learn and numba.
_MODULES = {
    "CCA": "embedding.cca",
    "Corpus": "corpus.documents",
    "Document": "corpus.documents",
    "FeatureTable": "features.tables",
    "Index": "matching.index",
    "InputError": "runtime.errors",
    "JOFC": "embedding.jofc",
    "LinPantel": "features.lin_pantel",
    "Matcher": "matcher",
    "ProcrustesMDS": "embedding.procrustes",
    "ThreeWayMDS": "embedding.three_way",
    "alpha_divergence": "features.divergences",
    "evaluate_power": "experiments.power",
    "evaluate_rank": "experiments.rank",
    "evaluate_relatedness": "experiments.related",
    "fetch_corpus": "wikipedia.fetching",
    "fetch_title_pairs": "wikipedia.title_pairs",
    "hellinger": "features.divergences",
    "fetch_unlinked": "wikipedia.unlinked.fetching",
    "quickstatements": "wikipedia.wikidata.batch",
    "load_corpus": "corpus.loading",
    "on_cluster": "runtime.parallel",
    "plot_common_space": "report.common_space",
    "plot_hausdorff": "report.power_plots",
    "plot_power": "report.power_plots",
    "plot_ranks": "report.rank_plots",
    "reading_as": "io.reading_options",
    "save_coordinates": "report.common_space",
    "save_plot": "report.figures",
    "sign_test": "stats.power",
    "simulate": "experiments.simulation",
    "tokenize": "words.tokens",
    "wikitext_to_text": "wikipedia.wikitext.plain_text",
    "write_moses": "report.translation_memory",
    "write_review": "report.review.page",
    "write_sentences": "report.translation_memory",
    "write_status_page": "report.status.page",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wikimatch' has no attribute {name!r}")
    return getattr(import_module(f"wikimatch.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
