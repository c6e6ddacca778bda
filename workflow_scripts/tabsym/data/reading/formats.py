"""What kind of file this is, by its first bytes."""

import re

from tabsym.errors import TabsymError

_READ = {
    rb"PK(\x03\x04|\x05\x06)": "xlsx",  # unpacking leaves no other zip file
    rb"PAR1(\x15|.*PAR1\Z)": "Parquet",  # a CSV file may start with a column PAR1
    rb"ARROW1\0|FEA1.*FEA1\Z": "Feather",
    rb"ORC.*\x03ORC.\Z": "ORC",
    rb"<stata_dta>|[\x66-\x73][\0-\x02]\x01\0": "Stata",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIBRARY": "XPORT",
}
_REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (xls), or has a password. Open it in Excel",
    rb"(?i:\s*<(!doctype|html|\?xml|table))": "a web page or XML. Load it with pandas.read_html",
    rb'\s*(\[\s*)?\{\s*"': "JSON. Load it with pandas.read_json",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"\$FL[23]@": "from SPSS. Load it with pandas.read_spss",
    rb"HEADER RECORD\*{7}LIBV8": "SAS XPORT 8. Load it with pyreadstat.read_xport",
    rb"RD[ABX][23]\n|[BX]\n\0\0\0[\x02\x03]": "RData or RDS. Load it in R, by load or readRDS",
    rb"\x80[\x02-\x05]": "a pickle, which can run code. If you trust it, load it in Python",
    rb"\x89HDF\r\n": "HDF5. Load it with pandas.read_hdf",
    rb"\x93NUMPY": "a NumPy array. Load it with numpy.load",
    rb"MATLAB \d.\d MAT": "from MATLAB. Load it with scipy.io.loadmat",
    rb"SQLite format 3\0": "an SQLite database. Load a table with pandas.read_sql",
}


def format_of(content: bytes) -> str | None:
    """None for text."""
    return next((kind for start, kind in _READ.items() if re.match(start, content, re.S)), None)


def refuse_other_formats(content: bytes) -> None:
    for start, cause in _REFUSED.items():
        if re.match(start, content[:1000]):
            raise TabsymError(f"The file is {cause}, and save the table as CSV or Parquet.")
