"""The kinds of evidence that two documents match. To add a kind, write its class and list it here."""

from wikimatch.matching.evidence.association import Association
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.encoder import EncoderEvidence
from wikimatch.matching.evidence.layout import Layout
from wikimatch.matching.evidence.links import SharedLinks, SharedReferences
from wikimatch.matching.evidence.ngrams import NGrams
from wikimatch.matching.evidence.words import DictionaryWords, Translations

# Model files store these keys to say which class to restore, so the keys must not change.
TEXT_EVIDENCE: dict[str, type[Evidence]] = {
    "association": Association,
    "n-grams": NGrams,
    "translations": Translations,
    "dictionary": DictionaryWords,
    "layout": Layout,
    "encoder": EncoderEvidence,
    "links": SharedLinks,
    "references": SharedReferences,
}
