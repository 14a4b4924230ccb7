"""Opening a table, whose format is known by its first bytes and not by its name."""

from pathlib import Path

from enose_daemon.files.formats.captures import Capture
from enose_daemon.files.formats.delimited import DelimitedTable
from enose_daemon.files.formats.labview import SIGNATURE, LabviewText
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.paths import first_bytes
from enose_daemon.files.table import Table
from enose_daemon.files.text import TextFile
from enose_daemon.types.errors import InputError

_TDMS = b"TDSm"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_TABLES = {
    b"\x89MCAP": "a recording, not a table",
    b"enosemodel": "a model, not a table or a recording",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"PAR1": "a Parquet file. Save it as CSV",
    b"\x89HDF": "an HDF5 file. Save it as CSV",
    b"MATLAB": "a MATLAB file. Save it as CSV",
    b"\x93NUMPY": "a NumPy file. Save it as CSV",
    b"%PDF": "a PDF, not a table",
    b"\x89PNG": "a picture, not a table",
    b'{"': "JSON. Save it as CSV",
    b"[{": "JSON. Save it as CSV",
    b"<!DOCTYPE": "a web page, not a table",
    b"<?xml": "XML. Save it as CSV",
    b"versionhttps://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
}


def open_table(path: Path, options: ReadOptions) -> Table:
    start = first_bytes(path, 128)
    for signature, what in _NOT_TABLES.items():
        if b"".join(start.split()).startswith(signature):
            raise InputError(f"{path}: is {what}")
    if start.startswith(_TDMS):
        from enose_daemon.files.formats.tdms import TdmsTable

        return TdmsTable(path, options)
    if start.startswith(_WORKBOOKS):
        from enose_daemon.files.formats.workbook import SheetText

        return DelimitedTable(SheetText(path, options.sheet), options)
    text = TextFile(path, options.encoding)
    if start.decode(text.encoding, "ignore").lstrip("\ufeff").startswith(SIGNATURE):
        return DelimitedTable(LabviewText(text), options)
    if (capture := Capture(text, options.decimal)).is_needed:
        return DelimitedTable(capture, options, capture.layout)
    return DelimitedTable(text, options)
