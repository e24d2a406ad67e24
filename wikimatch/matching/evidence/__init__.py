"""The kinds of evidence that two documents match. A new kind is one file, and one line here."""

from wikimatch.matching.evidence.association import Association
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.encoder import EncoderEvidence
from wikimatch.matching.evidence.ngrams import NGrams

# Model files hold these names.
TEXT_EVIDENCE: dict[str, type[Evidence]] = {
    "association": Association,
    "n-grams": NGrams,
    "encoder": EncoderEvidence,
}
