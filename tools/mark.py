"""Mark submitted chapters: a point for each answer that is right on inputs that nobody has seen.

The folder holds one folder for each student. Marking runs the students' code with your rights.
"""

from __future__ import annotations

import argparse
import csv
import secrets
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import NamedTuple

from tools import attempts
from tools.attempts import Attempt, Outcome
from tools.exercises import Exercise, read_chapter
from tools.notebooks import NOTEBOOKS, Cell, chapters, new_cell, new_notebook, write
from tools.students import copy_course
from tools.submissions import WRITTEN_ANSWERS, Course, Submission, students

SECONDS_PER_EXERCISE = 120
COLUMNS = ["student", "chapter", "points", "out_of", "hand_points", "hand_out_of", "remark"]


class Mark(NamedTuple):
    """`to_read` has the cells to mark by hand, under each such exercise's heading."""

    student: str
    chapter: str
    points: int | None
    out_of: int
    hand_out_of: int
    remark: str
    to_read: dict[str, list[Cell]]


def _hand_points(exercise: Exercise) -> int:
    """One for a written part, and one for code that has no hidden test."""
    return exercise.has_written_part + (exercise.hidden_test is None)


def _fault(exercise: Exercise, answer: list[str], outcome: Outcome, solved: Outcome) -> str:
    if not answer:
        return "not attempted"
    fault = outcome.failure or exercise.hidden_test.disagreement(outcome.values, solved.values)
    return f"its cell raised {outcome.error}" if fault and outcome.error else fault


def _for_the_reader(exercise: Exercise, cells: list[Cell], outcome: Outcome) -> list[Cell]:
    shown = []
    for cell in cells:
        if cell["cell_type"] == "markdown":
            pictures = {"attachments": cell["attachments"]} if "attachments" in cell else {}
            shown.append(new_cell(cell["source"]) | pictures)
        else:  # As text, since a derivation may be in its comments, and nobody should run it.
            shown.append(new_cell(indent(cell["source"], "    ")))
    if exercise.has_written_part and all(cell["cell_type"] == "code" for cell in cells):
        shown.append(new_cell("*There is no written answer.*"))
    if exercise.hidden_test is None:
        verdict = "failed" if outcome.failure else "passed"
        shown.append(
            new_cell(f"*Mark this code too. It has no hidden test, and {verdict} its check.*")
        )
    return shown


class Marker:
    """Marks the submissions of one chapter against its solutions, all on the same inputs."""

    def __init__(self, page: Path, source: Path, copy: Path, seconds: float) -> None:
        lesson, self.exercises = read_chapter(page, source)
        self.page, self.seconds = page, seconds
        solutions = [[], *([exercise.solution] for exercise in self.exercises)]
        attempt = Attempt(copy / page, lesson, self.exercises, solutions, secrets.randbits(64))
        solved = attempts.run(attempt, SECONDS_PER_EXERCISE)
        for k, outcome in enumerate(solved, 1):
            test, fault = self.exercises[k - 1].hidden_test, outcome.error or outcome.failure
            if fault := fault or (test and test.disagreement(outcome.values, outcome.values)):
                raise RuntimeError(f"The solution of exercise {k} in {page.name} fails: {fault}")
        self.attempt = attempt._replace(solved=solved)

    def no_mark(self, student: str, remark: str) -> Mark:
        out_of = sum(exercise.hidden_test is not None for exercise in self.exercises)
        by_hand = sum(map(_hand_points, self.exercises))
        return Mark(student, self.page.stem, None, out_of, by_hand, remark, {})

    def mark(self, student: str, submission: Submission) -> Mark:
        answers = submission.sources("code")
        outcomes = attempts.run(self.attempt._replace(answers=answers), self.seconds)
        faults, to_read = [], {}
        for k, exercise in enumerate(self.exercises, 1):
            outcome, solved = outcomes[k - 1], self.attempt.solved[k - 1]
            if exercise.hidden_test and (fault := _fault(exercise, answers[k], outcome, solved)):
                faults.append(f"exercise {k}: {fault}")
            if _hand_points(exercise):
                heading = f"{exercise.task}\n\n{exercise.explanation}"
                to_read[heading] = _for_the_reader(exercise, submission.work[k], outcome)
        empty = self.no_mark(student, "; ".join(faults))
        return empty._replace(points=empty.out_of - len(faults), to_read=to_read)


