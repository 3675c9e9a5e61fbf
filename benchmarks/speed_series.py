"""Races for the least-squares estimators."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from scipy.interpolate import make_lsq_spline
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, SplineTransformer

from benchmarks import Array
from benchmarks.baselines import blocked_fit, lstsq_fit
from benchmarks.timing import Call, Job, Race, prepared
from jacobi_nb import (
    BSpline,
    Jacobi,
    JacobiClassifier,
    JacobiRegressor,
    TensorFeatures,
    TensorRegressor,
)


def draw(n: int, d: int, law: str = "chebyshev") -> tuple[Array, Array]:
    """Points that span the unit cube, and a smooth response with noise."""
    rng = np.random.default_rng([n, d])
    X = {
        "chebyshev": lambda: np.sin(np.pi / 2 * rng.random((n, d))) ** 2,
        "uniform": lambda: rng.random((n, d)),
        "normal": lambda: rng.normal(size=(n, d)),
        "lognormal": lambda: rng.lognormal(0, 0.7, (n, d)),
    }[law]()
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    return X, np.sin(3 * X[:, 0] + 2 * X[:, -1]) + rng.normal(0, 0.1, n)


def as_table(X: Array) -> pd.DataFrame:
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])])


def polynomial_pipeline(degree: int, model: Any = None) -> Any:
    return make_pipeline(PolynomialFeatures(degree), model or LinearRegression())


def fit_race(n: int, d: int, degree: int, table: bool = False) -> Race:
    X, y = draw(n, d)
    return Race(
        f"d = {d}, N = {degree}" + ", DataFrame" * table,
        n,
        partial(JacobiRegressor(degree).fit, as_table(X) if table else X, y),
        {"blocked NumPy": partial(blocked_fit, X, y, degree)},
        flops=2 * n * ((2 * degree + 1) ** d + (degree + 1) ** d),
    )


def fits() -> Iterator[Race]:
    for d, degrees in [(2, (4, 10, 18, 30)), (3, (4, 6, 9)), (4, (4, 5))]:
        for degree in degrees:
            yield fit_race(10**5, d, degree)
            yield fit_race(10**6 if (degree + 1) ** d < 700 else 200_000, d, degree)


def fits_by_rows() -> Iterator[Race]:
    for power in range(2, 8):
        yield fit_race(10**power, 2, 6 if power == 2 else 12)
    yield fit_race(4 * 10**6, 2, 12)
    yield fit_race(4 * 10**6, 2, 12, table=True)


def fits_by_columns() -> Iterator[Race]:
    yield fit_race(10**6, 1, 25)
    for d, degree in [(6, 3), (12, 2), (30, 2)]:
        X, y = draw(50_000, d, "uniform")
        yield Race(
            f"d = {d}, total degree {degree}",
            len(X),
            partial(JacobiRegressor(degree, index_set="total").fit, X, y),
            {"scikit-learn": partial(polynomial_pipeline(degree, Ridge(1e-9)).fit, X, y)},
        )


def ill_conditioned_fits() -> Iterator[Race]:
    for n, d, degree, law in [
        (10**6, 2, 8, "normal"),
        (200_000, 2, 14, "normal"),
        (300_000, 2, 6, "lognormal"),
        (100_000, 3, 6, "lognormal"),
    ]:
        X, y = draw(n, d, law)
        yield Race(
            f"{law}, d = {d}, N = {degree}",
            n,
            partial(JacobiRegressor(degree).fit, X, y),
            {"NumPy lstsq": partial(lstsq_fit, X, y, degree)},
        )


def predictions() -> Iterator[Race]:
    coef = np.random.default_rng(0).normal(size=(13, 13))
    for n, table in [(10**5, False), (2 * 10**6, False), (2 * 10**6, True)]:
        X, y = draw(n, 2)
        query, t = as_table(X) if table else X, np.ascontiguousarray(2 * X.T - 1)
        yield Race(
            "d = 2, N = 12" + ", DataFrame" * table,
            n,
            partial(JacobiRegressor(12).fit(query, y).predict, query),
            {"NumPy chebval2d": partial(chebyshev.chebval2d, *t, coef)},
        )


def small_calls() -> Iterator[Race]:
    X, y = draw(100, 2, "uniform")
    for kind, data in [("array", X), ("DataFrame", as_table(X))]:
        ours, peer = JacobiRegressor(4, index_set="total"), polynomial_pipeline(4)
        fit_peer = {"scikit-learn": partial(peer.fit, data, y)}
        yield Race(f"fit, {kind}", 100, partial(ours.fit, data, y), fit_peer)
        predict_peer = {"scikit-learn": partial(peer.fit(data, y).predict, data[:1])}
        yield Race(
            f"predict, {kind}", 1, partial(ours.fit(data, y).predict, data[:1]), predict_peer
        )


def pygam_fit(X: Array, y: Array, size: int, tensor: bool) -> Any:
    from pygam import LinearGAM, s, te
    from pygam.terms import TermList

    columns = range(X.shape[1])
    terms = [te(*columns, n_splines=size)] if tensor else [s(j, n_splines=size) for j in columns]
    return LinearGAM(TermList(*terms)).fit(X, y)


def scipy_spline_fit(x: Array, y: Array, inner_knots: int) -> Any:
    order, knots = np.argsort(x), np.r_[[0] * 3, np.linspace(0, 1, inner_knots + 2), [1] * 3]
    return make_lsq_spline(x[order], y[order], knots, method="norm-eq")


def row_products(features: Array) -> Array:
    left, right = np.hsplit(features, 2)
    return (left[:, :, None] * right[:, None, :]).reshape(len(features), -1)


def spline_fits() -> Iterator[Race]:
    for n, d, knots in [(10**6, 1, 30), (10**5, 2, 8), (50_000, 2, 20), (10**5, 10, 10)]:
        (X, y), tensor = draw(n, d, "uniform"), d == 2
        steps = [SplineTransformer(knots + 2), *[FunctionTransformer(row_products)] * tensor]
        peers: dict[str, Call] = {
            "scikit-learn": partial(make_pipeline(*steps, Ridge(1e-9)).fit, X, y),
            "pyGAM": partial(pygam_fit, X, y, knots + 4, tensor),
        }
        if d == 1:
            peers["SciPy"] = partial(scipy_spline_fit, X[:, 0], y, knots)
        index_set = "tensor" if tensor else "additive"
        ours = TensorRegressor(BSpline(knots), index_set=index_set)
        yield Race(f"{index_set}, d = {d}, {knots} knots", n, partial(ours.fit, X, y), peers)


def fit_in_chunks(X: Array, y: Array, degree: int) -> JacobiRegressor:
    model = JacobiRegressor(degree, domain=(0, 1))
    for chunk in zip(np.array_split(X, 10), np.array_split(y, 10), strict=True):
        model.partial_fit(*chunk)
    return model


def numpy_gradient(t: Array, coef: Array) -> list[Array]:
    return [chebyshev.chebval2d(*t, chebyshev.chebder(coef, axis=j)) for j in range(2)]


def statsmodels_interval(t: Array, y: Array) -> Call:
    from statsmodels.api import OLS

    results = OLS(y, chebyshev.chebvander2d(*t, [8, 8])).fit()
    return lambda: results.get_prediction(chebyshev.chebvander2d(*t, [8, 8])).conf_int()


def other_calls() -> Iterator[Race]:
    X, y = draw(2000, 2, "uniform")
    search = GridSearchCV(polynomial_pipeline(1), {"polynomialfeatures__degree": range(1, 11)})
    ours = partial(JacobiRegressor(index_set="total").fit, X, y)
    yield Race('degree="auto"', len(X), ours, {"scikit-learn": partial(search.fit, X, y)})

    X, y = draw(10**6, 2)
    peer = {"blocked NumPy": partial(blocked_fit, X, y, 10)}
    yield Race("partial_fit, 10 chunks, N = 10", len(X), partial(fit_in_chunks, X, y, 10), peer)

    X, y = draw(200_000, 2)
    t, model = np.ascontiguousarray(2 * X.T - 1), JacobiRegressor(8).fit(X, y)
    ours = partial(JacobiClassifier(8, index_set="total").fit, X, y > 0)
    peer = {"scikit-learn": partial(polynomial_pipeline(8, RidgeClassifier(1e-9)).fit, X, y > 0)}
    yield Race("JacobiClassifier.fit, total degree 8", len(X), ours, peer)
    ours = partial(TensorFeatures(Jacobi(8)).fit(X).transform, X)
    peer = {"NumPy chebvander2d": partial(chebyshev.chebvander2d, *t, [8, 8])}
    yield Race("TensorFeatures.transform, N = 8", len(X), ours, peer)
    peer = {"NumPy chebval2d": partial(numpy_gradient, t, model.coef_.reshape(9, 9))}
    yield Race("gradient, N = 8", len(X), partial(model.gradient, X), peer)
    peer = {"statsmodels": prepared(partial(statsmodels_interval, t, y))}
    yield Race("predict_interval, N = 8", len(X), partial(model.predict_interval, X), peer)


JOBS = {
    "fit": Job("JacobiRegressor(N).fit", 30, fits),
    "rows": Job("JacobiRegressor(N).fit, by rows", 2, fits_by_rows),
    "columns": Job("JacobiRegressor(N).fit, by columns", 2, fits_by_columns),
    "ill": Job("JacobiRegressor(N).fit, ill-conditioned", 3, ill_conditioned_fits),
    "predict": Job("JacobiRegressor.predict", 12, predictions),
    "small": Job("Small calls", 1, small_calls),
    "splines": Job("TensorRegressor(BSpline).fit", 2, spline_fits),
    "other": Job("Other least-squares calls", 2, other_calls),
}
