"""Run a set of answers to a chapter's exercises, in a process of their own.

The process never holds the right answers, and sends back only text and numbers. Those are judged
outside it, so nothing that the answers redefine can change the verdict of a hidden test.
"""

from __future__ import annotations

import json
import multiprocessing
import os
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from execnb.shell import CaptureShell

from tools.exercises import Exercise

States = dict[str, Any]


class Outcome(NamedTuple):
    """What came of one exercise."""

    error: str = ""  # The first that the answer's own cells raised.
    failure: str = ""  # Why the self-check or the hidden test did not finish.
    values: list[float | str] | None = None  # Of the hidden test.
    before_answer: States | None = None  # The states of the chapter's random generators.
    before_check: States | None = None


class Attempt(NamedTuple):
    """`answers[0]` is the code added among the lesson, and `answers[k]` that for exercise k."""

    path: Path
    lesson: list[str]
    exercises: list[Exercise]
    answers: list[list[str]]
    seed: int
    solved: list[Outcome] | None = None


def generator_states(names: dict[str, Any]) -> States:
    return {k: v.bit_generator.state for k, v in names.items() if type(v) is np.random.Generator}


def restore_generators(names: dict[str, Any], states: States | None) -> None:
    for name in generator_states(names).keys() & (states or {}):
        names[name].bit_generator.state = states[name]


def _described(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":")[:120]


def _outcomes(attempt: Attempt, skipped: set[int]) -> Iterator[Outcome]:
    """An outcome for the lesson, one for the code added to it, and one for each exercise."""
    os.chdir(attempt.path.parent)
    shell = CaptureShell(attempt.path)
    names = shell.user_ns

    def run(cells: list[str]) -> str:
        errors = []
        for source in cells:
            shell.run(source)
            errors += [_described(shell.exc)] if shell.exc else []
        return errors[0] if errors else ""

    yield Outcome(failure=run(attempt.lesson))
    # A student's imports and helpers count, and experiments with the lesson's own names do not.
    from_lesson = dict(names)
    run([] if 0 in skipped else attempt.answers[0])
    names.update(from_lesson)
    yield Outcome()

    for k, exercise in enumerate(attempt.exercises, 1):
        # The blank and the check get the random numbers that they got after the solutions,
        # however many the answers have drawn.
        solved = attempt.solved[k - 1] if attempt.solved else Outcome()
        restore_generators(names, solved.before_answer)
        before_answer = generator_states(names)
        run(exercise.given)
        if k in skipped:
            yield Outcome()
            continue
        restore_generators(names, solved.before_answer)
        error = run(attempt.answers[k])
        restore_generators(names, solved.before_check)
        before_check = generator_states(names)
        failure, values = run([exercise.check]), None
        failure = failure and f"the self-check raised {failure}"
        if exercise.hidden_test and not failure:
            after_check = generator_states(names)
            try:
                values = exercise.hidden_test.evaluate(names, attempt.seed)
            except Exception as raised:
                failure = f"{exercise.hidden_test.value} raised {_described(raised)}"
            restore_generators(names, after_check)
        yield Outcome(error, failure, values, before_answer, before_check)


def _work(attempt: Attempt, skipped: set[int], pipe: Connection) -> None:
    with open(os.devnull, "w") as nowhere:
        for stream in 1, 2:  # What the answers print would bury the marks.
            os.dup2(nowhere.fileno(), stream)
    for outcome in _outcomes(attempt, skipped):
        pipe.send_bytes(json.dumps(outcome).encode())


def run(attempt: Attempt, seconds: float) -> list[Outcome]:
    """An outcome for each exercise. One that hangs or ends Python does not cost the others."""
    stopped: dict[int, Outcome] = {}
    while True:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(attempt, set(stopped), sender)
        )
        process.start()
        sender.close()
        outcomes = []
        try:
            for k in range(-1, len(attempt.exercises) + 1):
                # The lesson is the course's own code, and gets all the time that it needs.
                if not receiver.poll(None if k < 0 else seconds):
                    raise TimeoutError
                outcomes.append(Outcome(*json.loads(receiver.recv_bytes())))
        except (TimeoutError, EOFError) as stop:
            if k < 0 or k in stopped:
                raise RuntimeError(f"{attempt.path.name} stopped in its own code.") from None
            is_slow = isinstance(stop, TimeoutError)
            cause = f"it ran for over {seconds:g} seconds" if is_slow else "it ended Python"
            stopped[k] = Outcome(failure=cause)
            continue
        finally:
            process.kill()
            process.join()
            receiver.close()
        if outcomes[0].failure:
            raise RuntimeError(f"The lesson of {attempt.path.name} raised {outcomes[0].failure}")
        return [stopped.get(k, outcome) for k, outcome in enumerate(outcomes[2:], 1)]
