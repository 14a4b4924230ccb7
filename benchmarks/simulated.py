"""What the simulator makes, as the product's examples, exposures and models."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.files.recording import Recording
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_sim import FilmArray, Release


def bench_examples(array: FilmArray, amounts: Floats, seed: int = 0) -> Examples:
    analytes = tuple(Analyte(name=x.name, unit="ppm", low=x.low, high=x.high) for x in array.gases)
    responses = array.patterns(amounts, seed)
    return Examples(array.channels, analytes, responses, amounts, np.arange(len(amounts)))


def log_of(releases: Sequence[Release]) -> list[Exposure]:
    return [
        Exposure(name, release.start, release.end, ppm, "ppm")
        for release in releases
        for name, ppm in release.amounts.items()
    ]


def model_of(bench: Recording, releases: Sequence[Release]) -> Model:
    """With the forward engine wherever it can serve, which saves trying the others."""
    examples, settings = learn_from_recordings([bench], log_of(releases))
    engine, analytes, *_ = choose_engine(examples, "forward" if examples.kind == "steady" else None)
    return Model(channels=bench.channels, analytes=analytes, engine=engine, stream=settings)
