"""Calibration beside a reference analyser."""
