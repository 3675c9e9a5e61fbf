"""A Gaussian process that adds runs by the U criterion (AK-MCS: Echard, Gayton and Lemaire, 2011).

Each new run is the candidate whose sign is least sure, U = |mean| / sd, until U > 2 at them all.
It has every advantage that we could give it. It works in normal scores, starts from the same
stretched design as ChaosRegressor, and is tuned again after every run. Its candidates stand for a
population of 100 / chance, thinned away from the true boundary. Its estimate is divided by the
true share of failures among those candidates, so it has no sampling error.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import ndtr

from benchmarks import gaussian_process
from benchmarks.reliability_problems import Problem
from jacobi_nb import ChaosRegressor
from jacobi_nb.core.arrays import Array

CANDIDATES = 3000  # near the boundary, and as many again elsewhere


def margins(problem: Problem, z: Array) -> Array:
    """The simulator at these normal scores."""
    each = zip(problem.simulator.distributions.values(), z.T, strict=True)
    return problem.simulator(np.column_stack([law.isf(ndtr(-u)) for law, u in each]))


@cache
def population(problem: Problem) -> tuple[Array, Array, Array]:
    """Candidates' normal scores, their weights, and the simulator there."""
    d, rng = len(problem.simulator.distributions), np.random.default_rng(0)
    s = np.sqrt(1 + stats.norm.isf(problem.chance) ** 2 / d)
    z = s * stats.norm.ppf(stats.qmc.Sobol(d, seed=0).random(2**18))
    z = z[np.sum(z * z, axis=1) < stats.chi2.isf(problem.chance / 100, d)].clip(-8, 8)
    weights, y = np.exp(np.sum(z * z, axis=1) * (s**-2 - 1) / 2) * s**d / 2**18, margins(problem, z)
    order = np.argsort(y)
    near = weights * (y <= y[order][np.searchsorted(np.cumsum(weights[order]), 4 * problem.chance)])
    chances = np.minimum(CANDIDATES * (near / near.sum() + 1 / len(z)), 1)
    kept = rng.random(len(z)) < chances
    return z[kept], (weights / chances)[kept], y[kept]


def stages(problem: Problem, budget: int, seed: int) -> Iterator[dict[str, float]]:
    """After each run, the estimate and the limits at two standard errors, over the truth."""
    (z, weights, truth), laws = population(problem), problem.simulator.distributions
    first = ChaosRegressor(laws).suggest(len(laws) + 6, threshold=0, random_state=seed)
    x = np.column_stack([stats.norm.isf(law.sf(first[name])) for name, law in laws.items()])
    y, shares, tuned, calm = margins(problem, x), weights / (weights @ (truth < 0)), None, 0
    while True:
        # A search from fresh starts every tenth run keeps it out of a poor optimum.
        tuned = gaussian_process.tune(x, y, tuned if len(y) % 10 else None)
        mean, sd = gaussian_process.posterior(x, y, z, *tuned)
        estimate, low, high = (shares @ (mean + k * sd < 0) for k in (0, 2, -2))
        yield {"runs": len(y), "estimate": estimate, "low": low, "high": high}
        U = np.where(np.isin(z[:, 0], x[:, 0]), np.inf, np.abs(mean) / sd)
        calm = calm + 1 if U.min() > 2 and estimate > 0 else 0
        if calm == 2 or len(y) == budget:
            return
        x, y = np.vstack([x, z[U.argmin()]]), np.append(y, truth[U.argmin()])
