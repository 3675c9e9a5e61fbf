"""Races for Shepard interpolation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.scattered_cases import draw_function
from benchmarks.speed_series import draw
from benchmarks.timing import Job, Race
from jacobi_nb import ShepardRegressor


def local_race(n: int, d: int, n_queries: int) -> Race:
    X, y = draw(n + n_queries, d, "uniform")

    def fit_and_predict(model: Any) -> Any:
        return model.fit(X[:n], y[:n]).predict(X[n:])

    peer = KNeighborsRegressor(10, weights="distance", n_jobs=-1)
    return Race(
        f"d = {d}, {n_queries:,} queries",
        n,
        partial(fit_and_predict, ShepardRegressor(n_neighbors=10)),
        {"KNeighborsRegressor": partial(fit_and_predict, peer)},
    )


def local_races() -> Iterator[Race]:
    for d, n_queries in [(2, 1_000), (2, 1_000_000), (3, 100_000), (5, 20_000)]:
        yield local_race(1_000_000, d, n_queries)


def automatic_race(n: int, d: int, n_queries: int, neighbors: int = 50) -> Race:
    rng = np.random.default_rng([n, d])
    f, X, queries = draw_function("bumps", d, rng), rng.random((n, d)), rng.random((n_queries, d))
    y, truth = f(X), f(queries)
    return Race(
        f"d = {d}, {n_queries:,} queries",
        n,
        lambda: ShepardRegressor().fit(X, y).predict(queries),
        {
            f"RBFInterpolator, {neighbors} neighbours": lambda: RBFInterpolator(
                X, y, neighbors=neighbors
            )(queries)
        },
        error=lambda values: float(np.mean((values - truth) ** 2) / truth.var()),
    )


def automatic_races() -> Iterator[Race]:
    for n, d in [(20_000, 2), (20_000, 6), (100_000, 3), (1_000_000, 2)]:
        yield automatic_race(n, d, n)
    yield automatic_race(200_000, 2, 20_000)


JOBS = {
    "shepard": Job("Local Shepard: fit and predict", 1.5, local_races),
    "interpolation": Job("ShepardRegressor(): fit and predict", 2, automatic_races),
}
