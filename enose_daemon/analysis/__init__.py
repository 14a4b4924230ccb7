"""Bench work on files: analysis, comparisons and resolving power."""
