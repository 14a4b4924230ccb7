"""Sensor physics, scenarios, and a wire-level emulator for each instrument."""

from enose_sim.films import FilmArray, Shower
from enose_sim.gases import Gas, Release
from enose_sim.oxides import OxideArray
from enose_sim.samples import Samples

__all__ = ["FilmArray", "Gas", "OxideArray", "Release", "Samples", "Shower"]
