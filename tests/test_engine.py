"""The one loop, against exact answers: several classes, small groups and data with no noise."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit, logsumexp, softmax

import jacobi_nb
from jacobi_nb import SmoothClassifier, SmoothRegressor
from jacobi_nb.smooth import constants

quick = settings(max_examples=8, deadline=None, derandomize=True)


def three_classes(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=600), "t": rng.integers(0, 2, 600)})
    logits = np.column_stack([0 * X["x"], 2 * X["x"] + X["t"], -2 * X["x"] - 1])
    return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(logits, axis=1)


def test_small_probabilities_of_three_classes_are_right_and_their_limits_hold():
    ratios, covered = [], []
    for X, y, p in map(three_classes, range(20, 35)):
        model = SmoothClassifier().fit(X, y)
        limits = model.predict_interval(X)
        ratios.append(model.predict_proba(X)[p < 0.01].sum() / p[p < 0.01].sum())
        covered.append(np.mean((limits[:, 0] < p) & (p < limits[:, 1]), axis=0))
    assert np.mean(ratios) < 1.6 and np.mean(covered, axis=0).min() > 0.88


@pytest.mark.parametrize("joint", [True, False])
def test_linear_classes_are_the_multinomial_logit(joint, monkeypatch):
    monkeypatch.setattr(constants, "JOINT_UNKNOWNS", 700 * joint)
    X, y, _ = three_classes(0)
    model, peer = SmoothClassifier(linear=["x", "t"]), sm.MNLogit(y, sm.add_constant(X)).fit(disp=0)
    assert_allclose(model.fit(X, y).predict_proba(X), peer.predict(), atol=1e-4)

    # The log odds of the first class are -log(exp(f1) + exp(f2)), whose variance follows.
    A, p = sm.add_constant(X).to_numpy(), peer.predict()
    slopes = np.hstack([A * (p[:, [k]] / (1 - p[:, :1])) for k in (1, 2)])
    expected = 1.96 * np.sqrt(np.sum(slopes @ np.asarray(peer.cov_params()) * slopes, axis=1))
    found = np.diff(stats.logistic.ppf(model.predict_interval(X)[..., 0]))[:, 0] / 2
    assert_allclose(found, expected, rtol=0.01 if joint else 0.35)


@quick
@given(st.integers(0, 10**6), st.integers(3, 40))
def test_classes_are_treated_alike(seed, count):
    rng = np.random.default_rng(seed)
    y = np.arange(10 * count) % count
    X, names = rng.normal(size=(count, 2))[y] + rng.normal(size=(len(y), 2)), rng.permutation(count)
    first, second = (SmoothClassifier().fit(X, labels).predict_proba(X) for labels in (y, names[y]))
    # Of many classes only some teach the prior, so their names matter a little.
    assert np.abs(first - second[:, names]).mean() < (1e-4 if count <= 12 else 0.01)
    assert_allclose(first.sum(axis=1), 1)


def by_quadrature(y, t, log_likelihood):
    """The slope, its standard error and the variance of pairs, by the exact likelihood."""
    nodes = np.linspace(-7, 7, 201)
    logs = stats.norm.logpdf(nodes)

    def cost(theta):
        eta = (theta[0] + theta[1] * t)[:, None] + theta[2] * nodes
        pairs = log_likelihood(y[:, None], eta).reshape(-1, 2, len(nodes)).sum(axis=1)
        return -logsumexp(pairs + logs, axis=1).sum()

    best = optimize.minimize(cost, [0, 0.5, 1]).x
    error = np.linalg.inv(sm.tools.numdiff.approx_hess(best, cost))[1, 1] ** 0.5
    return best[1], error, best[2] ** 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["binary", "counts"])
def test_small_groups_agree_with_quadrature(kind, seed):
    rng, t, pair = np.random.default_rng(seed), np.arange(400) % 2, np.arange(400) // 2
    effects, options = rng.normal(size=200)[pair], {"linear": "t", "groups": "pair"}
    if kind == "binary":
        y, model = 1 * (rng.random(400) < expit(t - 0.5 + 2 * effects)), SmoothClassifier(**options)
        slope, error, variance = by_quadrature(y, t, lambda y, eta: y * eta - np.logaddexp(0, eta))
    else:
        y, model = (
            rng.poisson(np.exp(t / 2 - 1 + effects)),
            SmoothRegressor(loss="poisson", **options),
        )
        slope, error, variance = by_quadrature(y, t, lambda y, eta: y * eta - np.exp(eta))
    model.fit(pd.DataFrame({"t": t, "pair": pair}), y)
    found = model.contrast("t", 1, 0, scale="link").iloc[0]
    assert abs(found["estimate"] - slope) < 0.15 * error
    assert found["std"] == pytest.approx(error, rel=0.15)
    assert model.summary().variance_components["pair"] == pytest.approx(variance, rel=0.12)


@quick
@given(st.integers(0, 10**6), st.sampled_from(["squared", "robust", "outliers", "gamma"]))
def test_exact_data_give_narrow_limits(seed, loss):
    X = np.random.default_rng(seed).normal(size=(150, 3))
    truth = X[:, 0] * X[:, 1] - X[:, 2]
    truth = np.exp(truth / 2) if loss == "gamma" else truth
    y = truth + 20 * (np.arange(150) < 3) * (loss == "outliers")
    limits = SmoothRegressor(loss=loss.replace("outliers", "robust")).fit(X, y).predict_interval(X)
    assert np.abs(limits - truth[:, None]).max() < 0.01


def test_an_amount_that_the_columns_determine_has_limits_of_its_own_size():
    rng = np.random.default_rng(0)
    cells = pd.DataFrame({"school": rng.choice(list("abc"), 83), "age": rng.integers(21, 45, 83)})
    X = cells.assign(births=rng.integers(1, 7, 83)).loc[np.arange(248) // 3]
    y = 1.0 + X.groupby(["school", "births", "age"]).ngroup()
    limits = SmoothRegressor(loss="gamma").fit(X, y).predict_interval(X)
    assert 0.1 < limits.min() and limits.max() < 2 * y.max()


def test_no_assertion_assigns_a_name_that_python_dash_o_would_lose():
    trees = (ast.parse(path.read_bytes()) for path in Path(jacobi_nb.__file__).parent.rglob("*.py"))
    assertions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    inside = {type(node) for assertion in assertions for node in ast.walk(assertion)}
    assert assertions and ast.NamedExpr not in inside
