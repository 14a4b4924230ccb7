import numpy as np

from enose_daemon.calibration.forward.limits import detection_limits
from enose_daemon.types.analyte import Analyte
from tests.inference.forward.bench import bench


def test_a_gas_is_noticed_at_its_detection_limit_and_not_far_below():
    rig = bench(strangers=0, response=2e-4)
    at_limit = np.repeat(np.diag(detection_limits(rig.engine, rig.analytes)), 20, axis=0)

    def noticed(amounts):
        return np.mean([result.status != "none" for result in rig.read(rig.responses(amounts))])

    assert noticed(at_limit) >= 0.9
    assert noticed(at_limit / 4) <= 0.2


def test_a_gas_without_amounts_has_no_limit():
    rig = bench()
    assert detection_limits(rig.engine, [Analyte(name="musty"), *rig.analytes[1:]])[0] is None
