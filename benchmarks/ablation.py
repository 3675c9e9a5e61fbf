"""What each rule of the automatic fit gains: the same cases are fitted with it and without it.

A row holds ratios to the full fit, so above 1 the rule pays. Only development cases are used.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from numpy.random import default_rng
from scipy.signal import lfilter
from scipy.stats import gmean
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks import calibration, cases_development, random_tables
from benchmarks.cases import Split, Table
from jacobi_nb import SmoothClassifier, SmoothRegressor
from jacobi_nb.core.arrays import Array
from jacobi_nb.estimators import smooth_responses
from jacobi_nb.smooth import assembly, automatic, constants

RESULTS = Path(__file__).parent / "results" / "ablation.csv"
FULL = "nothing"
RANKS, WAVES, POLYNOMIALS = automatic.STYLES
WITHOUT: dict[str, dict[str, object]] = {
    FULL: {},
    "the waves": {"STYLES": [RANKS, POLYNOMIALS]},
    "the plain polynomials": {"STYLES": [RANKS, WAVES]},
    "both other styles": {"STYLES": [RANKS]},
    "the test of curvature": {"HIGH_CURVATURE": -1},
    "averaging": {"TEMPERATURE": 1e-6},
    "winsorising": {"HEAVY_TAILS": np.inf},
    "rescaling the prior": {"RESCALING": 0.0},
    "steady counts": {"STEADY": 0.0},
    "correlated trials": {"BetaBinomial": smooth_responses.Binomial},
    "the extra penalty": {"COMPLEXITY_PENALTY": 1.0},
    "the handicap on interactions": {"HANDICAP": 0.0},
    "the restart in a small table": {"FEW_CELLS": 0},
    "the restart on a conflict": {"CONFLICT": np.inf},
    "screening of higher interactions": {"LATTICE_TERMS": 0},
    "the starts for slopes": {"SLOPE_STARTS": (0.0,)},
    "free labels": {"ROWS_PER_FREE_LABEL": np.inf, "LARGE_LEVEL": np.inf},
    "straight lines": {"LINES": RANKS},
    "the stray row": {"STRAY_ROWS": 0.0},
    "stopping on the held-out loss": {"LEAST_GAIN": -np.inf, "SETBACK": np.inf},
    "holding products at the edges": {"held_factors": lambda axes, indices: indices < 0},
    "steps": {"STEP_ROUNDS": 0},
    "the checks on serial noise": {"JUMP_SHARE": 1.0, "NOT_WHITE": 1.0},
    "following stochastic trends": {"FEW_EFFECTIVE_ROWS": 0.0},
    "following random walks": {"PERSISTENT": 0.0},
    "doubt about serial noise": {"DOUBT": -1.0},
    "nuggets": {"NUGGETS": (0.05,)},
}
MODULES = constants, automatic, assembly, smooth_responses
OPTIONS = {
    "steady counts": {"loss": "poisson"},
    "uneven trials": {"loss": "binomial", "trials": "trials"},
}
CALIBRATION_SEEDS = range(400)
FIXED = {"serial": "repeated", "question": "p-value", "rows": "150", "effect": "zero"}
CALIBRATED = [FULL, "doubt about serial noise", "nuggets"]


# Real tables with long tails, persistent series or structural zeros.
AWKWARD_TABLES = [
    ("budgets", "Ecdat/BudgetItaly", "pct ~ ."),
    ("output", "openintro/gdp_countries", "year_2020 ~ . - country"),
    ("past output", "openintro/gdp_countries", "year_2010 ~ . - country"),
    ("unemployment", "Ecdat/Produc", "unemp ~ ."),
    ("hospital days", "Ecdat/DoctorAUS", "hospdays ~ ."),
    ("cigarettes", "sampleSelection/Smoke", "cigs ~ ."),
]
# Development tables of the random benchmark, each of which one rule keeps from going wild.
WILD_TABLES = ["stevedata/usa_tradegdp", "sampleSelection/Mroz87", "ggplot2/economics"]


def _known(X: Array, f: Array, noise: float) -> Split:
    table = pd.DataFrame(X)
    return Split(table, f + noise * default_rng(1).normal(size=len(f)), table, f)


def _sizes(seed: int) -> Split:
    """Three measures of the same long-tailed size, and a y with an error of 1%."""
    rng = default_rng(seed)
    X = pd.DataFrame(rng.lognormal(0, 1.5, (300, 1)) * rng.lognormal(0, 0.3, (300, 3)))
    y = (np.sqrt(X[0] * X[1]) + X[2]).to_numpy() * rng.lognormal(0, 0.01, 300)
    return Split(X[:150], y[:150], X[150:], y[150:])


def _amounts(seed: int) -> Split:
    """A mean that is often zero, under noise with a very long tail."""
    rng = default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(2000, 6)))
    X[0] = rng.poisson(0.3, 2000)
    mean = (X[0] * np.exp(0.5 * X[1] + 0.3 * X[2])).to_numpy()
    return Split(X, mean * rng.lognormal(-1.125, 1.5, 2000), X, mean)


def _sites(seed: int) -> Split:
    """One site in a hundred differs from the rest, and is the one that is asked about."""
    X = pd.DataFrame({"site": pd.Categorical(np.arange(20_000) % 100)})
    return Split(X, default_rng(seed).normal(1.0 * (X["site"] == 0)), X[:1], np.ones(1))


def _random_walk(seed: int) -> Split:
    """Every fourth of a long run of days is to be filled in."""
    X = pd.DataFrame({"day": pd.date_range("2000", periods=1600)})
    y, is_new = lfilter([1], [1, -0.95], default_rng(seed).normal(size=1600)), X.index % 4 == 1
    return Split(X[~is_new], y[~is_new], X[is_new], y[is_new])


def _steady_counts() -> Split:
    """Whole numbers with hardly any noise."""
    X = pd.DataFrame(default_rng(0).random((100, 1)))
    mean = 30 + 20 * np.tanh(10 * X[0] - 5).to_numpy()
    return Split(X, mean.round().astype(int), X, mean)


def _uneven_trials(seed: int) -> Split:
    """Rows of a few trials and of thousands, each with a chance of its own."""
    rng = default_rng(seed)
    X = pd.DataFrame({"x": rng.random(300), "trials": np.ceil(rng.lognormal(3.5, 1.5, 300))})
    p = 0.5 + 0.2 * np.sin(5 * X["x"].to_numpy())
    y = rng.binomial(X["trials"].to_numpy(int), rng.beta(9 * p, 9 * (1 - p)))
    return Split(X, y, X.assign(trials=1.0), p)


def hard_cases() -> dict[str, list[Split]]:
    """What a search is apt to miss or to overfit, which ordinary tables seldom hold."""
    X, grid = default_rng(0).random((1000, 4)), np.linspace(0, 1, 300)
    chirp = np.sqrt(grid * (1 - grid)) * np.sin(2.1 * np.pi / (grid + 0.05))
    skewed = default_rng(2).lognormal(0, 1.2, (500, 1))
    return {name: list(Table(name, *rest).splits())[:2] for name, *rest in AWKWARD_TABLES} | {
        **{n: list(random_tables.splits(*random_tables.load(n))) for n in WILD_TABLES},
        "skewed sizes": [_sizes(seed) for seed in range(4)],
        "huge amounts": [_amounts(seed) for seed in range(12)],
        "one odd site": [_sites(seed) for seed in range(4)],
        "random walk": [_random_walk(0)],
        "steady counts": [_steady_counts()],
        "uneven trials": [_uneven_trials(seed) for seed in range(8)],
        "line in a long tail": [_known(skewed, skewed[:, 0], 1.0)],
        "near copies": [_known(X[:, :1] + [0, 0.001] * X[:, 1:2], X[:, 1], 0.1)],
        "fast wave": [_known(X[:, :1], np.sin(150 * X[:, 0]), 0.1)],
        "pure interaction": [_known(X, np.sin(2 * np.pi * X).prod(axis=1), 0.1)],
        "step": [_known(X, np.sin(3 * X[:, 0]) + (X[:, 1] > 0.4), 0.1)],
        "peak in few rows": [
            _known(x, 2 * np.exp(-(((x[:, 0] - 0.5) / 0.06) ** 2)), 0.5)
            for x in X.reshape(-1, 80, 1)[:, :60]
        ],
        "chirp on a grid": [_known(grid[:, None], chirp, 0.03)],
    }


def case_sets() -> dict[str, dict[str, list[Split]]]:
    """Two splits of each development case of up to 2,000 rows, by kind."""
    sets: dict[str, dict[str, list[Split]]] = {"tables": {}, "surfaces": {}, "hard": hard_cases()}
    for case in cases_development.CASES:
        splits = list(case.splits())[:2]
        if len(splits[0].y) <= 2_000:
            sets["surfaces" if case.kind == "surface" else "tables"][case.name] = splits
    return sets


def _loss(split: Split, **options: str) -> float:
    if split.classify:
        model = SmoothClassifier(progress=False).fit(split.X, split.y)
        return split.loss(model.predict_proba(split.X_test)[:, 1])
    model = SmoothRegressor(progress=False, **options).fit(split.X, split.y)
    return split.loss(model.predict(split.X_test))


def measure(name: str, sets: dict[str, dict[str, list[Split]]]) -> pd.DataFrame:
    """Each case's loss and time without a rule; for random studies, the share of misses."""
    rows = []
    with ExitStack() as stack, threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for setting, value in WITHOUT[name].items():
            module = next(m for m in MODULES if hasattr(m, setting))
            stack.enter_context(patch.object(module, setting, value))
        _loss(sets["hard"]["near copies"][0])  # The first fit of a process loads compiled code.
        for kind, cases in sets.items():
            for case, splits in cases.items():
                start = time.process_time()
                loss = np.mean([_loss(split, **OPTIONS.get(case, {})) for split in splits])
                rows.append((name, kind, case, loss, time.process_time() - start))
        if name in CALIBRATED:
            missed = 1 - calibration.run(CALIBRATION_SEEDS, **FIXED)["covered"].mean()
            rows.append((name, "calibration", "random studies", missed, np.nan))
    return pd.DataFrame(rows, columns=["without", "kind", "case", "loss", "seconds"])


