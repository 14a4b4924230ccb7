from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.forward.adapt import adapt_forward, with_fingerprint
from enose_daemon.types.analyte import Analyte
from tests.examples import amounts_in, examples_of
from tests.inference.forward.bench import Bench, bench


def adapted(rig, array, amounts, count):
    """After exposing `array`, with the first `count` gases as analytes."""
    examples = examples_of(array.patterns(amounts, 7), amounts[:, :count], array.names[:count])
    return Bench(array, examples.analytes, adapt_forward(rig.engine, rig.analytes, examples))


def named(rig):
    fingerprint = rig.array.patterns(np.tile(rig.tops[6] / 3, (5, 1))).mean(axis=0)
    analytes = (*rig.analytes, Analyte(name=rig.array.names[6]))
    return Bench(rig.array, analytes, with_fingerprint(rig.engine, fingerprint))


def test_three_exposures_add_a_gas():
    rig = bench()
    grown = adapted(rig, rig.array, np.outer([0.1, 0.4, 1], rig.tops[6]), 7)
    assert grown.scores(grown.mixtures(70, 1)).accuracy >= 0.97
    assert grown.scores(grown.mixtures(70, 2)).accuracy >= 0.9


def test_a_few_gases_carry_all_to_a_second_unit():
    rig = bench()
    other, test = rig.array.another_unit(spread=0.3), rig.mixtures(60, 1)
    assert replace(rig, array=other).scores(test).accuracy < 0.5
    assert adapted(rig, other, rig.tops[:3] / 2, 6).scores(test).accuracy >= 0.95


def test_more_of_the_same_does_no_harm():
    rig = bench()
    again = adapted(rig, rig.array, rig.tops[:2] / 2, 6)
    assert again.scores(rig.mixtures(60, 2)).accuracy >= 0.95


def test_a_stronger_exposure_widens_the_range():
    rig = bench()
    wider = adapted(rig, rig.array, np.outer([2, 3], rig.tops[0]), 6)
    for share in (0.2, 2.5):
        (found,) = wider.read(wider.responses(share * rig.tops[0]))[0].analytes
        assert not found.over_range
        assert found.concentration == pytest.approx(share * rig.tops[0, 0], rel=0.2)


def test_a_named_fingerprint_is_found_weaker_and_stronger_with_no_amount():
    rig = named(bench())
    for result in rig.read(rig.responses(np.outer([0.1, 0.33, 1], rig.tops[6]))):
        assert (result.status, amounts_in(result)) == ("identified", {rig.array.names[6]: None})


def test_exposures_give_a_named_gas_its_amounts():
    rig = named(bench())
    rig = adapted(rig, rig.array, np.outer([0.1, 0.4, 1], rig.tops[6]), 7)
    (result,) = rig.read(rig.responses(0.6 * rig.tops[6]))
    assert amounts_in(result) == pytest.approx({rig.array.names[6]: 0.6 * rig.tops[6, 6]}, rel=0.2)
