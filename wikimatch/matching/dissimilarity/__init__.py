"""Models of matrices and graphs, and of text under the papers' methods: all that works from dissimilarities."""
