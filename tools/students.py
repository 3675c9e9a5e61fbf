"""Copy the course to a folder, with the chapters' solutions and stored outputs taken out."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools.exercises import split
from tools.notebooks import (
    BLANK,
    CHECK,
    EXPLANATION,
    NOTEBOOKS,
    SOLUTION,
    Notebook,
    chapters,
    new_cell,
    read,
    write,
)

PROMPT = (
    "**Your written answer.** *Double-click here, and give your reasoning in words and formulas.*"
)
_NOT_FOR_STUDENTS = ("theme", "slides", "marking", "contents.yml")


class Copy(NamedTuple):
    notebooks: Path
    kept: int  # How many files were there already.


def without_solutions(chapter: Notebook) -> Notebook:
    """The student's copy, with a cell for each written answer."""
    cells, exercises = [], iter(split(chapter)[1])
    for cell in chapter["cells"]:
        source = cell["source"]
        if EXPLANATION.search(source) or SOLUTION.search(source):
            continue
        if cell["cell_type"] == "code":
            cell = cell | {"outputs": [], "execution_count": None}
        if BLANK.search(source) or CHECK.search(source):
            cell = cell | {"metadata": {"deletable": False}}
        cells.append(cell)
        if CHECK.search(source) and next(exercises).has_written_part:
            cells.append(new_cell(PROMPT, f"{cell['id']}-words"))
    return chapter | {"cells": cells}


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        is_private = any(part[0] == "." or part == "__pycache__" for part in parts)
        if path.is_file() and not is_private and parts[0] not in _NOT_FOR_STUDENTS:
            yield path.relative_to(folder)


def copy_course(target: Path, overwrite: bool = False, source: Path = NOTEBOOKS) -> Copy:
    """Write the notebooks, and beside them the benchmarks, whose results the guides read."""
    lessons, kept = {source / page for page in chapters(source)}, 0
    for name, folder in {"notebooks": source, "benchmarks": source.parent / "benchmarks"}.items():
        for file in _files(folder):
            original, copy = folder / file, target / name / file
            if copy.exists() and not overwrite:
                kept += 1
            elif original in lessons:
                write(copy, without_solutions(read(original)))
            else:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, copy)
    return Copy(target / "notebooks", kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--overwrite", action="store_true", help="replace files, and work in them")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if folder == NOTEBOOKS.resolve().parent or folder.is_relative_to(NOTEBOOKS.resolve()):
        parser.error("the copy needs a folder of its own, outside nbs/")
    notebooks, kept = copy_course(arguments.folder, arguments.overwrite)
    print(f"The course is in {notebooks}." + f" Kept {kept} files as they were." * bool(kept))


if __name__ == "__main__":
    main()