def _handed_in(files: list[Path], course: Course) -> tuple[list[Submission], list[str]]:
    """One student's submissions, and the reason why each other file is not one."""
    found, causes = [], []
    for path in files:
        try:
            found.append(course.recognise(path, path.name))
        except ValueError as cause:
            causes.append(str(cause))
    # A damaged notebook is the likeliest cause of a missing chapter, so it is named first.
    return found, sorted(causes, key=lambda cause: ".ipynb is damaged" not in cause)


def mark(
    submissions: Path, source: Path = NOTEBOOKS, seconds: float = SECONDS_PER_EXERCISE
) -> Iterator[Mark]:
    """A mark for every student, in every chapter whose exercises anyone has worked on."""
    course = Course(source)
    handed_in = [(name, *_handed_in(files, course)) for name, files in students(submissions)]
    worked_on = {s.chapter for _, found, _ in handed_in for s in found if any(s.work[1:])}
    with TemporaryDirectory() as scratch:
        copy = copy_course(Path(scratch), source=source).notebooks
        for page in (page for page in chapters(source) if page in worked_on):
            marker = Marker(page, source, copy, seconds)
            for student, found, causes in handed_in:
                copies = [s for s in found if s.chapter == page]
                # An untouched or identical second copy leaves no doubt which is meant.
                worked = [s for s in copies if any(s.work[1:])] or copies
                if not worked:
                    yield marker.no_mark(student, "; ".join(["not handed in", *causes[:3]]))
                elif any(s.sources()[1:] != worked[0].sources()[1:] for s in worked):
                    names = " and ".join(s.name for s in worked)
                    yield marker.no_mark(student, f"{names} have different answers: remove one")
                else:
                    yield marker.mark(student, worked[0])


def write_table(marks: list[Mark], folder: Path) -> Path:
    """Write the marks under a name not yet taken, since an older table may hold hand marks."""
    paths = (folder / ("marks.csv" if k == 1 else f"marks-{k}.csv") for k in count(1))
    path = next(path for path in paths if not path.exists())
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        table = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        table.writeheader()
        table.writerows(row._asdict() for row in marks)
    return path


def write_answers(marks: list[Mark], folder: Path) -> Path:
    """Gather what must be marked by hand, with all the answers to one exercise together."""
    cells = [new_cell("# Answers to mark by hand")]
    for chapter in dict.fromkeys(row.chapter for row in marks):
        rows = [row for row in marks if row.chapter == chapter and row.to_read]
        for k, heading in enumerate(rows[0].to_read if rows else []):
            cells.append(new_cell(f"## {chapter}\n\n" * (k == 0) + heading))
            for row in rows:
                cells += [new_cell(f"#### `{row.student}`"), *row.to_read[heading]]
    cells = [cell | {"id": f"cell-{k}"} for k, cell in enumerate(cells)]
    write(folder / WRITTEN_ANSWERS, new_notebook({}) | {"cells": cells})
    return folder / WRITTEN_ANSWERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    marks = []
    for row in mark(folder):
        score = "" if row.points is None else f"{row.points}/{row.out_of} "
        print(f"{row.student}, {row.chapter}: {score}{row.remark}", flush=True)
        marks.append(row)
    if not marks:
        example = folder / "STUDENT" / chapters()[0].name
        causes = [c for _, files in students(folder) for c in _handed_in(files, Course())[1]]
        parser.error("; ".join([f"found no chapter with answers, such as {example}", *causes[:3]]))
    table, answers = write_table(marks, folder), write_answers(marks, folder)
    print(f"Wrote {table}. Read {answers}, and fill in the column hand_points.")


if __name__ == "__main__":
    main()
