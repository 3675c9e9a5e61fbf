"""The chance of a rare failure: `fit_simulator` beside a Gaussian process with the U criterion.

Each row is one stage of one study, with the estimate and its limits divided by the true chance.
A method's rows replace its stored ones for the same problem, so one can be rerun alone.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import active_kriging
from benchmarks.reliability_problems import DEVELOPMENT, HELD_OUT, Problem
from jacobi_nb import ChaosRegressor
from jacobi_nb.exceptions import JacobiWarning

RESULTS, BUDGET = Path(__file__).parent / "results" / "reliability.csv", 120
PROBLEMS, LIMITS = DEVELOPMENT | HELD_OUT, ["estimate", "low", "high"]
SLACK = 0.01  # The published chances have three digits.


def by_chaos(problem: Problem, seed: int) -> pd.DataFrame:
    """The stages of one study."""
    model = ChaosRegressor(problem.simulator.distributions)
    model.fit_simulator(problem.simulator, BUDGET, threshold=0, random_state=seed, progress=False)
    return (model.history_.set_index("runs")[LIMITS] / problem.chance).reset_index()


def by_kriging(problem: Problem, seed: int) -> pd.DataFrame:
    """The same for the Gaussian process."""
    return pd.DataFrame(active_kriging.stages(problem, BUDGET, seed))


METHODS = {"jacobi_nb": by_chaos, "gp": by_kriging}


def summarise(stages: pd.DataFrame) -> pd.DataFrame:
    """For each study: the runs from which it stays within 10%, those at its end, and its limits.

    A study that does not end within 10% is charged the whole budget.
    """
    rows = {}
    for key, study in stages.groupby(["method", "problem", "seed"], sort=False):
        stays = np.minimum.accumulate((np.abs(study["estimate"].to_numpy() - 1) <= 0.1)[::-1])[::-1]
        holds = (study["low"] <= 1 + SLACK) & (study["high"] >= 1 - SLACK)
        rows[key] = {
            "within 10%": study["runs"][stays].min() if stays.any() else BUDGET,
            "stops": study["runs"].max(),
            "ends right": float(stays[-1]),
            "stages held": holds.mean(),
            "all held": float(holds.all()),
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["method", "problem", "seed"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reliability", description=__doc__)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--problems", nargs="*", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--results", type=Path, default=RESULTS)
    options = parser.parse_args(arguments)
    stages = pd.read_csv(options.results) if options.results.exists() else None
    for method in options.methods:
        for name in options.problems:
            start = time.process_time()
            with (
                threadpool_limits(1),
                warnings.catch_warnings(action="ignore", category=JacobiWarning),
            ):
                new = {seed: METHODS[method](PROBLEMS[name], seed) for seed in options.seeds}
            table = pd.concat(new, names=["seed"]).reset_index("seed")
            table = table.assign(method=method, problem=name, held_out=name in HELD_OUT)
            if stages is not None:
                stages = stages[(stages["method"] != method) | (stages["problem"] != name)]
            stages = pd.concat([stages, table], ignore_index=True)
            stages.to_csv(options.results, index=False, float_format="%.3g", lineterminator="\n")
            print(f"{method} on {name}: {time.process_time() - start:.0f} s", flush=True)
    means = (
        summarise(pd.read_csv(options.results)).groupby(["problem", "method"], sort=False).mean()
    )
    print(means.unstack().round(2).to_string())


if __name__ == "__main__":
    main()
