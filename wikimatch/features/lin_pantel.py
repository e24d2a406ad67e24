"""Lin and Pantel's discounted mutual information between documents and words."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data


class LinPantel(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Weight a documents × words matrix of counts.

    With f a word's count in a document, r the document's length, c the word's count in the
    training corpus and N that corpus's length, the weight is::

        log(f·N / (r·c)) · f/(f+1) · min(r,c)/(min(r,c)+1)

    Negative weights stay. Words that `fit` never saw get no weight and do not count towards r.

    Attributes
    ----------
    word_totals_ : array of shape (n_words,)
        c for each word, frozen at `fit`.
    """

    def fit(self, X: Any, y: None = None) -> Self:
        self.word_totals_ = np.asarray(self._counts(X, reset=True).sum(axis=0)).ravel()
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        weights = self._counts(X, reset=False)
        weights.data[self.word_totals_[weights.indices] == 0] = 0
        weights.eliminate_zeros()

        count = weights.data
        length = np.repeat(np.asarray(weights.sum(axis=1)).ravel(), np.diff(weights.indptr))
        total = self.word_totals_[weights.indices]
        information = np.log(count * self.word_totals_.sum() / (length * total))
        support = np.minimum(length, total)
        weights.data = information * count / (count + 1) * support / (support + 1)
        return weights

    def _counts(self, X: Any, *, reset: bool) -> sparse.csr_matrix:
        checked = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset)
        check_non_negative(checked, "LinPantel")
        counts = sparse.csr_matrix(checked, copy=True)
        counts.sum_duplicates()
        return counts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags
