"""What each part of ChaosRegressor is worth: its error and time with that part changed.

Each row is one fit. A variant's rows replace its stored ones. Errors below `FLOOR` count as equal.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.solvers import DEVELOPMENT, Case
from benchmarks.surrogates import FORMULAS, by_chaos, held_back, score
from jacobi_nb.chaos.choices import CHOICES
from jacobi_nb.simulators import Simulator, circuit

RESULTS, FLOOR = Path(__file__).parent / "results" / "surrogate_ablation.csv", 1e-12
_CUBE = dict.fromkeys("abc", stats.uniform())
CASES = {
    name: DEVELOPMENT[name]
    for name in "predation truss reactor chain outbreak_peak projectile frame_collapse".split()
} | {
    "noisy_drug_level": DEVELOPMENT["noisy_drug_level"],
    "borehole": FORMULAS["borehole"],
    "cantilever": FORMULAS["cantilever"],
    "ishigami": FORMULAS["ishigami"],
    "few_runs": Case(circuit, 12),
    "hinge": Case(Simulator(lambda a, b, c: np.maximum(a + b + c - 2, 0), _CUBE), 60),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no polynomial": {"polynomial": False},
    "no kernels": {"directions": ()},
    "no directions": {"directions": (0,)},
    "no plain kernel": {"directions": (1, 3)},
    "no kernel of 1 direction": {"directions": (0, 3)},
    "no kernel of 3 directions": {"directions": (0, 1)},
    "no sparse search": {"sparse_degrees": ()},
    "no warps in the polynomial": {"warps": False},
    "no bends in the kernels": {"kernel_bends": 0},
    "unlimited bends": {"kernel_bends": 1000},
    "no power": {"power": False},
    "three rounds": {"rounds": CHOICES.rounds[:3]},
    "always try kernels": {"good_enough": 0},
    "no allowance": {"allowance": 0},
    "no refits of scarce runs": {"scarce_runs": 0},
    "best member alone": {"sharpness": 100},
}


def run(variant: str, seeds: range) -> pd.DataFrame:
    """The errors of one variant, its estimates of them, and its seconds."""
    tables = []
    with patch.dict(vars(CHOICES), VARIANTS[variant]):
        for name, case in CASES.items():
            held_back(case)
            start, table = time.process_time(), pd.DataFrame(score(by_chaos, case, seeds))
            seconds = (time.process_time() - start) / len(seeds)
            tables.append(table.assign(variant=variant, simulator=name, seconds=seconds))
    return pd.concat(tables)


def report(scores: pd.DataFrame) -> pd.DataFrame:
    """Each variant over the default: geometric means, the worst case, and the most hopeful fit."""
    scores = scores.assign(log=np.log(scores["error"].clip(FLOOR)))
    logs = scores.pivot_table("log", "variant", "simulator", sort=False)
    logs, by_variant = logs - logs.loc["default"], scores["variant"]
    seconds = scores["seconds"].groupby(by_variant).sum()
    hope = (scores["error"].clip(FLOOR) / scores["estimate"].clip(FLOOR)).groupby(by_variant)
    columns = {
        "error": np.exp(logs.mean(axis=1)),
        "worst": np.exp(logs.max(axis=1)),
        "on": logs.idxmax(axis=1),
        "time": seconds / seconds["default"],
        "most hopeful": hope.max(),
    }
    return pd.DataFrame(columns).loc[logs.index]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.surrogate_ablation", description=__doc__
    )
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--results", type=Path, default=RESULTS)
    options = parser.parse_args(arguments)
    scores = pd.read_csv(options.results) if options.results.exists() else None
    for variant in options.variants:
        scores = pd.concat([scores, run(variant, range(options.seeds))], ignore_index=True)
        scores = scores.drop_duplicates(["variant", "simulator", "seed"], keep="last")
        scores.to_csv(options.results, index=False, float_format="%.3g", lineterminator="\n")
    summary = report(pd.read_csv(options.results))
    path = options.results.with_stem(f"{options.results.stem}_summary")
    summary.to_csv(path, float_format="%.3g", lineterminator="\n")
    print(summary.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
