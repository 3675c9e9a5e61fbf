"""A well-set Gaussian process, as an engineer would fit it to a simulator.

It has a length scale for each input, a learnt nugget, and the likeliest of a Matern 5/2 and a
squared-exponential kernel, each from two starts. The amplitude is profiled out.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from jacobi_nb.core.arrays import Array


def _kernel(a: Array, b: Array, matern: bool) -> tuple[Array, Array]:
    """The correlations, and -k'(r) / r."""
    squares = cdist(a, b, "sqeuclidean")
    if not matern:
        return (k := np.exp(-squares / 2)), k
    s = np.sqrt(5 * squares)
    return (1 + s + s * s / 3) * np.exp(-s), 5 / 3 * (1 + s) * np.exp(-s)


def _cost(theta: Array, x: Array, t: Array, matern: bool) -> tuple[float, Array]:
    n, scaled, nugget = len(t), x / np.exp(theta[:-1]), np.exp(theta[-1])
    k, slope = _kernel(scaled, scaled, matern)
    factor = linalg.cho_factor(k + nugget * np.eye(n), check_finite=False)
    inverse = linalg.cho_solve(factor, np.eye(n), check_finite=False)
    alpha = inverse @ t
    W = inverse - np.outer(alpha, alpha) * n / (t @ alpha)
    M = W * slope
    by_length = M.sum(axis=1) @ scaled**2 - np.sum(scaled * (M @ scaled), axis=0)
    cost = n / 2 * np.log(t @ alpha) + np.log(factor[0].diagonal()).sum()
    return cost, np.append(by_length, nugget * W.trace() / 2)


def tune(x: Array, y: Array, last: tuple[Array, bool] | None = None) -> tuple[Array, bool]:
    """The log length scales and nugget, and whether the kernel is Matern; from `last` if given."""
    t, d = (y - y.mean()) / y.std(), x.shape[1]
    limits = [(-3, 8)] * d + [(-25, 1)]
    starts = [
        (np.r_[np.full(d, np.log(d) / 2 + more), nugget], matern)
        for matern in (True, False)
        for more, nugget in [(0, -4), (1, -8)]
    ]
    fits = [
        (optimize.minimize(_cost, start, (x, t, matern), jac=True, bounds=limits), matern)
        for start, matern in (starts if last is None else [last])
    ]
    best, matern = min(fits, key=lambda pair: pair[0].fun)
    return best.x, matern


def posterior(x: Array, y: Array, new: Array, theta: Array, matern: bool) -> tuple[Array, Array]:
    """The mean and the standard deviation at the `new` points."""
    x, new = x / np.exp(theta[:-1]), new / np.exp(theta[:-1])
    factor = np.linalg.cholesky(_kernel(x, x, matern)[0] + np.exp(theta[-1]) * np.eye(len(y)))
    white = linalg.solve_triangular(factor, y - y.mean(), lower=True)
    known = linalg.solve_triangular(factor, _kernel(x, new, matern)[0], lower=True)
    left = np.maximum(1 - np.sum(known**2, axis=0), 1e-15)
    return y.mean() + white @ known, np.sqrt(left * np.mean(white**2))


def predict(X: Array, y: Array, test: Array) -> Array:
    """The posterior mean at `test`."""
    x, new = ((part - X.mean(axis=0)) / X.std(axis=0) for part in (X, test))
    return posterior(x, y, new, *tune(x, y))[0]
