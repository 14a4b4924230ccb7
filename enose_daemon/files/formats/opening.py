"""Opening a table, whose format is known by its first bytes and not by its name."""

import re
from pathlib import Path

from enose_daemon.files.formats import bosch, labview, libsvm
from enose_daemon.files.formats.captures import Capture
from enose_daemon.files.formats.delimited import DelimitedTable
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.paths import first_bytes
from enose_daemon.files.table import Table, refuse
from enose_daemon.files.text import GZIP, TextFile, unpacked_start

_TDMS = b"TDSm"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNPACK = "Unpack it first"
_NOT_TABLES = {
    b"\x89MCAP": "a recording, not a table",
    b"enosemodel": "a model, not a table or a recording",
    b"BZh91AY": f"compressed with bzip2. {_UNPACK}",
    b"\xfd7zXZ": f"compressed with xz. {_UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    b"7z\xbc\xaf": f"a 7-Zip archive. {_UNPACK}",
    b"Rar!": f"a RAR archive. {_UNPACK}",
    b"PAR1": "a Parquet file. Save it as CSV, as with polars.read_parquet(FILE).write_csv(OUT)",
    b"ARROW1": "a Feather file. Save it as CSV, as with polars.read_ipc(FILE).write_csv(OUT)",
    b"\x89HDF": "an HDF5 file. Save it as CSV, as with h5py and numpy.savetxt",
    b"CDF\x01": "a netCDF file. Save it as CSV, as with xarray's to_dataframe().to_csv(OUT)",
    b"MATLAB": "a MATLAB file. Save it as CSV, with writetable or writematrix",
    b"\x93NUMPY": "a NumPy file. Save it as CSV, with numpy.savetxt",
    b"\x80\x04\x95": "a Python pickle. Load it where it was made, and save it as CSV",
    b"\x80\x05\x95": "a Python pickle. Load it where it was made, and save it as CSV",
    b"SQLiteformat3": "an SQLite database. Save a table as CSV, with sqlite3 -header -csv",
    b"RDX": "an R data file. Save it as CSV, with write.csv",
    b"@relation": "an ARFF file. Save it as CSV, with Weka's CSVSaver",
    b"%PDF": "a PDF, not a table",
    b"\x89PNG": "a picture, not a table",
    b"\xff\xd8\xff": "a picture, not a table",
    b"<!DOCTYPE": "a web page, not a table",
    b"<?xml": "XML. Open it in a spreadsheet, and save it as CSV",
    b"versionhttps://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
}
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def open_table(path: Path, options: ReadOptions) -> Table:
    start = unpacked_start(path)
    for signature, what in _NOT_TABLES.items():
        if b"".join(start[:128].split()).startswith(signature):
            refuse(f"{path}: is {what}")
    is_binary = start.startswith((_TDMS, *_WORKBOOKS))
    if start[257:262] == b"ustar" or (is_binary and first_bytes(path).startswith(GZIP)):
        refuse(f"{path}: is an archive. {_UNPACK}")
    if start.startswith(_TDMS):
        from enose_daemon.files.formats.tdms import TdmsTable

        return TdmsTable(path, options)
    if start.startswith(_WORKBOOKS):
        from enose_daemon.files.formats.workbook import SheetText

        return DelimitedTable(SheetText(path, options.sheet), options)
    text = TextFile(path, options.encoding)
    return _open_text(text, start.decode(text.encoding, "ignore").lstrip("\ufeff"), options)


def _open_text(text: TextFile, start: str, options: ReadOptions) -> Table:
    lines = [line for line in start.splitlines() if line.strip() and not line.startswith("#")]
    if start.startswith(labview.SIGNATURE):
        return DelimitedTable(labview.LabviewText(text, start), options)
    if bosch.SIGNATURE.match(start):
        rows = bosch.BoschText(text)
        table = DelimitedTable(rows, options, rows.layout)
        table.heater_profiles = rows.profiles
        return table
    if lines and libsvm.LINE.fullmatch(lines[0]):
        features = libsvm.LibsvmText(text, lines[0], options.model_channels)
        table = DelimitedTable(features, options, features.layout)
        table.holds_patterns = True
        return table
    are_json_lines = sum(line.startswith("{") and line.rstrip().endswith("}") for line in lines) > 1
    if _JSON.match(start) and not are_json_lines:
        refuse(
            f"{text.path}: is one JSON document. Save it as CSV, or with one sample on each line, "
            "as `jq -c '.[]'` does for a list"
        )
    if (capture := Capture(text, options)).is_needed:
        return DelimitedTable(capture, options, capture.layout)
    return DelimitedTable(text, options)
