"""Damage simulated tables at random. Each must be read soundly, or be refused with a RiskglassError.

    python fuzz/reader.py --seconds 600 --seed 0 [FILE ...]

The FILEs are damaged too: give some for the formats that no library here can write, .xls and .sas7bdat.
Cases run in a child process, so a crash or a hang is a failure like any other. A failing file is kept.
"""

import argparse
import csv
import faulthandler
import io
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyreadstat

from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.conform.new_patients import conform
from riskglass.data.export import write_table
from riskglass.data.inspection import inspect_table
from riskglass.data.reading import read_cohort
from riskglass.data.schema import Schema
from riskglass.data.settings import ReadSettings
from riskglass.errors import RiskglassError

HANG_SECONDS = 60
ODD_CELLS = [
    *[
        "",
        " ",
        "NA",
        "?",
        "-",
        "+",
        "none",
        "Unknown",
        "inf",
        "nan",
        "1e308",
        "-1e308",
        "1e-320",
        "1e999",
        "999",
        "-99",
    ],
    *["0", "1", "2", "<5", ">0", "<-1", "≤0,5", "1,234", "1.234", "1.234,5", "5 mg", "5 %", "9" * 30, "٣", "²", "0x1F"],
    *["2020-02-30", "01/02/2020", "13/13/13", "9999-12-31", "0001-01-01", "25:61", "10:30", "1 Jan 20", "I", "stage 2"],
    *["Total", "Mean", "n", "outcome", "age", "id", "date", "time", "(rare levels)", "Yes", "Mild", "<50", "50-60"],
    *['"', "'", ",", ";", "\t", "\n", "\r", "\0", "=1+1", "{0}", "[x]", "\\", "é", "💊", "\ufeff", "a" * 300, "P1_1"],
]
ODD_SETTINGS = [
    *[
        {"patient": "id"},
        {"patient": "age"},
        {"patient": "id", "patient_pattern": r"(\d)?"},
        {"independent_rows": True},
    ],
    *[{"outcome": "age"}, {"outcome": "grade"}, {"outcome": "date"}, {"outcome": None}, {"event": "1"}],
    *[{"task": task} for task in ("binary", "multiclass", "continuous")],
    *[{"header": row} for row in (0, 1, 3, 61)],
    *[{"header_rows": 2}, {"header_rows": 99}, {"last_row": 12}, {"names": list("abcdefg")}, {"separator": "1"}],
    *[{"decimal": ","}, {"decimal": "."}, {"encoding": "utf-16"}, {"encoding": "hex"}, {"date_order": "day-first"}],
    *[{"include": ["date", "id"]}, {"set_aside": ["date", "sex"]}, {"exclude": ["age"]}, {"missing": ["0", "M"]}],
    *[{"kinds": {"age": "ordinal", "grade": "numeric"}}, {"levels": {"grade": ["Mild", "None"]}}, {"sheet": "1"}],
    *[{"recode": {"sex": {"F": ""}}}, {"units": {"crp": {"mg": 1, "%": 1e300}}}, {"not_missing": ["NA", "999"]}],
]


def simulated_table() -> pd.DataFrame:
    rng, n = np.random.default_rng(0), 60
    columns = {
        "id": [f"P{row // 2}" for row in range(n)],
        "date": pd.date_range("2020-01-01", periods=n).strftime("%Y-%m-%d"),
        "age": rng.integers(40, 90, n),
        "sex": rng.choice(["F", "M"], n),
        "grade": rng.choice(["None", "Mild", "Severe"], n),
        "crp": rng.lognormal(2, 1, n).round(1),
        "outcome": rng.integers(0, 2, n),
    }
    return pd.DataFrame(columns)


def write_open_document(rows: list[list[str]], path: Path) -> None:
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(cell.format(escape(c)) for c in row)}</table:table-row>" for row in rows)
    write_sheet_xml(body, path)


def write_sheet_xml(rows: str, path: Path) -> None:
    spaces = [f'xmlns:{tag}="urn:oasis:names:tc:opendocument:xmlns:{tag}:1.0"' for tag in ("office", "table", "text")]
    content = f'<office:body {" ".join(spaces)}><table:table table:name="1">{rows}</table:table></office:body>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", content)


def write_samples(table: pd.DataFrame, folder: Path) -> list[Path]:
    labels = {"variable_value_labels": {"outcome": {0: "Control", 1: "Case"}}}
    table.to_csv(folder / "plain.csv", index=False)
    table.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")
    table.to_csv(folder / "wide.txt", index=False, sep="\t", encoding="utf-16")
    table.to_parquet(folder / "table.parquet")
    write_table(table, folder / "table.xlsx")
    write_open_document(as_rows(table), folder / "table.ods")
    pyreadstat.write_sav(table, folder / "table.sav", missing_ranges={"age": [99]}, **labels)
    pyreadstat.write_sav(table, folder / "table.zsav", compress=True, **labels)
    pyreadstat.write_dta(table, folder / "table.dta", **labels)
    pyreadstat.write_xport(table, folder / "table.xpt")
    return sorted(folder.iterdir())


