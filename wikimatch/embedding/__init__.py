"""Manifold matching on precomputed dissimilarities. Nothing here knows about text."""
