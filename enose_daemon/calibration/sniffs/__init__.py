"""Calibration from whole sniffs."""
