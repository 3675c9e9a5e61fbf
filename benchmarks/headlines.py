"""The short table of the README and the home page, from the stored results on held-out cases."""

from __future__ import annotations

import pandas as pd
from scipy.stats import gmean

from benchmarks import random_tables
from benchmarks.scores import RESULTS, best_losses, read_scores


def _stored(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS.with_stem(name))


def _error(ratios: pd.Series[float]) -> str:
    return f"{gmean(ratios):.2f} of its error, and {ratios.max():.1f} at worst"


def _speed(job: str) -> str:
    races = _stored("speed")
    return f"{gmean(races['speed_up'][races['job'] == job]):.2g} times its speed"


def rows() -> list[tuple[str, str, str]]:
    """Each job, its peer, and how we compare."""
    losses = best_losses(read_scores()).loc["held-out"]
    tables, surfaces = losses.loc[["regression", "classification"]], losses.loc["surface"]
    drawn = random_tables.ratios(_stored("random_tables").query("set == 'held-out'"))
    solvers = _stored("surrogates").query("set == 'held-out'")
    solvers = solvers.pivot_table("error", "simulator", "method", "median")
    scattered = _stored("interpolation")
    return [
        (f"Predict {len(tables)} real tables", "mgcv", _error(tables.eval("smooth / mgcv"))),
        ("The same", "LightGBM, tuned", _error(tables.eval("smooth / lightgbm"))),
        (
            f"Predict {len(drawn)} tables drawn at random",
            "the best of extra trees, boosting and ridge",
            _error(drawn),
        ),
        (
            f"Recover {len(surfaces)} noisy surfaces",
            "a Gaussian process",
            _error(surfaces.eval("smooth / gp")),
        ),
        (
            f"Emulate {len(solvers)} simulators",
            "the better of a Gaussian process and OpenTURNS",
            _error(solvers["jacobi_nb"] / solvers[["gp", "openturns"]].min(axis=1)),
        ),
        (
            f"Interpolate {len(scattered)} sets of points",
            "SciPy's `RBFInterpolator`",
            _error(scattered["ShepardRegressor()"] / scattered["RBFInterpolator"]),
        ),
        ("Fit a table", "mgcv with no interactions", _speed("Default fit against additive bam")),
        ("The same", "mgcv with every pair", _speed("Default fit against bam with every pair")),
        ("Fit a million rows", "mgcv", _speed("SmoothRegressor().fit")),
    ]


def markdown() -> str:
    """The table, as Markdown."""
    lines = [("Job", "Peer", "Our result"), ("---",) * 3, *rows()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    print(markdown())
