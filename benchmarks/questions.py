"""The questions that the reader asks about published tables, each read from its raw file with only its outcome named.

    python benchmarks/questions.py FOLDER [--evidence] [--only NAME...]

FOLDER holds `catalog.json`, and may hold `followup/catalog.json`. A file with no row of column names is given them.
A question that stops the reading gets its likeliest answer, so that those behind it are counted too.
"""

import argparse
import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from riskglass.data.inspection import inspect_table
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from riskglass.questions import Question


def tables(folder: Path) -> Iterator[tuple[str, Path, ReadSettings]]:
    for prefix in ("", "followup/"):
        if (catalog := folder / prefix / "catalog.json").exists():
            for entry in json.loads(catalog.read_text(encoding="utf-8")):
                names = entry.get("read_csv", {}).get("names", ())
                settings = ReadSettings(outcome=entry.get("target", "status"), names=names)
                yield prefix + entry["name"], catalog.parent / entry["file"], settings


def questions_about(path: Path, settings: ReadSettings) -> list[Question]:
    """Every question on the way to a cohort, if each gets its likeliest answer."""
    asked: dict[tuple[str, str | None], Question] = {}
    while True:
        try:
            questions = inspect_table(path, settings).questions
        except DataError as error:
            questions = error.questions
        asked = {(question.code, question.column): question for question in questions} | asked
        answered = settings.answered(question.likeliest for question in questions if question.likeliest)
        if answered == settings:
            return list(asked.values())
        settings = answered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evidence", action="store_true", help="also print why each question is asked")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only the tables with these names")
    arguments = parser.parse_args()
    counts = []
    for name, path, settings in tables(arguments.folder):
        if arguments.only and name not in arguments.only:
            continue
        questions = questions_about(path, settings)
        counts.append(len(questions))
        asked = "; ".join(f"{each.code} ({each.column})" if each.column else each.code for each in questions)
        print(f"{name}: {asked or 'none'}", flush=True)
        for question in questions if arguments.evidence else ():
            print(f"    {question.evidence}")
    print(f"{sum(counts)} questions on {len(counts)} tables: median {statistics.median(counts):g}, most {max(counts)}")


if __name__ == "__main__":
    main()
