"""Projections of a pattern on a few directions, and the classifiers that follow them."""
