import json

import pytest

from enose_daemon.messages import envelope
from enose_daemon.types.errors import InputError
from enose_daemon.views.watch import notifier
from enose_daemon.views.watch.bookmark import Bookmark

SILENCE = envelope("silence", "cabin", 0.0, {"text": "$(touch surprise); no word"})


@pytest.fixture(autouse=True)
def hurry(monkeypatch, tmp_path):
    monkeypatch.setattr(notifier, "PAUSES", (0, 0, 0))
    monkeypatch.chdir(tmp_path)


def test_a_command_that_fails_is_tried_again_and_the_message_stays_data(tmp_path):
    command = "if test -e tried; then cat >> told; else touch tried; false; fi"
    notifier.Notifier(command, resuming=True).take(SILENCE)
    assert json.loads((tmp_path / "told").read_text())["summary"] == SILENCE["text"]
    assert not (tmp_path / "surprise").exists()


def test_a_command_that_hangs_is_stopped_and_reported(monkeypatch, caplog):
    monkeypatch.setattr(notifier, "TIME_LIMIT", 0.05)
    notifier.Notifier("sleep 1000", resuming=True).take(SILENCE)
    assert ["stopped after" in line for line in caplog.messages] == [True, False]
    assert "nobody was told" in caplog.messages[-1]


@pytest.mark.parametrize(
    ("text", "cause"), [("my notes", "not a bookmark"), ('{"bookmark": 2}', "version 2")]
)
def test_a_file_that_is_not_our_bookmark_is_left_alone(tmp_path, text, cause):
    (path := tmp_path / "place.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Bookmark(path)
    assert path.read_text() == text
