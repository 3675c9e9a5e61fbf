"""Copy the course to a folder, with the chapters' solutions and stored outputs taken out."""

from __future__ import annotations

import argparse
import shutil
from pathlib import Path

from tools.notebooks import (
    BLANK,
    CHECK,
    EXPLANATION,
    NOTEBOOKS,
    SOLUTION,
    Notebook,
    chapters,
    read,
    write,
)

_NOT_FOR_STUDENTS = ("theme", "slides", "marking")


def without_solutions(chapter: Notebook) -> Notebook:
    """The student's copy, with its blanks and self-checks marked as nbgrader expects."""
    cells, exercise = [], 0
    for cell in chapter["cells"]:
        if EXPLANATION.search(cell["source"]) or SOLUTION.search(cell["source"]):
            continue
        if cell["cell_type"] == "code":
            cell = cell | {"outputs": [], "execution_count": None}
        is_blank, is_check = (bool(mark.search(cell["source"])) for mark in (BLANK, CHECK))
        if is_blank or is_check:
            exercise += is_blank
            role = {
                "schema_version": 3,
                "solution": is_blank,
                "grade": is_check,
                "locked": is_check,
            }
            role["grade_id"] = f"{'answer' if is_blank else 'exercise'}-{exercise}"
            if is_check:
                role["points"] = 1
            cell = cell | {"metadata": {"nbgrader": role, "deletable": False}}
        cells.append(cell)
    return chapter | {"cells": cells}


def copy_course(target: Path, overwrite: bool = False) -> int:
    """Write the copy, and return how many files were kept because they were already there."""
    lessons, kept = set(chapters()), 0
    for source in NOTEBOOKS.rglob("*"):
        page = source.relative_to(NOTEBOOKS)
        is_private = any(part[0] in "._" or part in _NOT_FOR_STUDENTS for part in page.parts)
        if source.is_dir() or is_private or source.suffix == ".yml":
            continue
        if (target / page).exists() and not overwrite:
            kept += 1
        elif page in lessons:
            write(target / page, without_solutions(read(source)))
        else:
            (target / page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target / page)
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--overwrite", action="store_true", help="replace files, and work in them")
    arguments = parser.parse_args()
    if arguments.folder.resolve().is_relative_to(NOTEBOOKS.resolve()):
        parser.error("the copy must go outside nbs/")
    kept = copy_course(arguments.folder, arguments.overwrite)
    print(
        f"The course is in {arguments.folder}." + f" Kept {kept} files as they were." * bool(kept)
    )


if __name__ == "__main__":
    main()
