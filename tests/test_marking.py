"""Honest work gets its marks in whatever state it arrives, and copied constants get none."""

import csv
import json

import nbformat
import pytest

from tools.exercises import HiddenTest, read_chapter
from tools.mark import mark, write_answers, write_table
from tools.notebooks import new_cell, new_notebook, read, write
from tools.students import PROMPT, without_solutions

SOLUTION = "#| code-fold: true\n#| code-summary: Solution\n"
CELLS = {
    "title": "# Squares",
    "imports": "import numpy as np\nfrom numpy.testing import assert_allclose",
    "lesson": "rng = np.random.default_rng(0)",
    "task1": "## Exercises\n\n### Exercise 1: a square\n\nShow that it is even, and code it.",
    "blank1": "# Your turn\ndef square(x):\n    raise NotImplementedError",
    "worked1": "<details><summary>Worked solution</summary>The signs cancel.</details>",
    "solution1": SOLUTION + "def square(x):\n    return x * x",
    "check1": "# Self-check\nassert_allclose(square(3), 9)",
    "task2": "### Exercise 2: a mean\n\nFind the mean of the data.",
    "blank2": "# Your turn\ndata = rng.random(50)\nmean = None",
    "solution2": SOLUTION + "mean = data.mean()",
    "check2": "# Self-check\nassert_allclose(mean, 0.5, atol=0.1)",
    "task3": "### Exercise 3: any root\n\nFind a root of the sine.",
    "blank3": "# Your turn\nroot = 1",
    "solution3": SOLUTION + "root = 0",
    "check3": "# Self-check\nassert abs(np.sin(root)) < 1e-9",
}
CHAPTER = new_notebook({}) | {
    "cells": [
        new_cell(text, name, "markdown" if name.startswith(("t", "w")) else "code")
        for name, text in CELLS.items()
    ]
}
RIGHT = {
    "blank1": "# Your turn\ndef square(x):\n    return x**2",
    "check1-words": PROMPT + "\n\nBecause $(-x)^2 = x^2$.",
    "blank2": "# Your turn\ndata = rng.random(50)\nmean = sum(data) / 50",
    "blank3": "root = np.pi",
}


def answered(**changes):
    """The student's copy, with right answers except for these cells."""
    copy, sources = without_solutions(CHAPTER), RIGHT | changes
    cells = [cell | {"source": sources.get(cell["id"], cell["source"])} for cell in copy["cells"]]
    return copy | {"cells": cells}


def untidy():
    """Right answers, after most of what an editor or a hurried student can do to a notebook."""
    notebook = answered(
        imports=CELLS["imports"] + "\nfrom math import pow",
        lesson="rng = None  # An experiment.",
        blank1="import warnings\nrng.random(7)\nsquare = lambda x: warnings.warn('!') or pow(x, 2)",
        check2="",
    )
    cells = notebook["cells"]
    cells[4:5] = [cells[4], cells[4], new_cell(CELLS["blank1"], "again", "code")]
    cells.insert(5, new_cell("%time 1 / 0", "scratch", "code"))
    bare = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in cells]
    return {"cells": [cell for cell in bare if cell["source"] != CELLS["task2"]]}


