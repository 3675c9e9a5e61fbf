"""Copy the course to a folder, with the chapters' solutions and stored outputs taken out."""

from __future__ import annotations

import argparse
import os
import re
import shutil
from collections.abc import Iterator
from functools import partial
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
    pages,
    prose,
    read,
    write,
)

PROMPT = (
    "**Your written answer.** *Double-click here, and give your reasoning in words and formulas.*"
)
LINK = re.compile(r"\]\((?P<page>[^()#\s]+\.ipynb)#(?P<anchor>[^()\s]+)\)")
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


def _cell_ids(notebook: Notebook) -> dict[str, str]:
    """The cell that holds each anchor and heading, under the name that it has on the site."""
    ids = {}
    for cell in prose(notebook):
        headings = re.findall(r"^#+ (.*)", cell["source"], re.MULTILINE)
        names = ["-".join(re.sub(r"[^\w\s.-]", "", text.lower()).split()) for text in headings]
        ids |= dict.fromkeys(names + re.findall(r'<a id="(.*?)">', cell["source"]), cell["id"])
    return ids


def _link_to_cells(notebooks: dict[Path, Notebook]) -> None:
    """Aim links between notebooks at cells. JupyterLab misses an anchor that it has not drawn."""
    ids = {page: _cell_ids(notebook) for page, notebook in notebooks.items()}

    def aim(folder: Path, link: re.Match[str]) -> str:
        found = ids.get(Path(os.path.normpath(folder / link["page"])), {}).get(link["anchor"])
        return f"]({link['page']}#cell-id={found})" if found else link[0]

    for page, notebook in notebooks.items():
        for cell in prose(notebook):
            cell["source"] = LINK.sub(partial(aim, page.parent), cell["source"])


def students_notebooks(source: Path = NOTEBOOKS) -> dict[Path, Notebook]:
    notebooks = {page: read(source / page) for page in pages(source)}
    notebooks |= {page: without_solutions(notebooks[page]) for page in chapters(source)}
    _link_to_cells(notebooks)
    return notebooks


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        is_private = any(part[0] == "." or part == "__pycache__" for part in parts)
        if path.is_file() and not is_private and parts[0] not in _NOT_FOR_STUDENTS:
            yield path.relative_to(folder)


def copy_course(target: Path, overwrite: bool = False, source: Path = NOTEBOOKS) -> Copy:
    """Write the notebooks, and beside them the benchmarks, whose results the guides read."""
    notebooks, kept = students_notebooks(source), 0
    for name, folder in {"notebooks": source, "benchmarks": source.parent / "benchmarks"}.items():
        for file in _files(folder):
            original, copy = folder / file, target / name / file
            if copy.exists() and not overwrite:
                kept += 1
            elif file in notebooks:
                write(copy, notebooks[file])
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
