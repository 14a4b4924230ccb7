"""Recordings, tables and the model file."""
