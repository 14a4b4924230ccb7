import numpy as np

from enose_daemon.inference.forward.batch import gather
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.screening import shortlist
from enose_daemon.types.pattern import Pattern
from tests.inference.forward.bench import bench


def test_the_shortlist_has_clean_air_the_true_set_and_no_set_twice():
    rig = bench()
    library, amounts = Library(rig.engine), rig.mixtures(30, 3)
    batch = gather(library, [Pattern(response=row) for row in rig.responses(amounts)])
    for truth, sets in zip(amounts, shortlist(library, batch)[0], strict=True):
        listed = [tuple(gases[gases < library.count]) for gases in sets]
        assert listed[0] == ()
        assert tuple(np.flatnonzero(truth)) in listed
        assert len(set(listed)) == len(listed)
