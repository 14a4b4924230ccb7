import numpy as np

from enose_daemon.bench.run_files import RunFiles
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo


def test_a_log_that_cannot_be_replaced_ends_no_run_and_loses_no_exposure(tmp_path):
    files = RunFiles(tmp_path / "run.csv", log := tmp_path / "log.csv")
    files.add(Block(np.arange(9.0), np.ones((9, 1))), DeviceInfo("board", ("a",)))
    exposures = [Exposure(analyte="ammonia", concentration=50, unit="ppm", start=2, end=5)]
    log.mkdir()
    files.save(exposures)
    assert "cannot write it" in files.log_trouble
    files.finish(exposures)
    assert files.log != log
    assert "ammonia,50" in files.log.read_text()
