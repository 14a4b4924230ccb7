"""Gases that the model does not know, told apart and counted."""
