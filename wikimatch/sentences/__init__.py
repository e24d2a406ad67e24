"""From a pair of documents to the pairs of their sentences."""
