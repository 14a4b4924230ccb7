"""A folder with one subfolder of sniffs for each class, as the log that it stands for."""

from collections.abc import Sequence
from pathlib import Path

from enose_daemon.files.cells import clean_text
from enose_daemon.files.paths import class_folders_in
from enose_daemon.types.exposure import Exposure


def exposures_from_folders(inputs: Sequence[Path]) -> list[Exposure]:
    return [
        Exposure(clean_text(name), recording=file)
        for folder in inputs
        if folder.is_dir()
        for name, files in class_folders_in(folder).items()
        for file in files
    ]
