from benchmarks.soak.campaign import soak


def test_a_short_campaign_breaks_no_promise(tmp_path):
    tally, violations = soak(tmp_path, faults=14, seed=1)
    assert not violations
    assert tally["faults"] >= 14
    assert tally["journaled event.start"]
    assert tally["fail the notifier's command"] and tally["alerts delivered"]
