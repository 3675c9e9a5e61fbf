"""Functions with steps, beside tuned boosting; and smooth functions, which should get none.

Each function, with its rows and noise, is drawn at random from its seed. Design on the seeds under
1,000; the stored run starts there. Boosting's errors are only computed where none is stored.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks import Array
from benchmarks.cases import Split
from benchmarks.methods import lightgbm
from jacobi_nb import SmoothRegressor
from jacobi_nb.smooth import constants

RESULTS = Path(__file__).parent / "results" / "steps.csv"
FIRST_STORED = 1_000
# Each takes three uniform columns, and three places between 0.15 and 0.85.
Function = Callable[[Array, Array, Array, Array], Array]
STEPPED: dict[str, Function] = {
    "step on a curve": lambda u, v, w, c: (u > c[0]) + np.sin(8 * c[1] * u) / 2 + v**2,
    "staircase": lambda u, v, w, c: np.floor((3 + 6 * c[0]) * u + c[1]) + v,
    "sawtooth": lambda u, v, w, c: (3 * u + c[0]) % 1 + v * w,
    "step in each column": lambda u, v, w, c: (u > c[0]) - 0.7 * (v > c[1]) + 1.5 * (w > c[2]),
    "corner": lambda u, v, w, c: 1.0 * (u > c[0]) * (v > c[1]),
    "chessboard": lambda u, v, w, c: np.sign(u - c[0]) * np.sign(v - c[1]) + w,
    "tree": lambda u, v, w, c: np.where(u > c[0], 1.0 + (v > c[1]), -1.0 * (w > c[2])),
    "two regimes": lambda u, v, w, c: np.where(u > c[0], np.sin(5 * v), w - v),
    "tariff": lambda u, v, w, c: u * (1 + v) * (1 + (u > c[0])),
}
SMOOTH: dict[str, Function] = {
    "line": lambda u, v, w, c: u - c[0] * v,
    "wave": lambda u, v, w, c: np.sin(40 * c[0] * u) + v,
    "sigmoid": lambda u, v, w, c: np.tanh(25 * c[1] * (u - c[0])) + w,
    "peak": lambda u, v, w, c: np.exp(-(((u - c[0]) / (0.03 + c[1] / 5)) ** 2)),
    "kink": lambda u, v, w, c: np.abs(u - c[0]) + np.maximum(v - c[1], 0),
    "logarithm": lambda u, v, w, c: np.log(u + c[0] / 20) * (1 + v),
    "hill": lambda u, v, w, c: np.exp(-20 * c[2] * ((u - c[0]) ** 2 + (v - c[1]) ** 2)),
    "ridge": lambda u, v, w, c: np.sin(8 * c[0] * (u + v * c[1])) + w**2,
    "chirp": lambda u, v, w, c: np.sqrt(u) * np.sin(6 / (u + c[0] / 2)),
}


def draw(functions: dict[str, Function], seed: int) -> tuple[str, Split]:
    """A function of spread 1 at 300 to 3,000 rows, with noise of 0.05 to 0.5 and idle columns."""
    rng, name = np.random.default_rng(seed), list(functions)[seed % len(functions)]
    n, d = int(300 * 10 ** rng.random()), rng.integers(3, 7)
    x = rng.random((n + 10_000, d))
    f = functions[name](x[:, 0], x[:, 1], x[:, 2], rng.uniform(0.15, 0.85, 3))
    f, noise = f / f.std(), 0.05 * 10 ** rng.random()
    X = pd.DataFrame(x ** rng.choice([1, 1, 2], d)).add_prefix("x")  # Some columns are skewed.
    return name, Split(X[:n], rng.normal(f[:n], noise), X[n:], f[n:])


def _error_and_steps(split: Split) -> tuple[float, int]:
    model = SmoothRegressor(progress=False).fit(split.X, split.y)
    return split.loss(model.predict(split.X_test)), len(model.steps_)


def measure(seed: int, is_stepped: bool, rival: float | None) -> dict[str, object]:
    """One function's error, and its rival's: boosting, or if it is smooth a fit without steps."""
    name, split = draw(STEPPED if is_stepped else SMOOTH, seed)
    error, steps = _error_and_steps(split)
    if not is_stepped:
        with patch.object(constants, "STEP_ROUNDS", 0):
            rival = _error_and_steps(split)[0] if steps else error
    elif rival is None:
        rival = split.loss(lightgbm(split).predict(split.X_test))
    found = {"function": name, "rows": len(split.y), "steps": steps, "error": error, "rival": rival}
    return {"stepped": is_stepped, "seed": seed, **found}


def summarise(results: pd.DataFrame, by: str = "stepped") -> pd.DataFrame:
    """The share of fits with a step, and the mean and the worst ratio to the rival's error."""
    table = results.assign(found=results["steps"] > 0, ratio=results.eval("error / rival"))
    figures = {
        "fits": ("found", "size"),
        "with a step": ("found", "mean"),
        "geometric mean": ("ratio", gmean),
        "worst": ("ratio", "max"),
    }
    return table.groupby(by, sort=False).agg(**figures)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.steps", description=__doc__)
    parser.add_argument("--first", type=int, default=FIRST_STORED, help="the first seed")
    first = parser.parse_args().first
    stored = pd.read_csv(RESULTS).query("stepped").set_index("seed") if RESULTS.exists() else {}
    known = stored.get("rival", {})
    with threadpool_limits(1):
        rows = [measure(seed, True, known.get(seed)) for seed in range(first, first + 27)]
        rows += [measure(seed, False, None) for seed in range(first, first + 108)]
    results = pd.DataFrame(rows)
    if first == FIRST_STORED:
        results.to_csv(RESULTS, index=False, float_format="%.4g", lineterminator="\n")
    for by in "function", "stepped":
        print(summarise(results, by).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
