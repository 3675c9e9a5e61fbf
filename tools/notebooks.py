"""Find and read the notebooks. A page is named by its path below nbs/."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
NOTEBOOKS = ROOT / "nbs"

Notebook = dict[str, Any]
Cell = dict[str, Any]

# How the cells of an exercise begin.
TASK = re.compile(r"^### Exercise \d.*", re.MULTILINE)
BLANK = re.compile(r"\A# Your turn")
EXPLANATION = re.compile(r"\A<details><summary>Worked solution")
SOLUTION = re.compile(r"^#\| code-summary: Solution", re.MULTILINE)
CHECK = re.compile(r"\A# Self-check")


def pages(folder: Path = NOTEBOOKS) -> list[Path]:
    """Every notebook, at any depth, but not Jupyter's checkpoints."""
    found = (path.relative_to(folder) for path in folder.rglob("*.ipynb"))
    return sorted(page for page in found if not any(part[0] == "." for part in page.parts))


def chapter_number(page: Path) -> str:
    """Such as "7" or "12a", and empty for a page that is not a chapter."""
    number = re.match(r"0*(\d+[a-z]?)_", page.name)
    return number[1] if number and page.parts[0] != "paper" else ""


def chapter_name(page: Path) -> str:
    """The file's name without its number. It names the chapter's slides and unseen inputs."""
    return page.stem.partition("_")[2]


def chapters(folder: Path = NOTEBOOKS) -> list[Path]:
    return sorted(filter(chapter_number, pages(folder)), key=lambda page: page.stem.split("_"))


def read(path: Path) -> Notebook:
    """The notebook, with each cell's source as one string."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def write(path: Path, notebook: Notebook) -> None:
    """Save in Jupyter's own layout, and leave alone a file that would not change."""
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    if not path.exists() or read(path) != notebook:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8", newline="\n")


def prose(notebook: Notebook) -> list[Cell]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]


def title(notebook: Notebook) -> str:
    return prose(notebook)[0]["source"].splitlines()[0].lstrip("# ")


def fill(notebook: Notebook, name: str, text: str) -> None:
    """Put `text` between the comments `<!-- name -->` and `<!-- /name -->`."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    (cell,) = (cell for cell in prose(notebook) if start in cell["source"])
    before, after = cell["source"].split(start)[0], cell["source"].split(end)[1]
    cell["source"] = f"{before}{start}\n\n{text}\n\n{end}{after}"


def new_cell(source: str, name: str = "", kind: str = "markdown") -> Cell:
    empty = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "id": name, "metadata": {}, "source": source, **empty}


def new_notebook(cells: dict[str, str], kind: str = "markdown") -> Notebook:
    """A notebook with a cell for each pair of an id and a source."""
    kernel = {"display_name": "python3", "language": "python", "name": "python3"}
    return {
        "cells": [new_cell(source, name, kind) for name, source in cells.items()],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
