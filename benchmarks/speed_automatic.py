"""Races for the estimators that tune themselves. Their errors are compared too."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks import Array
from benchmarks.mgcv import BamFit, mgcv_is_installed, start_mgcv
from benchmarks.speed_series import as_table
from benchmarks.timing import Call, Job, Race, prepared, thread_count
from jacobi_nb import (
    ChaosRegressor,
    SmoothClassifier,
    SmoothRegressor,
    simulators,
)
from jacobi_nb.datasets import example2

Surface = Callable[[Array], Array]
Bam = Callable[..., BamFit]
_SLOW_ON_MANY_ROWS = "mgcv, one thread", "mgcv, BLAS threads"


def two_hills(x: Array) -> Array:
    u, v = x[:, 0], x[:, 1]
    return np.exp(-20 * (u - 0.3) ** 2 - 9 * (v - 0.4) ** 2) + 0.7 * np.exp(-30 * (u - v) ** 2 - v)


def waves(x: Array) -> Array:
    """A curve in every third column; the others have no effect."""
    return np.sin(x[:, ::3] * np.arange(2, 2 + x[:, ::3].shape[1])).sum(axis=1)


def missing_bam(*arguments: Any, **options: Any) -> BamFit:
    raise ModuleNotFoundError("mgcv")


def start_bams(stack: ExitStack) -> dict[str, Bam]:
    """`bam(discrete=TRUE)` under each way of using the cores. The best depends on the job."""
    if not mgcv_is_installed():
        return {"mgcv": missing_bam}
    plain, threaded = (stack.enter_context(start_mgcv(k)) for k in (1, thread_count()))
    return {
        "mgcv, one thread": partial(plain.bam, discrete=True),
        "mgcv, nthreads": partial(plain.bam, discrete=True, threads=thread_count()),
        "mgcv, BLAS threads": partial(threaded.bam, discrete=True),
    }


def smooth_race(bams: dict[str, Bam], f: Surface, n: int, d: int, classify: bool = False) -> Race:
    rng = np.random.default_rng([n, d])
    X, test = as_table(rng.random((n, d))), as_table(rng.random((5000, d)))
    signal, truth = f(X.to_numpy()), f(test.to_numpy())
    signal, truth = ((s - signal.mean()) / signal.std() for s in (signal, truth))
    if classify:
        y, truth = 1.0 * (rng.random(n) < special.expit(1.5 * signal)), special.expit(1.5 * truth)
    else:
        y = signal + rng.normal(0, 0.3, n)
    additive = " + ".join(f's({name}, bs="cr")' for name in X)
    formula = f"y ~ te(x0, x1, k={15 if n >= 1000 else 7})" if d == 2 else f"y ~ {additive}"

    def error(fit: Any) -> float:
        if isinstance(fit, BamFit):
            return float(np.mean((fit.predictions - truth) ** 2))
        fitted = fit.predict_proba(test)[:, 1] if classify else fit.predict(test)
        return float(np.mean((fitted - truth) ** 2))

    model = (SmoothClassifier if classify else SmoothRegressor)(progress=False)
    family = "binomial" if classify else "gaussian"
    job = formula, X.assign(y=y), test
    peers = {name: partial(bam, *job, family=family) for name, bam in bams.items()}
    if n > 10**6:  # The other two ways are slower here, and would take a minute.
        peers = {name: peer for name, peer in peers.items() if name not in _SLOW_ON_MANY_ROWS}
    return Race(f"{f.__name__}, d = {d}", n, partial(model.fit, X, y), peers, error)


def smooth_races(cases: list[tuple[Surface, int, int]], classify: bool = False) -> Iterator[Race]:
    with ExitStack() as stack:
        bams = start_bams(stack)
        for case in cases:
            yield smooth_race(bams, *case, classify)


def chaos_indices(laws: list[Any], X: Array, y: Array) -> Any:
    return ChaosRegressor(laws).fit(X, y).sobol_indices()


def openturns_indices(laws: list[Any], X: Array, y: Array) -> Array:
    from benchmarks.openturns_chaos import fit_and_indices

    return fit_and_indices(laws, X, y)


def chaos_races() -> Iterator[Race]:
    for name, n in [
        ("ishigami", 100),
        ("borehole", 100),
        ("borehole", 200),
        ("piston", 150),
        ("wing_weight", 300),
    ]:
        simulator = getattr(simulators, name)
        X = simulator.sample(n, seed=11).to_numpy()
        job = list(simulator.distributions.values()), X, simulator(X)
        yield Race(
            name, n, partial(chaos_indices, *job), {"OpenTURNS": partial(openturns_indices, *job)}
        )


def pygam_prediction(X: Array, y: Array, query: Array) -> Call:
    from pygam import LinearGAM, te

    return partial(LinearGAM(te(0, 1, n_splines=15)).fit(X, y).predict, query)


def sampled_indices(model: SmoothRegressor, laws: list[Any]) -> Any:
    return stats.sobol_indices(func=lambda x: model.predict(x.T), n=2**14, dists=laws)


def answer_races() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    X, query = rng.random((3000, 2)), rng.uniform(0.01, 0.99, (100_000, 2))
    y = two_hills(X) + rng.normal(0, 0.1, len(X))
    model = SmoothRegressor().fit(X, y)
    for rows in (query[:1], query):
        peers = {"pyGAM": prepared(partial(pygam_prediction, X, y, rows))}
        yield Race("predict", len(rows), partial(model.predict, rows), peers)
    laws = [stats.uniform(0.01, 0.98)] * 2
    peers = {"SciPy, by sampling": partial(sampled_indices, model, laws)}
    yield Race("sobol_indices", len(X), partial(model.sobol_indices, laws), peers)


_BY_ROWS = [(two_hills, 10**power, 2) for power in range(2, 8)]
_BY_COLUMNS = [(waves, 20_000, d) for d in (1, 5, 12, 30)]
_CLASSES = [(example2, 10**5, 2), (two_hills, 10**5, 2), (waves, 10**5, 5)]
JOBS = {
    "smooth": Job(
        "SmoothRegressor().fit",
        5,
        partial(smooth_races, [(example2, 10**6, 2), (two_hills, 10**6, 2)]),
    ),
    "smooth-rows": Job("SmoothRegressor().fit, by rows", 2, partial(smooth_races, _BY_ROWS)),
    "smooth-columns": Job(
        "SmoothRegressor().fit, by columns", 2, partial(smooth_races, _BY_COLUMNS), least=0.5
    ),
    "classifier": Job("SmoothClassifier().fit", 2, partial(smooth_races, _CLASSES, classify=True)),
    "answers": Job("Other SmoothRegressor calls", 2, answer_races),
    "chaos": Job("ChaosRegressor, fit and indices", 2, chaos_races),
}
