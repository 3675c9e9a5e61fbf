"""Find which chapter each submitted notebook is, and what its student wrote for each exercise.

Students rename files, and their editors copy cells and drop metadata, so only the cells' text is
used.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools.exercises import defined_names, split
from tools.notebooks import NOTEBOOKS, TASK, Cell, Notebook, chapter_name, chapters, read
from tools.students import LINK, PROMPT, without_solutions

WRITTEN_ANSWERS = "written_answers.ipynb"
# Another notebook may share a cell or two with a chapter by chance. Its name is worth this many.
_ENOUGH_CELLS = 3


class Submission(NamedTuple):
    """`work[0]` holds the cells added or changed in the lesson, and `work[k]` in exercise k."""

    name: str
    chapter: Path
    work: list[list[Cell]]

    def sources(self, kind: str | None = None) -> list[list[str]]:
        return [
            [c["source"] for c in cells if kind in (None, c["cell_type"])] for cells in self.work
        ]


def _plain(source: str) -> str:
    """Without what differs from one copy of a cell to another: line ends, and links' anchors."""
    return LINK.sub(r"](\g<page>)", source).replace("\r\n", "\n").strip()


def _text(cell: Cell) -> str:
    return _plain(cell["source"])


def _own_cells(notebook: Notebook, chapter: Notebook) -> list[list[Cell]]:
    exercises = split(chapter)[1]
    handed_out = set(map(_text, without_solutions(chapter)["cells"])) | {""}
    headings = [
        0 if cell["cell_type"] == "code" or not task else int(re.search(r"\d+", task[0])[0])
        for cell in notebook["cells"]
        for task in [TASK.search(cell["source"])]
    ]
    work: list[list[Cell]] = [[] for _ in range(len(exercises) + 1)]
    current = 0
    for cell, heading in zip(notebook["cells"], headings, strict=True):
        current = heading if 0 < heading <= len(exercises) else current
        text = _text(cell)
        if text in handed_out:
            continue
        place = current
        if cell["cell_type"] == "code":
            # An answer may stand above the exercises, or under a heading that is now gone.
            names = defined_names(text)
            for k, exercise in enumerate(exercises, 1):
                if names & exercise.answer_names and (k not in headings or current == 0):
                    place = k
            current = current if place in headings else place
        elif current:
            text = text.split(_plain(exercises[current - 1].task))[-1].replace(PROMPT, "").strip()
        work[place] += [cell | {"source": text}] * bool(text)
    return work


class Course:
    """The chapters, against which submissions are recognised."""

    def __init__(self, source: Path = NOTEBOOKS) -> None:
        self.notebooks = {page: read(source / page) for page in chapters(source)}
        self._texts = {page: set(map(_text, nb["cells"])) for page, nb in self.notebooks.items()}

    def recognise(self, path: Path, name: str) -> Submission:
        """Raises ValueError, with the cause, unless the file is a copy of some chapter."""
        try:
            notebook = read(path)
            texts = {_text(cell) for cell in notebook["cells"] if cell["cell_type"]}
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{name} is damaged, or is not a notebook") from None
        shared = {page: texts & self._texts[page] for page in self._texts}

        def likeness(page: Path) -> float:
            # A cell that several chapters have, such as an import, says nothing.
            others = set().union(*(cells for other, cells in shared.items() if other != page))
            is_named = re.search(rf"\d_{chapter_name(page)}(?![a-z_])", path.name.lower())
            return len(shared[page] - others) + _ENOUGH_CELLS * bool(is_named)

        page = max(self.notebooks, key=likeness)
        if likeness(page) < _ENOUGH_CELLS:
            raise ValueError(f"{name} has neither the cells nor the name of any chapter")
        return Submission(name, page, _own_cells(notebook, self.notebooks[page]))


def students(folder: Path) -> Iterator[tuple[str, list[Path]]]:
    """Each student's name and files. A notebook that is in no student's folder stands for one."""
    for entry in sorted(folder.glob("[!._]*")):
        if entry.is_dir():
            files = (path for path in sorted(entry.rglob("*")) if path.is_file())
            yield (
                entry.name,
                [f for f in files if not any(p[0] in "._" for p in f.relative_to(entry).parts)],
            )
        elif entry.suffix == ".ipynb" and entry.name != WRITTEN_ANSWERS:
            yield entry.stem, [entry]
