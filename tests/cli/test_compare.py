import json

import pytest
from matplotlib.image import imread

from enose_daemon.cli.compare import compare
from enose_daemon.types.errors import InputError
from tests.stream.sniffing import write_classes

AWKWARD = ["$\\frac{$", "_<b>x</b>", "匂い"]


def table(folder, each=4):
    rows = [
        f"{name},{1 + k + n / 50},{3 - k + n % 2 / 40},{'' if n == 1 else k % 2}"
        for k, name in enumerate(AWKWARD)
        for n in range(each)
    ]
    path = folder / "odours.csv"
    path.write_text("\n".join(["label,a,b,c", *rows]), encoding="utf-8")
    return path


def test_a_table_gives_a_ranking_and_plots_whatever_its_names(tmp_path, capsys):
    compare(table(tmp_path), repeats=1, jobs=1, plots=tmp_path / "new" / "plots")
    printed = capsys.readouterr().out
    assert "12 examples" in printed
    assert "LSR-PCA + kNN" in printed
    pictures = sorted((tmp_path / "new" / "plots").iterdir())
    assert [p.stem for p in pictures] == [
        "accuracy",
        "confusion",
        "learning",
        "noise",
        "projections",
    ]
    assert all(imread(picture).std() > 0 for picture in pictures)


def test_a_folder_of_sniffs_gives_a_line_for_each_method(tmp_path, capsys):
    compare(write_classes(tmp_path, each=3), repeats=1, jobs=1, json=True)
    lines = {line["method"]: line for line in map(json.loads, capsys.readouterr().out.splitlines())}
    assert "combined features" in lines
    committee = lines["committee of changes"]
    assert committee["accuracy"] > 0.8
    assert sum(cell["count"] for cell in committee["confusion"]) == 12
    assert [share for share, _ in committee["learning"]] == [0.25, 0.5, 0.75, 1]


def test_too_few_examples_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"odours\.csv: no example can be held out"):
        compare(table(tmp_path, each=1))


def test_a_file_in_the_place_of_the_plots_is_left_alone(tmp_path):
    path = table(tmp_path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="cannot create"):
        compare(path, plots=path)
    assert path.read_bytes() == before
