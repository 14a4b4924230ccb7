"""Finding a user's files, and keeping output away from them."""

import re
from collections.abc import Iterable
from pathlib import Path

from enose_daemon.types.errors import InputError, explaining
from enose_drivers.text.cells import clean_text

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".lvm", ".tdms", ".mcap", ".xlsx", ".xls", ".ods"}
_DATA_SUFFIXES |= {".bmerawdata", ".jsonl", ".ndjson", ".libsvm", ".svm", ".gz"}
_NOT_DATA = re.compile(r"\.|~\$|__MACOSX|readme|license", re.IGNORECASE)


def first_bytes(path: Path, count: int = 32) -> bytes:
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device, which cannot be read twice"
        raise InputError(f"{path}: is {kind}. Give a file")
    with explaining(path), path.open("rb") as file:
        return file.read(count)


def data_files_in(folder: Path) -> list[Path]:
    return [p for p in _entries(folder) if p.suffix.casefold() in _DATA_SUFFIXES and p.is_file()]


def mcap_files_in(folder: Path) -> list[Path]:
    return [path for path in data_files_in(folder) if path.suffix.casefold() == ".mcap"]


def class_folders_in(folder: Path) -> dict[str, list[Path]]:
    """The data files in each subfolder that has some."""
    subfolders = (path for path in _entries(folder) if path.is_dir())
    return {path.name: files for path in subfolders if (files := data_files_in(path))}


def classes_by_folder(inputs: Iterable[Path]) -> dict[Path, str]:
    """The class of each file that an input holds in a subfolder, which is that folder's name."""
    return {
        file: clean_text(name)
        for folder in inputs
        if folder.is_dir()
        for name, files in class_folders_in(folder).items()
        for file in files
    }


def expand_folders(paths: Iterable[Path], but: Path | None = None) -> list[Path]:
    """A folder stands for its files, unless it is a daemon's one recording in MCAP files.

    `but` is left out: a log often lies among its recordings.
    """
    expanded = []
    for path in paths:
        if not path.is_dir() or mcap_files_in(path):
            expanded.append(path)
            continue
        classes = class_folders_in(path).values()
        files = [file for files in classes for file in files] or data_files_in(path)
        if not files:
            raise InputError(f"{path}: the folder holds no tables or recordings")
        expanded += files
    return [path for path in expanded if but is None or path.resolve() != but.resolve()]


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is also an input, so it is kept. Choose another name")
    if output.is_file() and first_bytes(output).startswith((b"enose model ", b"\x89MCAP")):
        raise InputError(f"{output}: is a model or a recording, so it is kept. Choose another name")


def _entries(folder: Path) -> list[Path]:
    """In the order that people count in: run2 comes before run10."""
    with explaining(folder):
        paths = [path for path in folder.iterdir() if not _NOT_DATA.match(path.name)]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.name))
