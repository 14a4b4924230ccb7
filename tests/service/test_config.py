import re

import pytest

from enose_daemon.service.config import load_config
from enose_daemon.service.device import make_driver
from enose_daemon.types.errors import InputError

CONFIG = """\
name = "Küche"  # 20 °C
model = "models/cabin.enose"

[device]
driver = "replay"
path = "flight.csv"

[bus]
publish = "tcp://localhost:6000"
control = "ipc://control"

[[alarm]]
analyte = "ammonia"
above = 20
"""


def load(folder, text=CONFIG, encoding="utf-8"):
    path = folder / "cabin.toml"
    path.write_bytes(text.encode(encoding))
    config = load_config(path)
    return config, make_driver(config, path)


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("c")  # short enough for an ipc path


def test_paths_are_relative_to_the_file(folder):
    config, driver = load(folder)
    assert config.model == folder / "models/cabin.enose"
    assert config.state_dir == folder / "cabin.state"
    assert driver.settings.path == folder / "flight.csv"
    assert config.bus.control == f"ipc://{folder}/control"
    assert config.bus.publish == "tcp://127.0.0.1:6000"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_reads_the_file_as_any_editor_saves_it(folder, encoding, newline):
    config, _ = load(folder, CONFIG.replace("\n", newline), encoding)
    assert config.name == "Küche"
    assert config == load(folder)[0]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("model =", "modle =", "unknown key `modle`. Did you mean `model`?"),
        ("[[alarm]]", "[[alarms]]", "unknown key `alarms`. Did you mean `alarm`?"),
        ("publish", "Publish", "[bus]: unknown key `Publish`. Did you mean `publish`?"),
        ("above", "abov", "[[alarm]] number 1: unknown key `abov`. Did you mean `above`?"),
        ("path", "pth", "[device]: unknown key `pth`. Did you mean `path`?"),
        ("above = 20", 'above = 20\nstate_dir = "s"', "`state_dir` belongs above the first table"),
        ("[[alarm]]", "[alarm]", "write each as [[alarm]]"),
        ('"replay"', '"replai"', "no driver 'replai'. Did you mean `replay`?"),
        ('driver = "replay"', "", "[device]: `driver` is missing"),
        ("above = 20", "", "[[alarm]] number 1: `above` is missing"),
        ("above = 20", "above = nan", "above = nan"),
        ("above = 20", "above = 2,5", "line 14"),
        ("above = 20", "above =\xa020", r"'above =\xa020'"),
        ("tcp://localhost:6000", "6000", "write tcp://ADDRESS:PORT"),
        ("localhost", "0.0.0.0", "needs keys"),
        ("localhost", "*", "needs keys"),
        ("localhost", "127.0.0.1.example.org", "needs keys"),
        ("ipc://control", "tcp://127.0.0.1:6000", "an endpoint of their own"),
        ("ipc://control", "ipc://" + "x" * 100, "over 107 bytes"),
        ("[bus]", "[workers]\ncount = 0\n[bus]", "needs a `workers` endpoint"),
    ],
)
def test_a_mistake_is_told_with_its_place_and_remedy(folder, old, new, told):
    with pytest.raises(InputError, match=re.escape(told)) as refusal:
        load(folder, CONFIG.replace(old, new))
    assert str(refusal.value).startswith(str(folder / "cabin.toml"))


@pytest.mark.parametrize("text", ["", "\0\1\2", "a = " + "[" * 5000, "#\n" * 600_000], ids=len)
def test_what_is_no_config_is_refused(folder, text):
    with pytest.raises(InputError, match=r"cabin\.toml"):
        load(folder, text)
