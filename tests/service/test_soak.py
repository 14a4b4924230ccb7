from benchmarks.soak.campaign import soak


def test_a_short_campaign_breaks_no_promise(tmp_path):
    tally, violations = soak(tmp_path, faults=12, seed=1)
    assert not violations
    assert tally["faults"] >= 12
    assert tally["journaled event.start"]
