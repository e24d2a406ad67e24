"""From documents and matrices to conditions, which yield dissimilarities."""
