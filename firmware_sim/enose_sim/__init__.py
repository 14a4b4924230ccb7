"""Sensor physics, scenarios, and a wire-level emulator for each instrument."""
