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
from tqdm import tqdm

from benchmarks import Array
from benchmarks.scattered_cases import TROUBLES, Case, draw_case, draw_trouble
from jacobi_nb import ShepardRegressor
from jacobi_nb.estimators import shepard_forms

RESULTS = Path(__file__).parent / "results"
HELD_OUT = 10_000  # The first seed. The method was designed on 900 from 0, and 900 from 20,000.
MOST_ROWS_ABLATED = 1000


def ours(case: Case, **settings: Any) -> Array:
    return ShepardRegressor(**settings).fit(case.X, case.y).predict(case.queries)


def ablated(case: Case, **constants: Any) -> Array:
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


ON_TROUBLES = ["ShepardRegressor()", "50 neighbors", "without smoothing", "without refits"]


def score(case: Case, seed: int, names: list[str]) -> dict[str, object]:
    """Each method's root mean square error over the function's spread; infinite if it fails."""
    row: dict[str, object] = {"seed": seed, "function": case.function, "layout": case.layout}
    row |= {"rows": len(case.X), "columns": case.X.shape[1], "noise": case.noise}
    for name in names:
        try:
            if (values := METHODS[name](case)) is not None:
                row[name] = np.sqrt(np.mean((values - case.truth) ** 2)) / case.truth.std()
        except (np.linalg.LinAlgError, QhullError):
            row[name] = np.inf
    return row


def random_cases(seeds: range) -> pd.DataFrame:
    rows = []
    for seed in tqdm(seeds, disable=None):
        is_small = len((case := draw_case(seed)).X) <= MOST_ROWS_ABLATED
        names = [name for name in METHODS if is_small or not name.startswith("without")]
        rows.append(score(case, seed, names))
    return pd.DataFrame(rows)


def troubles(seeds: range) -> pd.DataFrame:
    cases = ((draw_trouble(kind, seed), seed) for kind in TROUBLES for seed in seeds[:6])
    return pd.DataFrame([score(case, seed, ON_TROUBLES) for case, seed in cases])


def main() -> None:
    tables = {"interpolation": random_cases, "interpolation_troubles": troubles}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=HELD_OUT, help="the first seed")
    parser.add_argument("--cases", type=int, default=150)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--store", action="store_true", help="write the tables to results/")
    options = parser.parse_args()
    for name in options.tables:
        with warnings.catch_warnings(action="ignore"):
            table = tables[name](range(options.first, options.first + options.cases))
        if options.store:
            table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
        errors = table.filter(items=list(METHODS)).groupby(table["layout"])
        print(errors.median().T.to_string(float_format="{:.2g}".format))


if __name__ == "__main__":
    main()