def compare(figures: pd.DataFrame) -> pd.DataFrame:
    """For each rule: the mean and worst ratios of loss, that of time, and the misses added."""
    names = figures["without"].unique()
    figures = figures.set_index(["without", "kind", "case"]).sort_index()
    ratios = figures / figures.loc[FULL]
    loss = ratios["loss"].groupby(["kind", "without"])
    mean, worst = loss.agg(gmean), loss.max()
    added = figures["loss"] - figures.loc[FULL, "loss"]
    table = {
        "tables": mean["tables"],
        "worst table": worst["tables"],
        "surfaces": mean["surfaces"],
        "worst hard case": worst["hard"],
        "which": loss.idxmax()["hard"].str[-1].where(worst["hard"] > 1.1, ""),
        "time on tables": ratios["seconds"].groupby(["kind", "without"]).agg(gmean)["tables"],
        "added misses": added.groupby(["kind", "without"]).max()["calibration"],
    }
    return pd.DataFrame(table).loc[names]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument(
        "rules", nargs="*", help="parts of the rules' names; only a full run is stored"
    )
    parser.add_argument("--workers", type=int, default=1, help="processes; -1 uses every core")
    options = parser.parse_args(arguments)
    names = [n for n in WITHOUT if n == FULL or any(part in n for part in options.rules or [""])]
    sets = case_sets()
    table = compare(pd.concat(Parallel(options.workers)(delayed(measure)(n, sets) for n in names)))
    print(table.round(3).to_string())
    if not options.rules:
        table.to_csv(RESULTS, float_format="%.4g")


if __name__ == "__main__":
    main()
