"""A simulated bench, its model and its pattern table."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from enose_daemon import api
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures
from enose_sim.writers import write_bench, write_pattern_table

ARRAY = FilmArray(10, 3, seed=1)


@cache
def model():
    with TemporaryDirectory() as folder:
        recording, log = write_bench(Path(folder), ARRAY)
        return api.calibrate(recording, exposures=log, engine="forward").model


def write_table(path, array=ARRAY, seed=0):
    gases = array.gases
    amounts = np.vstack([ladder(gases), mixtures(gases, 6), np.zeros((4, len(gases)))])
    return write_pattern_table(path, array, amounts, seed)
