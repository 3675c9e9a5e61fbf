"""A chapter's exercises, and the unseen inputs on which marking tries the answers to them.

The unseen inputs of `08_stability.ipynb` are in `nbs/marking/stability.toml`. Each key is a name
that a blank defines. Its value is an expression that tries the answer on inputs drawn from `rng`:

    empty_cells = "empty_cells(rng.integers(6, 99), rng.integers(5, 30))"
    kappa_ranked = { value = "kappa_ranked", atol = 0.005 }

An answer is right if the expression has the same value with it as with the solution.
"""

from __future__ import annotations

import ast
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tools.notebooks import (
    BLANK,
    CHECK,
    EXPLANATION,
    NOTEBOOKS,
    SOLUTION,
    TASK,
    Notebook,
    chapter_name,
    read,
)

# So that an answer which is right only for some inputs seldom passes.
DRAWS = 3
_ASKS_FOR_WORDS = re.compile(r"\b(show that|prove|derive|deduce|explain)\b|\?", re.IGNORECASE)


def _scalars(value: Any) -> Iterator[float | str]:
    """The numbers and strings in a value, in order, whichever containers hold them."""
    if isinstance(value, Mapping):
        value = sorted(value.items())
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | Iterator):
        for part in value:
            yield from _scalars(part)
    else:
        yield from map(float, np.ravel(value))


class _Inputs(np.random.Generator):
    """Draws Python's integers, since NumPy's would make a right answer such as `n ** -2` raise."""

    def integers(self, *args: Any, **options: Any) -> Any:
        drawn = super().integers(*args, **options)
        return drawn if np.ndim(drawn) else int(drawn)


class HiddenTest(NamedTuple):
    value: str
    rtol: float = 1e-6
    atol: float = 1e-9

    def evaluate(self, names: dict[str, Any], seed: int) -> list[float | str]:
        """The expression's values among a notebook's `names`, for several draws of its inputs."""
        names = names | {"np": np, "rng": _Inputs(np.random.PCG64(seed))}
        return list(_scalars([eval(self.value, names) for _ in range(DRAWS)]))

    def disagreement(self, found: list[float | str], expected: list[float | str]) -> str:
        """How an answer's values differ from the solution's. It is empty if they agree."""
        if len(found) != len(expected):
            return f"{self.value} has the wrong number of values"
        for ours, theirs in zip(found, expected, strict=True):
            if isinstance(ours, str) or isinstance(theirs, str):
                if ours != theirs:
                    return f"{self.value} gave {ours!r} for {theirs!r}"
            elif not np.isclose(ours, theirs, self.rtol, self.atol):
                return f"{self.value} gave {ours:.8g} for {theirs:.8g}"
        return ""


@dataclass
class Exercise:
    """The sources of an exercise's cells. `given` ends with the blank, after any code before it."""

    task: str
    given: list[str] = field(default_factory=list)
    explanation: str = ""
    solution: str = ""
    check: str = ""
    hidden_test: HiddenTest | None = None

    @property
    def has_written_part(self) -> bool:
        return bool(_ASKS_FOR_WORDS.search(self.task))

    @property
    def answer_names(self) -> set[str]:
        return defined_names(self.given[-1]) & defined_names(self.solution)


def defined_names(source: str) -> set[str]:
    """The names to which a cell's outermost statements give a value."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:
        return set()
    names = set()
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        else:
            mentions = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            names |= {node.id for node in mentions if isinstance(node.ctx, ast.Store)}
    return names


def split(chapter: Notebook) -> tuple[list[str], list[Exercise]]:
    """The code of a chapter's lesson, and its exercises."""
    lesson: list[str] = []
    exercises: list[Exercise] = []
    waiting = lesson  # Code that belongs to the lesson, or else to the next blank.
    for cell in chapter["cells"]:
        source = cell["source"]
        if cell["cell_type"] != "code":
            if task := TASK.search(source):
                exercises.append(Exercise(source[task.start() :]))
                waiting = [] if waiting is lesson else waiting
            elif EXPLANATION.search(source):
                exercises[-1].explanation = source
        elif BLANK.search(source):
            exercises[-1].given, waiting = [*waiting, source], []
        elif SOLUTION.search(source):
            exercises[-1].solution = source
        elif CHECK.search(source):
            exercises[-1].check = source
        else:
            waiting.append(source)
    return lesson, exercises


def read_chapter(page: Path, source: Path = NOTEBOOKS) -> tuple[list[str], list[Exercise]]:
    """As `split`, with the hidden tests of the exercises that have them."""
    lesson, exercises = split(read(source / page))
    path = source / "marking" / f"{chapter_name(page)}.toml"
    entries = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    for name, entry in entries.items():
        owners = [exercise for exercise in exercises if name in defined_names(exercise.given[-1])]
        if not owners:
            raise ValueError(f"marking/{path.name} tries {name}, which no blank of {page} defines.")
        owners[0].hidden_test = (
            HiddenTest(**entry) if isinstance(entry, dict) else HiddenTest(entry)
        )
    return lesson, exercises
