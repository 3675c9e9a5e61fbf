"""ChaosRegressor on designs and laws that invite a confident wrong answer."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

from jacobi_nb import ChaosRegressor
from jacobi_nb.exceptions import (
    ExtrapolationWarning,
    RankWarning,
    SensitivityWarning,
    SuspectRunWarning,
)
from jacobi_nb.polynomials import gauss_rule
from jacobi_nb.simulators import epidemic, reactor, truss

pytestmark = pytest.mark.filterwarnings("error")
newer_laws = pytest.mark.skipif(not hasattr(stats, "Normal"), reason="needs SciPy 1.15")


def points(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d))


def grid(levels, d=3):
    return np.asarray(levels)[np.indices([len(levels)] * d).reshape(d, -1).T]


@pytest.mark.parametrize("levels", [3, 4, 5])
def test_a_gauss_grid_gives_an_honest_error_and_limits(levels):
    def f(x):
        return np.exp(2 * x[:, 0]) + x[:, 2] * np.sin(5 * x[:, 1])

    X, new = grid(gauss_rule(levels, 0.0)[0]), points(1000, 3)
    with pytest.warns(RankWarning, match="cannot show terms of higher degree"):
        model = ChaosRegressor(stats.uniform()).fit(X, f(X))
    assert 1 / 100 < (1 - model.score(new, f(new))) / model.error_ < 3
    low, high = model.predict_interval(new).T
    assert np.mean((low <= f(new)) & (f(new) <= high)) > 0.9
    nodes, weights = gauss_rule(12, 0.0)
    values, weights = f(grid(nodes)), grid(weights).prod(axis=1)
    found = model.mean_and_variance().iloc[0]
    assert found["mean_low"] - 1e-9 <= weights @ values <= found["mean_high"] + 1e-9
    assert (
        found["variance_low"] <= np.cov(values, aweights=weights, ddof=0) <= found["variance_high"]
    )


def test_two_levels_do_not_rule_out_a_curved_input():
    X = grid([-1.0, 1.0])
    with pytest.warns(RankWarning, match="only 2 values"):
        model = ChaosRegressor(stats.uniform(-1, 2)).fit(
            X, X[:, 0] + 5 * X[:, 1] ** 2 + X[:, 2] / 2
        )
    assert model.sobol_indices()["total_high"].iloc[1] > 0.84 and model.error_ > 0.5


@pytest.mark.parametrize("bad", [[7], [7, 40]])
def test_a_wrong_run_is_named_and_widens_the_limits(bad):
    X, new = truss.sample(100, 0), truss.sample(1000, 1)
    y = truss(X)
    y[bad] *= 1.5
    weights = np.arange(100) != 2  # Positions are those of the user's table.
    with pytest.warns(SuspectRunWarning, match="run 7 has.*Every run is kept"):
        model = ChaosRegressor(truss.distributions).fit(X, y, 1.0 * weights)
    assert model.suspect_runs_.tolist() == bad and not model.noise_
    assert_allclose(model.predict(X)[bad], y[bad], rtol=0.02)
    low, high = model.predict_interval(new).T
    assert np.mean((low <= truss(new)) & (truss(new) <= high)) > 0.95


def test_a_wrong_curve_is_named_and_widens_the_limits():
    X, new = epidemic.sample(80, 1), epidemic.sample(200, 9)
    Y, truth = epidemic(X)[:, ::4], epidemic(new)[:, ::4]
    Y[5] *= 1.5
    with pytest.warns(SuspectRunWarning, match="run 5 has"):
        model = ChaosRegressor(epidemic.distributions).fit(X, Y)
    assert model.suspect_runs_.tolist() == [5]
    low, high = model.predict_interval(new).transpose(1, 0, 2)
    assert np.mean((low <= truth) & (truth <= high)) > 0.95


def test_a_summary_claims_no_more_degrees_of_freedom_than_runs():
    X = reactor.sample(40, 0)
    model = ChaosRegressor(reactor.distributions).fit(X, reactor(X))
    assert model.terms()["dof"].sum() < 40.001 < len(model.coef_)
    assert "AIC" not in str(model.summary())


def test_an_outlier_among_noisy_runs_still_counts():
    x, y = points(150, 1), np.random.default_rng(1).normal(size=150)
    y[0] = 100
    assert not len(ChaosRegressor().fit(x, y).suspect_runs_)


@pytest.mark.parametrize(
    ("f", "n", "d"),
    [
        (lambda x: np.sum(x[:, 1:] * x[:, :-1], axis=1), 120, 20),
        (lambda x: x @ np.arange(50), 150, 50),
    ],
    ids=["chain", "linear"],
)
def test_a_sparse_polynomial_of_many_inputs_is_exact_and_says_so(f, n, d):
    X, new = 2 * points(n, d) - 1, 2 * points(200, d, 1) - 1
    model = ChaosRegressor(stats.uniform(-1, 2)).fit(X, f(X))
    assert_allclose(model.predict(new), f(new), atol=1e-10)
    assert model.error_ < 1e-20 and np.isfinite(model.sobol_indices()).all(axis=None)


def test_a_nearly_sparse_polynomial_is_found():
    def f(x):
        return np.sum(x[:, 1:] * x[:, :-1], axis=1) + 0.1 * np.sin(3 * x[:, 0])

    X, new = 2 * points(120, 20) - 1, 2 * points(500, 20, 1) - 1
    model = ChaosRegressor(stats.uniform(-1, 2)).fit(X, f(X))
    assert 1 - model.score(new, f(new)) < 3 * model.error_ < 0.01


def test_limits_hold_on_a_solver():
    laws, held = reactor.distributions, []
    new = np.column_stack(
        [
            law.ppf(u)
            for law, u in zip(laws.values(), stats.qmc.Sobol(3, seed=0).random(4096).T, strict=True)
        ]
    )
    y = reactor(new)
    for seed in range(5):
        X = reactor.sample(40, seed).to_numpy()
        model = ChaosRegressor(list(laws.values())).fit(X, reactor(X))
        moments = model.mean_and_variance().iloc[0]
        low, high = model.predict_interval(new[:300], kind="simultaneous").T
        held += [
            moments["mean_low"] < y.mean() < moments["mean_high"],
            moments["variance_low"] < y.var() < moments["variance_high"],
            np.all((low < y[:300]) & (y[:300] < high)),
        ]
        assert moments["mean_high"] - moments["mean_low"] < y.std() / 5
    assert np.mean(held) > 0.85


@newer_laws
@pytest.mark.parametrize("again", [clone, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_normal_law_survives_copying(again):
    law, x = stats.Normal(mu=1, sigma=2), 1 + 2 * stats.norm.ppf(points(30, 2))
    model = again(ChaosRegressor([law, law + 0.5])).fit(x, x.sum(axis=1))
    assert_allclose(model.mean_and_variance().loc[0, ["mean", "variance"]], [2.5, 8])


@newer_laws
def test_a_truncated_law():
    x = np.linspace(-1, 1, 20)[:, None]
    model = ChaosRegressor(stats.truncate(stats.Normal(), -1, 1)).fit(x, x[:, 0] ** 2)
    assert_allclose(model.coef_[0], stats.truncnorm(-1, 1).var())


@pytest.mark.parametrize(
    "law",
    [stats.poisson(3), stats.binom(5, 0.4, loc=0.1), stats.geom(0.3)],
    ids=lambda law: law.dist.name,
)
def test_coefficients_give_the_moments_under_a_discrete_law(law):
    x, k = law.ppf(points(60, 1)), np.arange(200) + law.support()[0]
    model, chances = ChaosRegressor(law).fit(x, x[:, 0] ** 2), np.diff(law.cdf(k + 0.5), prepend=0)
    expected = chances @ k**2, np.cov(k**2, aweights=chances, ddof=0)
    assert_allclose([model.coef_[0], np.sum(model.coef_[1:] ** 2)], expected, rtol=1e-5)
    assert_allclose(model.mean_and_variance().loc[0, ["mean", "variance"]], expected, rtol=1e-5)


def test_coefficients_give_the_moments_under_a_law_of_labels():
    X = pd.DataFrame({"x": points(30, 1)[:, 0], "soil": ["clay", "sand"] * 15})
    laws = {"x": stats.uniform(), "soil": {"clay": 0.1, "sand": 0.9}}
    X["fault"], laws["fault"] = np.arange(30) // 25, stats.bernoulli(0.05)
    coef = ChaosRegressor(laws).fit(X, X["x"] + (X["soil"] == "sand") + X["fault"]).coef_
    assert_allclose([coef[0], np.sum(coef[1:] ** 2)], [1.45, 1 / 12 + 0.09 + 0.0475])


def test_an_undeclared_correlation_is_named():
    R = np.array([[1, 0.3], [0.3, 1]])
    X = np.random.default_rng(0).multivariate_normal([0, 0], R, 250)
    with pytest.warns(SensitivityWarning, match="correlated.*'x0' and 'x1'"):
        model = ChaosRegressor(stats.norm()).fit(X, X.sum(axis=1))
    with pytest.warns(SensitivityWarning, match="no correlation was declared"):
        model.mean_and_variance()
    declared = ChaosRegressor(stats.norm(), correlation=R).fit(X, X.sum(axis=1))
    assert_allclose(declared.mean_and_variance()["variance"], 2.6, rtol=2e-3)


@pytest.mark.parametrize("squeeze", [lambda u: 0.8 * u, lambda u: 0.75 * u + 0.25 * (u > 0.5)])
def test_an_empty_part_of_a_law_is_named(squeeze):
    X = points(80, 2)
    X[:, 1] = squeeze(X[:, 1])
    with pytest.warns(ExtrapolationWarning, match="part of the law of 'x1'"):
        ChaosRegressor(stats.uniform()).fit(X, X.sum(axis=1))


def test_fair_designs_seldom_get_a_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(40):
            X = points(20 + 3 * seed, 4, seed)
            ChaosRegressor(stats.uniform()).fit(X, X.sum(axis=1))
    assert len(caught) <= 1
