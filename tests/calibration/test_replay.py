from enose_daemon import api
from enose_daemon.calibration.replay import replay
from enose_sim import FilmArray
from enose_sim.scenarios import in_turn
from enose_sim.writers import write_bench
from tests.cli.running import in_process

ARRAY = FilmArray(8, 1, noise=5e-5)


def bench(folder, amounts):
    return write_bench(folder, ARRAY, in_turn([{ARRAY.names[0]: ppm} for ppm in amounts]))


def test_the_replay_counts_exposures_and_false_events_and_times_them(tmp_path):
    recording, log = bench(tmp_path, [10, 30, 100] * 3)
    done = api.calibrate(recording, exposures=log, engine="forward")
    counts, lesson = done.model.scores.replay, done.lesson
    assert (counts.exposures, counts.noticed, counts.measured, counts.false_events) == (9, 9, 9, 0)
    assert 0 <= counts.delay < 30
    unlogged = replay(done.model, lesson.recordings, lesson.exposures[:-1], lesson.examples, ())
    assert unlogged.false_events == 1


def test_a_model_that_misses_its_own_exposures_says_so_first(tmp_path, capsys):
    recording, log = bench(tmp_path, [0.001, 30, 100] * 3)
    in_process(
        "calibrate", recording, "--exposures", log, "-o", tmp_path / "m", "--engine", "forward"
    )
    said = capsys.readouterr().out
    assert said.startswith("Warning: This model missed 3 of its own 9 exposures")
    assert "Replay of 9 exposures: 6 noticed" in said