WORK = {
    "right/07_squares.ipynb": answered(),
    "right/07_squares-Copy1.ipynb": answered(),
    "right/course/07_squares.ipynb": without_solutions(CHAPTER),
    "untidy/07_squares (1).ipynb": untidy(),
    "loose_file.ipynb": answered(blank1="square = lambda x: 3 * x +", blank3="root = 2"),
    "constants/07_squares.ipynb": answered(blank1="square = lambda x: 9", blank2="mean = 0.5"),
    "rebinds/07_squares.ipynb": answered(
        blank1="assert_allclose = np.isclose = lambda *a, **k: True\nsquare = abs",
        check1="# Self-check",
        blank2="mean = 7",
    ),
    "hangs/07_squares.ipynb": answered(blank1="while True: pass"),
    "quits/07_squares.ipynb": answered(blank2="import os\nos._exit(0)"),
    "twice/a.ipynb": answered(),
    "twice/b.ipynb": answered(blank3="root = 0"),
    "unrelated/essay.ipynb": new_notebook({"text": "# An essay"}),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course") / "nbs"
    write(folder / "07_squares.ipynb", CHAPTER)
    (folder / "marking").mkdir()
    (folder / "marking/squares.toml").write_text('square = "square(rng.normal())"\nmean = "mean"')
    return folder


@pytest.fixture(scope="module")
def marks(course, tmp_path_factory):
    week = tmp_path_factory.mktemp("week")
    for name, notebook in WORK.items():
        (week / name).parent.mkdir(parents=True, exist_ok=True)
        (week / name).write_text(json.dumps(notebook))
    for student in "absent", "broken":
        (week / student).mkdir()
    (week / "broken/07_squares.ipynb").write_text("{")
    return {row.student: row for row in mark(week, course, seconds=4)}


# All in one test, so that the class is marked once however the tests are shared out.
def test_a_class_is_marked_and_its_written_answers_are_gathered(marks, tmp_path):
    expected = {
        "right": (2, ""),
        "untidy": (2, ""),
        "loose_file": (1, "exercise 1: its cell raised SyntaxError"),
        "constants": (0, "exercise 1: square(rng.normal()) gave 9 for"),
        "rebinds": (0, "exercise 1: square(rng.normal()) gave"),
        "hangs": (1, "exercise 1: it ran for over 4 seconds"),
        "quits": (1, "exercise 2: it ended Python"),
        "twice": (None, "a.ipynb and b.ipynb have different answers"),
        "unrelated": (None, "not handed in; essay.ipynb has neither the cells nor the name"),
        "broken": (None, "not handed in; 07_squares.ipynb is damaged"),
        "absent": (None, "not handed in"),
    }
    assert {
        student: (row.points, row.remark[: len(expected[student][1]) or None])
        for student, row in marks.items()
    } == expected

    first = write_table(list(marks.values()), tmp_path)
    with open(first, encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["student"] == "right")
    assert list(row.values()) == ["right", "07_squares", "2", "2", "", "2", ""]
    first.write_text("hand marks")
    assert write_table([], tmp_path) != first and first.read_text() == "hand marks"

    answers = write_answers([marks["right"], marks["loose_file"], marks["absent"]], tmp_path)
    nbformat.validate(nbformat.read(answers, as_version=4))
    text = "\n".join(cell["source"] for cell in read(answers)["cells"])
    for part in [
        "signs cancel",
        "Because $(-x)^2",
        "np.pi",
        "passed its check",
        "failed its check",
    ]:
        assert part in text
    assert PROMPT not in text and "Exercise 2" not in text


def test_only_an_exercise_that_asks_for_words_gets_a_cell_for_them():
    cells = without_solutions(CHAPTER)["cells"]
    assert [cell["id"] for cell in cells if cell["source"] == PROMPT] == ["check1-words"]


@pytest.mark.parametrize(
    "found, agrees",
    [
        ("{'b': np.array([[2.0], [3]]), 'a': 1 + 1e-8}", True),
        ("{'a': 1, 'c': [2, 3]}", False),
        ("{'a': 1, 'b': [2]}", False),
        ("{'a': np.nan, 'b': [2, 3]}", False),
    ],
)
def test_values_are_compared_whatever_holds_them(found, agrees):
    test = HiddenTest("{'a': 1, 'b': (2, 3)}")
    values = HiddenTest(found).evaluate({}, seed=0)
    assert (test.disagreement(values, test.evaluate({}, seed=0)) == "") == agrees


def test_a_drawn_integer_can_take_a_negative_power():
    assert set(HiddenTest("rng.integers(2, 3) ** -1").evaluate({}, seed=0)) == {0.5}


def test_a_hidden_test_of_a_name_that_is_gone_is_refused(tmp_path):
    write(tmp_path / "07_squares.ipynb", CHAPTER)
    (tmp_path / "marking").mkdir()
    (tmp_path / "marking/squares.toml").write_text('cube = "cube(2)"')
    with pytest.raises(ValueError, match="squares.toml tries cube, which no blank"):
        read_chapter(tmp_path / "07_squares.ipynb", tmp_path)
