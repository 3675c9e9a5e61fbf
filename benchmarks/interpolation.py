"""Compare `ShepardRegressor()` with SciPy's interpolants on cases drawn at random."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator, griddata
from scipy.spatial import QhullError
from scipy.stats import gmean
from tqdm import tqdm

from benchmarks import Array
from benchmarks.scattered_cases import Case, draw_case
from jacobi_nb import ShepardRegressor
from jacobi_nb.estimators import shepard_forms

RESULTS = Path(__file__).parent / "results" / "interpolation.csv"
HELD_OUT = 10_000  # The first seed. Those below 900 served to design the method.
MOST_ROWS_ABLATED = 1000


def ours(case: Case, **settings: Any) -> Array:
    return ShepardRegressor(**settings).fit(case.X, case.y).predict(case.queries)


def ablated(case: Case, **constants: Any) -> Array | None:
    if len(case.X) > MOST_ROWS_ABLATED:
        return None
    with patch.multiple(shepard_forms, **constants):
        return ours(case)


def radial(case: Case, **settings: Any) -> Array:
    return np.asarray(RBFInterpolator(case.X, case.y, **settings)(case.queries))


def triangulated(case: Case) -> Array | None:
    """Cubic in two columns and linear in three or four. Outside the hull, the nearest value."""
    if (d := case.X.shape[1]) > 4:  # The triangulation would take minutes.
        return None
    inside = griddata(case.X, case.y, case.queries, "cubic" if d == 2 else "linear")
    return np.where(np.isnan(inside), griddata(case.X, case.y, case.queries, "nearest"), inside)


METHODS: dict[str, Callable[[Case], Array | None]] = {
    "ShepardRegressor()": ours,
    "ShepardRegressor(3)": partial(ours, power=3),
    "RBFInterpolator": radial,
    "quintic": partial(radial, kernel="quintic"),
    "50 neighbors": partial(radial, neighbors=50),
    "griddata": triangulated,
    "without scales": partial(ablated, _MOST_SCALED_COLUMNS=0),
    "without smoothing": partial(ablated, _SMOOTHING_FORMS=[]),
    "without probes": partial(ablated, _SHARE_OF_CHANGE=0),
    "without handicaps": partial(ablated, _HANDICAPS=dict.fromkeys(range(8), 1)),
    "without refits": partial(ablated, _FAILED_PATCH=1e100),
}


def score(seed: int) -> dict[str, object]:
    """Each method's root mean square error over the function's spread; infinite if it fails."""
    case = draw_case(seed)
    row: dict[str, object] = {"seed": seed, "function": case.function, "layout": case.layout}
    row |= {"rows": len(case.X), "columns": case.X.shape[1], "noise": case.noise}
    for name, method in METHODS.items():
        try:
            if (values := method(case)) is not None:
                row[name] = np.sqrt(np.mean((values - case.truth) ** 2)) / case.truth.std()
        except (np.linalg.LinAlgError, QhullError):
            row[name] = np.inf
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=HELD_OUT, help="the first seed")
    parser.add_argument("--cases", type=int, default=150)
    parser.add_argument("--store", action="store_true", help=f"write {RESULTS.name}")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        seeds = range(options.first, options.first + options.cases)
        table = pd.DataFrame([score(seed) for seed in tqdm(seeds, disable=None)])
    if options.store:
        table.to_csv(RESULTS, index=False, float_format="%.4g")
    ratios = table[list(METHODS)].div(table["RBFInterpolator"], axis=0).replace(np.inf, np.nan)
    summary = {"geometric mean": gmean(ratios, nan_policy="omit"), "worst": ratios.max()}
    print(pd.DataFrame(summary).round(2))


if __name__ == "__main__":
    main()
