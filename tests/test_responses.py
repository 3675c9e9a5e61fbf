"""Successes out of trials, proportions, censored values and ordered classes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from jacobi_nb import SmoothClassifier, SmoothRegressor

quick = settings(max_examples=6, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)
STATED = {"linear": ["x", "t"]}


def study(seed, n=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "t": rng.integers(0, 2, n)})
    return rng, X, (0.8 * X["x"] + X["t"]).to_numpy()


def treatment(model):
    return model.contrast("t", 1, 0, scale="link").iloc[0][["estimate", "std"]].to_numpy(float)


@quick
@given(seeds, st.sampled_from(["trials", "weights", "shares"]))
def test_a_stated_binomial_model_is_the_quasi_binomial_one(seed, way):
    rng, X, eta = study(seed)
    trials = rng.integers(3, 40, len(X))
    successes = rng.binomial(trials, expit(eta + 0.5 * rng.normal(size=len(X))))
    model, weights = SmoothRegressor(loss="binomial", **STATED), None if way == "shares" else trials
    if way == "trials":
        fitted = model.set_params(trials="n").fit(X.assign(n=trials), successes)
        fitted = fitted.predict(X.assign(n=10 * trials)) / (10 * trials)
    else:
        fitted = model.fit(X, successes / trials, weights).predict(X)
    peer = sm.GLM(
        successes / trials, sm.add_constant(X), sm.families.Binomial(), var_weights=weights
    )
    peer = peer.fit(scale="X2")
    assert_allclose(fitted, peer.predict(), atol=1e-5)
    assert_allclose(treatment(model), [peer.params["t"], peer.bse["t"]], rtol=0.01)


def test_new_successes_stay_within_their_trials_and_their_limits_hold():
    rng, X, eta = study(0, 3000)
    X["n"] = rng.integers(1, 30, len(X))
    y = rng.binomial(X["n"], expit(eta))
    model = SmoothRegressor(loss="binomial", trials="n").fit(X[:1000], y[:1000])
    low, high = model.predict_interval(X[1000:], 0.9, "prediction").T
    assert low.min() >= 0 and np.all(high <= X["n"][1000:]) and np.all(high % 1 == 0)
    assert np.mean((low <= y[1000:]) & (y[1000:] <= high)) > 0.9
    assert np.mean((low < y[1000:]) & (y[1000:] < high)) < 0.9


@quick
@given(seeds, st.sampled_from([0.02, 0.1, 0.3]))
def test_a_few_huge_rows_decide_neither_the_fit_nor_the_limits(seed, correlation):
    rng, X, eta = study(seed, 2400)
    X["n"], p, size = np.ceil(rng.lognormal(3.5, 1.5, len(X))), expit(eta), 1 / correlation - 1
    y = rng.binomial(X["n"].astype(int), rng.beta(size * p, size * (1 - p)))
    model = SmoothRegressor(loss="binomial", trials="n").fit(X[:400], y[:400])
    X, y, p = X[400:], y[400:], p[400:]
    # The error that twenty parameters would cause, were each row weighted by its true variance.
    bound = 20 / 400 * np.mean(p * (1 - p)) / np.mean(X["n"] / (1 + (X["n"] - 1) * correlation))
    assert np.mean((model.predict(X) / X["n"] - p) ** 2) < bound
    low, high = model.predict_interval(X, 0.9, "prediction").T
    assert 0.8 < np.mean(((low <= y) & (y <= high))[X["n"] > 200]) < 0.98


@quick
@given(seeds, st.sampled_from(["numbers", "column", "where reached"]), st.floats(1e-6, 1e6))
def test_a_stated_censored_model_is_the_tobit_one(seed, way, unit):
    rng, X, eta = study(seed)
    high = np.full(len(X), 1.5) if way == "numbers" else rng.uniform(0.5, 3, len(X))
    y, A = (eta + rng.normal(size=len(X))).clip(0, high), sm.add_constant(X).to_numpy()

    def cost(theta):
        law = stats.norm(A @ theta[:3], np.exp(theta[3]))
        return -np.select([y == 0, y == high], [law.logcdf(y), law.logsf(y)], law.logpdf(y)).sum()

    best = optimize.minimize(cost, np.zeros(4)).x
    error = np.linalg.inv(sm.tools.numdiff.approx_hess(best, cost))[2, 2] ** 0.5
    if way != "numbers":
        X["top"] = unit * np.where((y == high) | (way == "column"), high, np.inf)
    model = SmoothRegressor(censoring=(0, 1.5 * unit if way == "numbers" else "top"), **STATED)
    estimate, std = treatment(model.fit(X, unit * y)) / unit
    assert abs(estimate - best[2]) < 0.1 * error and std == pytest.approx(error, rel=0.04)


def test_censored_predictions_are_of_what_would_be_recorded():
    rng, X, eta = study(0, 2000)
    y = (np.sin(2 * X["x"]) + X["t"] + rng.normal(size=len(X))).clip(0, 2)
    model = SmoothRegressor(censoring=(0, 2)).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.02)
    assert treatment(model)[0] == pytest.approx(1, abs=0.15)
    draws = model.sample_y(X, 20, 0)
    assert_allclose(
        [np.mean(draws == 0), np.mean(draws == 2)], [np.mean(y == 0), np.mean(y == 2)], atol=0.03
    )


@quick
@given(seeds, st.integers(2, 6))
def test_stated_ordered_classes_are_the_proportional_odds_model(seed, count):
    rng, X, eta = study(seed)
    ranks = np.digitize(eta + rng.logistic(size=len(X)), np.linspace(-1, 2, count - 1))
    names = rng.permutation(list("abcdef"))[:count]
    y = pd.Series(pd.Categorical.from_codes(ranks, names))
    model = SmoothClassifier(ordered=True, **STATED).fit(X, y)
    peer = OrderedModel(ranks, X, distr="logit").fit(method="newton", disp=0)
    assert model.classes_.tolist() == sorted(names)
    assert_allclose(model.predict_proba(X), peer.predict()[:, np.argsort(names)], atol=1e-4)
    assert_allclose(treatment(model), [peer.params["t"], peer.bse["t"]], rtol=0.03)
    assert np.array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])

    # The limits of each probability follow from the covariance of all the parameters.
    slopes = sm.tools.numdiff.approx_fprime(
        peer.params.to_numpy(),
        lambda theta: stats.logistic.ppf(peer.model.predict(theta, X[:1])[0]),
    )
    expected = 1.96 * np.sqrt(np.sum(slopes @ peer.cov_params().to_numpy() * slopes, axis=1))
    found = np.diff(stats.logistic.ppf(model.predict_interval(X[:1])[0]), axis=0) / 2
    assert_allclose(found.ravel(), expected[np.argsort(names)][-found.size :], rtol=0.06)


@pytest.mark.parametrize("kind", ["ordered", "censored", "successes"])
def test_each_response_works_with_groups_and_a_shape(kind):
    rng, X, _ = study(1, 1000)
    X["site"] = np.arange(len(X)) // 4
    eta = np.tanh(2 * X["x"]) + X["t"] + 1.5 * rng.normal(size=250)[X["site"]]
    options = {"groups": "site", "shape": {"x": "increasing"}}
    if kind == "ordered":
        model = SmoothClassifier(ordered=True, **options)
        model.fit(X, np.digitize(eta + rng.logistic(size=len(X)), [-1, 0, 1, 2.5]))
    elif kind == "censored":
        model = SmoothRegressor(censoring=(0, 2), **options)
        model.fit(X, (eta + rng.normal(size=len(X))).clip(0, 2))
    else:
        model = SmoothRegressor(loss="binomial", trials="n", **options)
        model.fit(X.assign(n=3), rng.binomial(3, expit(eta)))
    estimate, std = treatment(model)
    assert model.converged_ and abs(estimate - 1) < 3 * std < 0.5
    assert model.summary().variance_components["site"] == pytest.approx(2.25, rel=0.3)
    assert model.effect("x")["effect"].diff().min() > -1e-9


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (SmoothRegressor(loss="binomial"), np.arange(20), "proportion.*in 18 rows"),
        (
            SmoothRegressor(loss="binomial", trials="n"),
            np.full(20, 0.3),
            "whole number of successes",
        ),
        (SmoothRegressor(loss="binomial", trials="x"), np.zeros(20), "trials, column 'x', must be"),
        (SmoothRegressor(loss="poisson", censoring=(0, 1)), np.ones(20), "needs loss='squared'"),
        (SmoothRegressor(censoring=(2, 1)), np.ones(20), "low < high"),
        (SmoothRegressor(censoring=5), np.ones(20), r"must be \(low, high\)"),
        (SmoothRegressor(censoring=(None, "top")), np.ones(20), "'top'"),
        (SmoothRegressor(censoring=(None, "n")), np.arange(20), "within the limits.* 9 rows"),
        (SmoothRegressor(censoring=(0, 1)), np.arange(20) % 2, "Every y is at a limit"),
        (SmoothRegressor(), np.ones((20, 2)), "SmoothSurvival.*trials="),
        (SmoothRegressor(), pd.Categorical(list("ab") * 10, ordered=True), "ordered=True"),
        (SmoothClassifier(), np.linspace(0, 1, 20), 'loss="binomial"'),
        (SmoothClassifier(ordered=["a", "b"]), list("ab") * 10, "Categorical"),
    ],
)
def test_a_refusal_names_the_cause_or_the_model_that_would_do(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(pd.DataFrame({"x": np.arange(20.0), "n": 10}), y)
