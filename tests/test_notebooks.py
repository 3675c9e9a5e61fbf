"""Run every notebook alone, as a student would: from course.zip, outside the repository.

Each self-check is tried on its blank, and then on the solution, which the archive leaves out.
"""

import ast
import configparser
import multiprocessing
import os
import re
import shutil
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from execnb.shell import CaptureShell

from jacobi_nb.exceptions import JacobiWarning
from tools.attempts import generator_states, restore_generators
from tools.downloads import zip_course
from tools.exercises import read_chapter
from tools.notebooks import (
    BLANK,
    CHECK,
    EXPLANATION,
    NOTEBOOKS,
    ROOT,
    SOLUTION,
    TASK,
    chapter_number,
    chapters,
    pages,
    read,
)
from tools.students import LINK, PROMPT, copy_course

MARKS = {"E": TASK, "B": BLANK, "W": EXPLANATION, "S": SOLUTION, "C": CHECK}

# Each notebook gets a new process, forked from one that has already paid for the imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["jacobi_nb", "matplotlib.pyplot", "execnb.shell", "pytest"])


def name(page):
    return page.with_suffix("").as_posix()


def sources(path, kind=None):
    return [cell["source"] for cell in read(path)["cells"] if kind in (None, cell["cell_type"])]


def marks(cells):
    """A letter for each part of an exercise among the cells, in order."""
    return "".join(k for cell in cells for k, mark in MARKS.items() if mark.search(cell))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("download")
    shutil.unpack_archive(zip_course(folder), folder)
    return folder / "course" / "notebooks"


def passes_without_trace(shell, source):
    """Whether the code runs. Names and random generators are put back afterwards."""
    names, states = dict(shell.user_ns), generator_states(shell.user_ns)
    shell.run(source)
    shell.user_ns.update(names)
    restore_generators(names, states)
    return shell.exc is None


def try_hidden_test(test, names):
    """It must pass the solution, and with inputs of its own it must fail a remembered answer."""
    states = generator_states(names)
    first, again = test.evaluate(names, seed=0), test.evaluate(names, seed=0)
    assert first and not test.disagreement(first, again), f"{test.value} fails the solution."
    if "rng" in test.value:
        others = (test.evaluate(names, seed) for seed in range(1, 5))
        assert any(test.disagreement(other, first) for other in others), f"{test.value} is fixed."
    restore_generators(names, states)


def run(path, exercises):
    """What went wrong in a notebook, if anything."""
    os.chdir(path.parent)
    # The package is imported already, and a student has nothing else of the repository.
    sys.path = [folder for folder in sys.path if Path(folder).resolve() != ROOT.resolve()]
    for module in [m for m in sys.modules if m.split(".")[0] in ("tools", "benchmarks")]:
        del sys.modules[module]
    shell, exercises = CaptureShell(path), iter(exercises)
    if path.parent.name == "guides" or path.stem == "index":
        warnings.simplefilter("error", JacobiWarning)
    for source in sources(path, "code"):
        exercise = next(exercises) if CHECK.search(source) else None
        if exercise and passes_without_trace(shell, source):
            return f"This self-check passes on the blank:\n{source}"
        for code in [exercise.solution, source] if exercise else [source]:
            shell.run(code)
            if shell.exc:
                return f"{code}\n\n{shell.prettytb()}"
        if exercise and exercise.hidden_test:
            try_hidden_test(exercise.hidden_test, shell.user_ns)
    return None


@pytest.mark.parametrize("page", pages(), ids=name)
def test_notebook_runs(page, unpacked):
    exercises = read_chapter(page)[1] if chapter_number(page) else []
    with ProcessPoolExecutor(1, PROCESSES) as process:
        failure = process.submit(run, unpacked / page, exercises).result()
    assert failure is None, failure


def test_a_student_installs_all_that_the_notebooks_import(unpacked):
    settings = configparser.ConfigParser()
    settings.read(ROOT / "settings.ini")
    listed = " ".join(settings["DEFAULT"][f"{extra}requirements"] for extra in ("", "student_"))
    # These come with JupyterLab and scikit-learn.
    installed = {re.match(r"[\w-]+", entry)[0] for entry in listed.split()} | {"ipython", "joblib"}
    available = {m for m, found in packages_distributions().items() if installed & set(found)}
    available |= {"jacobi_nb", "benchmarks", *sys.stdlib_module_names}
    available |= {path.stem for path in unpacked.rglob("*.py")}
    imported = {
        (name(page), module.split(".")[0])
        for page in pages()
        for source in sources(unpacked / page, "code")
        for node in ast.parse(source).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for module in [getattr(node, "module", node.names[0].name)]
    }
    assert sorted(pair for pair in imported if pair[1] not in available) == []


@pytest.mark.parametrize("page", chapters(), ids=name)
def test_chapter_has_the_parts_of_a_lesson(page):
    cells = sources(NOTEBOOKS / page)
    for part in ["**Objectives.**", "**Prerequisites.**", "#| fig-alt", "## Where it fails"]:
        assert part in "\n".join(cells)
    assert re.fullmatch("(EBW?SC){3,5}", marks(cells))


def test_student_notebooks_lose_the_solutions_and_nothing_else(unpacked):
    assert pages(unpacked) == pages()
    assert not [*unpacked.glob("marking"), *unpacked.glob("slides")]
    for page in chapters():
        kept = [cell for cell in sources(NOTEBOOKS / page) if marks([cell]) not in ("W", "S")]
        copied = [cell for cell in sources(unpacked / page) if cell != PROMPT]
        assert [LINK.sub("", cell) for cell in copied] == [LINK.sub("", cell) for cell in kept]
        assert not any(cell.get("outputs") for cell in read(unpacked / page)["cells"])


def test_links_between_a_students_notebooks_lead_to_cells(unpacked):
    cells = {page: read(unpacked / page)["cells"] for page in pages()}
    targets = {
        (Path(os.path.normpath(page.parent / path)), anchor)
        for page in cells
        for cell in cells[page]
        if cell["cell_type"] == "markdown"
        for path, anchor in LINK.findall(cell["source"])
    }
    known = {(page, f"cell-id={cell['id']}") for page in cells for cell in cells[page]}
    assert targets
    assert sorted(targets - known) == [], "These pages have no such heading or anchor."


def test_copying_the_course_again_keeps_a_students_work(tmp_path):
    chapter = tmp_path / "notebooks" / chapters()[0]
    chapter.parent.mkdir()
    chapter.write_text("an evening's work")
    assert copy_course(tmp_path).kept == 1
    assert chapter.read_text() == "an evening's work"
