import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from riskglass.data.io import limits
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from tests.data.tables import CLEAN, cycled

UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
for path in sys.argv[1:]:
    try:
        print(read_cohort(path, "diagnosis"))
    except DataError as error:
        print(error)
"""


def sparse_file(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def archive_of_spaces(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1000)
        archive.filelist[0].file_size = limits.UNPACKED_BYTES + 1


def far_cell(path, place):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[place] = "diagnosis", 1
    book.save(path)


TOO_LARGE = {
    "bytes": lambda path: sparse_file(path, limits.FILE_BYTES + 1),
    "line longer": lambda path: sparse_file(path, limits.FILE_BYTES),
    "rows or more": lambda path: path.write_text("diagnosis,a\n" + "1,2\n" * (limits.ROWS + 100)),
    "columns": lambda path: path.write_text((";".join(map(str, range(limits.COLUMNS + 1))) + "\n") * 3),
    "cells,": lambda path: path.write_text("diagnosis" + ",a" * 999 + "\n" * 300_000),
    "unpacked": archive_of_spaces,
    "cells in its sheets": lambda path: far_cell(path, "U1000000"),
    "limit is 20,000,000": lambda path: far_cell(path, "XFD1048576"),
    "rows,": lambda path: pq.write_table(pa.table({"diagnosis": pa.nulls(limits.ROWS + 1, pa.int8())}), path),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_file_past_a_limit_is_refused_under_a_2_gb_cap(tmp_path):
    paths = [tmp_path / str(number) for number in range(len(TOO_LARGE))]
    for write, path in zip(TOO_LARGE.values(), paths, strict=True):
        write(path)
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *paths, CLEAN], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    *refusals, read = done.stdout.splitlines()
    for what, refusal in zip(TOO_LARGE, refusals, strict=True):
        assert what in refusal
        assert "limit" in refusal
    assert "140 rows" in read


def test_too_many_levels_or_classes_are_refused(table):
    table = table.iloc[cycled(range(140), 1400).astype(int)].assign(code=[f"c{row}" for row in range(1400)])
    with pytest.raises(DataError, match="1,400 levels, and the limit for a predictor is 1,000"):
        read_cohort(table, "diagnosis", include=["code"])
    with pytest.raises(DataError, match="limit is 50 classes"):
        read_cohort(table, "code")