def as_rows(table: pd.DataFrame) -> list[list[str]]:
    return [list(table.columns), *table.astype(str).to_numpy().tolist()]


def damaged_cells(table: pd.DataFrame, rng: random.Random) -> bytes:
    """Well-formed text with odd content, which gets much further into the reader than odd bytes do."""
    rows = as_rows(table)[: rng.choice([61, 61, 61, 61, 12, 3, 2])]
    for _ in range(rng.choice([1, 2, 5])):
        row, place, odd = rng.choice(rows), rng.randrange(7), rng.sample(ODD_CELLS, rng.choice([1, 2, 3, 15]))
        match rng.randrange(8):
            case 0:
                rows.insert(rng.choice([0, 1, len(rows)]), rng.choices([*odd, ""], k=rng.choice([1, 2, 7, 7])))
            case 1:
                rows[0][place : place + 1] = odd[:1]
            case 2:
                rows = [row[: max(place, 1)] for row in rows]
            case 3:
                rows.insert(rng.randrange(len(rows)), list(row))
            case _:
                share = rng.choice([0.03, 0.5, 1])
                for row in rows[1:]:
                    if place < len(row) and rng.random() < share:
                        row[place] = rng.choice(odd)
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",,;\t| ")).writerows(rows)
    return text.getvalue().encode()


def damaged_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 3, 20])):
        start = rng.randrange(min(len(data), rng.choice([400, len(data)])) + 1)
        length = rng.choice([0, 1, 1, 4, 8, 100, len(data)])
        fills = [rng.randbytes(min(length, 8)), b"\xff" * min(length, 8), b"\xff\xff\xff\x7f", bytes(min(length, 100))]
        fills += [b"", data[start : start + 100] * 3, rng.choice(ODD_CELLS).encode(), b"999999"]
        fill = rng.choice(fills)
        data = data[:start] + fill + data[start + rng.choice([length, len(fill), len(fill)]) :]
    return data


def damaged_archive(data: bytes, rng: random.Random) -> bytes:
    """Damage inside a member, with a correct checksum, so that it reaches the parser."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        members = old.infolist()
        victim = rng.choices(members, [member.file_size + 1 for member in members])[0]
        for member in members:
            new.writestr(
                member.filename, damaged_bytes(old.read(member), rng) if member is victim else old.read(member)
            )
    return result.getvalue()


def try_reading(path: Path, schema: Schema, rng: random.Random) -> None:
    changes = {key: value for odd in rng.sample(ODD_SETTINGS, rng.choice([0, 0, 1, 2])) for key, value in odd.items()}
    settings = ReadSettings.model_validate({"outcome": "outcome"} | changes)
    match rng.randrange(5):
        case 0:
            inspect_table(path, settings)
        case 1:
            conformed = conform(path, schema, settings)
            assert len(conformed.warnings) == len(conformed.matrix)
            assert not np.isinf(conformed.matrix).any()
        case 2:
            assert np.isfinite(read_new_cohort(path, schema, settings).cohort.outcome).all()
        case _:
            cohort = read_cohort(path, settings=settings)
            assert not np.isinf(cohort.matrix).any()
            assert np.isfinite(cohort.outcome).all()
            assert len(cohort.predictors) == len(cohort.table) == len(cohort.patients) == len(cohort.outcome)


def run_cases(options: argparse.Namespace) -> int:
    warnings.simplefilter("error", RuntimeWarning)
    table = simulated_table()
    (options.folder / "samples").mkdir()
    samples = [path.read_bytes() for path in [*write_samples(table, options.folder / "samples"), *options.files]]
    schema = read_cohort(table, "outcome").schema
    results: Counter[str] = Counter()
    deadline = time.monotonic() + options.seconds
    for case in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(options.first)):
        rng, path = random.Random(f"{options.seed} {case}"), options.folder / f"case-{case}"
        sample = rng.choice(samples)
        damage = damaged_archive if sample.startswith(b"PK") and rng.random() < 0.7 else damaged_bytes
        path.write_bytes(damaged_cells(table, rng) if rng.random() < options.text_share else damage(sample, rng))
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            try_reading(path, schema, rng)
            results["read"] += 1
        except RiskglassError:
            results["refused"] += 1
        except Exception:
            results["failed"] += 1
            print(f"Case {case} failed, on {path}:\n{traceback.format_exc(-3)}")
            continue
        path.unlink()
    print(
        f"{results.total():,} cases: "
        + ", ".join(f"{results[kind]:,} {kind}" for kind in ("read", "refused", "failed"))
    )
    return bool(results["failed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the case to start from")
    parser.add_argument("--text-share", type=float, default=0.7, help="the share of cases that are odd cells in CSV")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        sys.exit(run_cases(options))
    folder = Path(tempfile.mkdtemp(prefix="riskglass-fuzz-"))
    status = subprocess.run([sys.executable, "-X", "faulthandler", *sys.argv, "--folder", folder]).returncode
    if status:
        sys.exit(f"Failed with status {status}. The failing files are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
