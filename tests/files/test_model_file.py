import subprocess
import sys

import pytest

from enose_daemon.files.model_file import model_bytes, read_model, write_model
from enose_daemon.types.errors import InputError
from tests.files.bench import model


def test_a_model_comes_back_the_same(tmp_path):
    for _ in range(2):
        write_model(tmp_path / "m.enose", model())
    assert model_bytes(read_model(tmp_path / "m.enose")) == model_bytes(model())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda raw: raw[:-9], "damaged"),
        (lambda raw: raw[:900] + bytes([raw[900] ^ 1]) + raw[901:], "damaged"),
        (lambda raw: b"time,a\n", "not a model"),
        (lambda raw: raw.replace(b"model 2", b"model 3"), "version 3"),
    ],
)
def test_a_bad_model_is_refused(saved, damage, cause):
    with pytest.raises(InputError, match=cause):
        read_model(saved(damage(model_bytes(model()))))


@pytest.mark.parametrize("content", [b"time,a\n0,1\n", b"enose model 3\n..."])
def test_a_model_replaces_neither_data_nor_a_newer_model(saved, content):
    path = saved(content)
    with pytest.raises(InputError):
        write_model(path, model())
    assert path.read_bytes() == content


def test_what_the_monitor_uses_loads_no_table_library():
    modules = ", ".join(f"enose_daemon.files.{m}" for m in ("model_file", "mcap", "replay", "text"))
    code = f"import sys, {modules}; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
