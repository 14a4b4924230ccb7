"""LM-NLS: fit the response curves of small sets of gases, and choose a set by its evidence."""
