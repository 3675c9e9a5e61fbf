"""Stated terms are obeyed, and first-order estimates are not shrunk."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from jacobi_nb import SmoothClassifier, SmoothRegressor
from jacobi_nb.exceptions import ConfoundingWarning

pytestmark = pytest.mark.filterwarnings("error::jacobi_nb.exceptions.JacobiWarning")


def table(n=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(50, 10, n), "b": rng.lognormal(0, 0.5, n)})
    X["label"] = rng.choice(list("pqrstuv"), n)
    return X, np.asarray(0.04 * (X["a"] - 50) + 0.3 * X["b"] - 0.5 * (X["label"] == "q")), rng


MODELS = {
    "squared": (families.Gaussian(), lambda rng, f: rng.normal(f)),
    "poisson": (families.Poisson(), lambda rng, f: rng.poisson(np.exp(f))),
    "gamma": (families.Gamma(families.links.Log()), lambda rng, f: rng.gamma(4, np.exp(f))),
    "binary": (families.Binomial(), lambda rng, f: rng.binomial(1, expit(f))),
}


@pytest.mark.parametrize("loss", MODELS)
def test_all_linear_and_additive_is_the_textbook_model(loss):
    (X, f, rng), (family, draw) = table(), MODELS[loss]
    y, model = draw(rng, f), SmoothClassifier() if loss == "binary" else SmoothRegressor(loss=loss)
    model.set_params(linear=list(X), interactions=[]).fit(X, y)
    theirs = GLM(y, pd.get_dummies(X, drop_first=True, dtype=float).assign(one=1), family).fit()
    asked = {"a": ("a", 51, 50), "b": ("b", 2, 1), "label_q": ("label", "q", "p")}
    for name, values in asked.items():
        ours = model.contrast(*values, scale="link").iloc[0]
        assert ours["estimate"] == pytest.approx(theirs.params[name], rel=1e-4)
        assert ours["std"] == pytest.approx(theirs.bse[name], rel=1e-3)
    assert model.summary().deviance == pytest.approx(theirs.deviance, rel=1e-6)


def test_a_stated_interaction_of_linear_columns_is_their_product():
    X, f, rng = table()
    X, y = X[["a", "b"]], rng.normal(f)
    model = SmoothRegressor(linear=["a", "b"], interactions=[("a", "b")]).fit(X, y)
    theirs = GLM(y, X.assign(ab=X["a"] * X["b"], one=1)).fit()
    assert model.predict(X) == pytest.approx(theirs.fittedvalues.to_numpy(), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ({"interactions": []}, set()),
        ({"interactions": [(0, 2)]}, {(0, 2)}),
        ({"linear": [0]}, {(1, 2)}),
    ],
)
def test_only_the_allowed_interactions_are_fitted(options, pairs):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 3))
    y = X[:, 0] ** 2 + X[:, 1] * (X[:, 0] + X[:, 2]) + rng.normal(0, 0.3, 300)
    model = SmoothRegressor(**options).fit(X, y)
    assert {tuple(np.flatnonzero(k)) for k in model.indices_ if np.count_nonzero(k) > 1} == pairs
    bends = np.diff(model.predict(np.outer([-1, 0, 1], [1, 0, 0])), 2)
    assert (abs(bends[0]) < 1e-9) == ("linear" in options)


def test_a_weak_confounded_treatment_effect_is_not_shrunk():
    rng, ours, theirs = np.random.default_rng(2), [], []
    for _ in range(15):
        X = rng.normal(size=(300, 6))
        X[:, 0] = rng.random(300) < expit(-1 - X[:, 1] - X[:, 2])
        y = X @ [1600, 1200, 800, 0, 300, 0] + rng.normal(0, 7000, 300)
        ours.append(SmoothRegressor().fit(X, y).contrast(0, 1, 0).iloc[0][["estimate", "std"]])
        fit = GLM(y, np.column_stack([X, np.ones(300)])).fit()
        theirs.append([fit.params[0], fit.bse[0]])
    assert np.mean(ours, axis=0) == pytest.approx(np.mean(theirs, axis=0), rel=0.1)


def test_the_difference_of_nearly_equal_columns_is_found():
    rng = np.random.default_rng(3)
    x, z = rng.normal(size=(2, 600))
    X, y = np.column_stack([x, x + 0.001 * z]), z + rng.normal(0, 0.1, 600)
    assert SmoothRegressor().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.97


def test_a_repeated_linear_column_predicts_well_and_gets_wide_limits():
    X, f, rng = table()
    X, y = X[["a"]].assign(twin=X["a"]), rng.normal(f)
    model = SmoothRegressor(linear=["a", "twin"]).fit(X, y)
    assert model.predict(X) == pytest.approx(np.polyval(np.polyfit(X["a"], y, 1), X["a"]), abs=1e-3)
    with pytest.warns(ConfoundingWarning, match="all but determine 'a'"):
        assert model.contrast("a", 51, 50)["p_value"].item() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linear": ["c"]}, "'c'"),
        ({"linear": ["a"], "periodic": {"a": 100}}, "periodic"),
        ({"linear": ["b"], "exposure": "b", "loss": "poisson"}, "exposure"),
        ({"interactions": [("a", "c")]}, "'c'"),
        ({"interactions": ("a", "b")}, "list of tuples"),
        ({"interactions": "none"}, "list of tuples"),
        ({"interactions": [("a", "a")]}, "different columns|twice"),
        ({"interactions": [("a", "b")], "max_interaction": 1}, "max_interaction=1"),
    ],
)
def test_unsuitable_terms_are_refused(options, message):
    X, f, _ = table()
    with pytest.raises(ValueError, match=message):
        SmoothRegressor(**options).fit(X, np.exp(f))


def test_a_curved_confounder_passes_little_on_to_a_treatment():
    errors = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        x = rng.random(100)
        curve = 0.6 * np.sin(5 * x)
        X = np.column_stack([rng.random(100) < expit(-3 * curve), x])
        model = SmoothRegressor().fit(X, rng.normal(curve, 0.5))
        errors.append(model.contrast(0, 1, 0)["estimate"].item())
    assert abs(np.mean(errors)) < np.std(errors) / 5
