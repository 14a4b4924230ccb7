"""Resolving power: how many mixtures an array can tell apart."""
