"""Races against `bam` on tables of ordinary size: whole real ones, and additive functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import Array, cases_development, cases_held_out
from benchmarks.cases import Case, Table
from benchmarks.mgcv import BamFit, Mgcv, mgcv_is_installed, start_mgcv
from benchmarks.recipes import additive_formula, complete, pairwise_formula
from benchmarks.speed_automatic import missing_bam, waves
from benchmarks.timing import Job, Race, thread_count
from jacobi_nb import SmoothClassifier, SmoothRegressor

THREADED_ROWS = 10_000  # below this, threads only slow `bam` down
PAIRWISE_COLUMNS = 6  # with more, a term for every pair takes `bam` minutes


class Problem(NamedTuple):
    name: str
    X: pd.DataFrame | Array
    y: Array
    classify: bool


def whole_tables(cases: Iterable[Case]) -> Iterator[Problem]:
    for case in cases:
        if isinstance(case, Table) and case.whole:
            yield Problem(case.name, *case.load(), case.classify)


def additive_functions() -> Iterator[Problem]:
    """Arrays with a curve in every third column."""
    sizes = [(200, 2), (1000, 5), (5000, 10), (30_000, 4), (30_000, 12)]
    for n, d, classify in [*((*size, False) for size in sizes), (1000, 4, True), (20_000, 6, True)]:
        rng = np.random.default_rng([n, d])
        X = rng.random((n, d))
        signal = waves(X)
        signal = (signal - signal.mean()) / signal.std()
        y = 1.0 * rng.binomial(1, expit(1.5 * signal)) if classify else rng.normal(signal, 0.5)
        yield Problem("waves", X, y, classify)


def development() -> Iterator[Problem]:
    return whole_tables(cases_development.CASES)


def held_out() -> Iterator[Problem]:
    yield from whole_tables(cases_held_out.CASES)
    yield from additive_functions()


def few_columns() -> Iterator[Problem]:
    return (problem for problem in held_out() if problem.X.shape[1] <= PAIRWISE_COLUMNS)


def fastest_bam(r: Mgcv, terms: str, X: pd.DataFrame, problem: Problem) -> BamFit:
    """The quickest of `bam`'s methods. The plain one is stopped once it cannot win."""
    family = "binomial" if problem.classify else "gaussian"
    bam = partial(r.bam, f"y ~ {terms}", X.assign(y=problem.y), X[:2], family=family)
    fits = [bam(discrete=True)]
    if len(X) >= THREADED_ROWS:
        fits.append(bam(discrete=True, threads=thread_count()))
    with suppress(RuntimeError):
        fits.append(bam(cpu_limit=fits[0].cpu_seconds + 0.02))
    return min(fits, key=lambda fit: fit.seconds)


def races(
    problems: Callable[[], Iterator[Problem]],
    formula: Callable[[pd.DataFrame], str],
    **options: Any,
) -> Iterator[Race]:
    """We take each table as it comes. `bam` gets it completed, and that is not timed."""
    with ExitStack() as stack:
        r = stack.enter_context(start_mgcv()) if mgcv_is_installed() else None
        for problem in problems():
            name, X, y, classify = problem
            completed, _ = complete(pd.DataFrame(X), pd.DataFrame(X)[:0])
            terms = formula(completed)
            peer = partial(fastest_bam, r, terms, completed, problem) if r else missing_bam
            model = (SmoothClassifier if classify else SmoothRegressor)(progress=False, **options)
            case = f"{name}, d = {X.shape[1]}" + ", classes" * classify
            yield Race(case, len(y), partial(model.fit, X, y), {"mgcv": peer})


JOBS = {
    "tables": Job(
        "Default fit against additive bam", 2, partial(races, held_out, additive_formula), least=0.5
    ),
    "tables-development": Job(
        "Default fit against additive bam, development tables",
        2,
        partial(races, development, additive_formula),
        least=0.5,
    ),
    "additive": Job(
        "max_interaction=1 against additive bam",
        2,
        partial(races, held_out, additive_formula, max_interaction=1),
    ),
    "pairs": Job(
        "Default fit against bam with every pair", 5, partial(races, few_columns, pairwise_formula)
    ),
}
