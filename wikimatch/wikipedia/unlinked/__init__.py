"""Fetching the articles of two wikis that have no language link between them."""
