"""Contrasts, contributions, p-values and limits for probabilities, against independent answers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import load_iris
from statsmodels.stats.anova import anova_lm

from jacobi_nb import JacobiClassifier, JacobiRegressor, SmoothClassifier, SmoothRegressor
from jacobi_nb.exceptions import IdentifierWarning


def table(n=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.uniform(20, 80, n), "dose": rng.random(n)})
    X["arm"] = rng.choice(["control", "low", "high"], n, p=[0.5, 0.3, 0.2])
    return X, np.sin(X["age"] / 15) + (X["arm"] == "high") * 2 * X["dose"], rng


X, SERIES, RNG = table()
Y = SERIES + 0.3 * RNG.normal(size=400)
MARKS = RNG.random(400) < expit(2 * SERIES)
CASES = {
    "jacobi": (JacobiRegressor(2), Y),
    "bounded": (JacobiRegressor(2, bound=1.0), Y),
    "poisson": (SmoothRegressor(loss="poisson"), RNG.poisson(np.exp(1 + SERIES))),
    "logistic": (SmoothClassifier(), MARKS),
    "three classes": (SmoothClassifier(), np.digitize(Y, [-0.4, 0.6])),
    "indicators": (JacobiClassifier(2, index_set="total"), np.digitize(Y, [-0.4, 0.6])),
    "indicator": (JacobiClassifier(2, index_set="total"), MARKS),
}
CLASSIFIERS = list(CASES)[3:]


@pytest.fixture(scope="module")
def models():
    return {name: model.fit(X, y) for name, (model, y) in CASES.items()}


def response(model, rows):
    if not hasattr(model, "classes_"):
        return model.predict(rows)
    shares = model.predict_proba(rows)
    return shares[:, 1] if shares.shape[1] == 2 else shares


@pytest.mark.parametrize("name", CASES)
def test_a_contrast_is_the_average_difference_of_predictions(models, name):
    model = models[name]
    for rows in [None, X[X["age"] > 60]]:
        given = X if rows is None else rows
        high, control = (response(model, given.assign(arm=a)) for a in ["high", "control"])
        found = model.contrast("arm", "high", "control", X=rows)
        # A penalised fit is freed of its selection and shrinkage, which moves it by under an error.
        slack = found["std"].to_numpy() * isinstance(model, SmoothClassifier | SmoothRegressor)
        assert np.all(np.abs(found["estimate"] - np.mean(high - control, axis=0)) < slack + 1e-9)
        assert found.columns.tolist() == ["estimate", "std", "low", "high", "p_value"]


@pytest.mark.parametrize("name", ["jacobi", "bounded"])
def test_by_gives_the_difference_of_two_curves(models, name):
    model = models[name]
    curve = model.contrast("arm", "high", "low", by="dose")[::20]
    for dose, estimate in curve["estimate"].items():
        high, low = (model.predict(X.assign(arm=a, dose=dose)) for a in ["high", "low"])
        assert estimate == pytest.approx(np.mean(high - low))
    assert model.contrast("dose", 1, 0, by="arm").index.tolist() == ["control", "high", "low"]


def test_linear_terms_get_the_classical_tests():
    y = 0.01 * X["age"] + 0.3 * (X["arm"] == "low") + np.random.default_rng(1).normal(size=400)
    model = JacobiRegressor(1, index_set="additive").fit(X, y)
    peer = smf.ols("y ~ age + dose + arm", X.assign(y=y)).fit()
    term = "arm[T.low]"
    expected = [peer.params[term], peer.bse[term], *peer.conf_int().loc[term], peer.pvalues[term]]
    assert_allclose(model.contrast("arm", "low", "control").iloc[0], expected)
    summary = model.summary()
    assert_allclose(summary.columns["p_value"], anova_lm(peer, typ=2)["PR(>F)"][X.columns])
    assert_allclose([summary.deviance, summary.log_likelihood], [peer.ssr, peer.llf])
    assert_allclose(np.sqrt(np.diag(model.covariance())), model.terms()["std"])


@pytest.mark.parametrize("name", ["poisson", "logistic"])
def test_the_scales_agree(models, name):
    model = models[name]
    link, ratio = (model.contrast("age", 30, 60, scale=s).iloc[0] for s in ["link", "ratio"])
    ends = ["estimate", "low", "high"]
    assert_allclose(np.log(ratio[ends]), link[ends])
    assert_allclose(-np.diff(model.effect("age", [30, 60])["effect"]), link["estimate"])
    means = model.effect("age", [30, 60], scale="response", level=1 - 1e-12)
    assert_allclose(-np.diff(means["effect"]), model.contrast("age", 30, 60)["estimate"])
    assert means["low"].min() > 0 and (name == "poisson" or means["high"].max() < 1)


def test_a_risk_difference_has_the_error_of_two_proportions():
    treated, events = np.repeat([0, 1], 2000), np.random.default_rng(0).random(4000)
    y = events < np.where(treated, 0.3, 0.1)
    found = SmoothClassifier().fit(treated[:, None], y).contrast(0, 1, 0).iloc[0]
    p = np.array([y[:2000].mean(), y[2000:].mean()])
    assert_allclose(found[:2], [p[1] - p[0], np.sqrt(p @ (1 - p) / 2000)], rtol=0.03)


@pytest.mark.parametrize("name", CASES)
def test_contributions_add_up_to_the_series(models, name):
    model, rows = models[name], X[5:25]
    parts = model.contributions(rows, output=0)
    assert_allclose(parts.sum(axis=1), model.term_values(rows) @ model.terms(output=0)["coef"])
    assert parts.index.equals(rows.index) and parts.columns[:4].tolist() == ["intercept", *X]
    assert_allclose(model.contributions(X, output=0)[X.columns].mean(), 0, atol=1e-9)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_has_limits_and_slopes_for_its_probabilities(models, name):
    model = models[name]
    shares, limits = response(model, X), model.predict_interval(X)
    assert limits.shape == (400, 2, *shares.shape[1:]) and 0 <= limits.min() <= limits.max() <= 1
    assert np.all((limits[:, 0] <= shares + 1e-12) & (shares <= limits[:, 1] + 1e-12))
    # The step is inwards, since an interaction stops growing at the edge of the rows.
    step = np.where(X["age"] < 50, 1e-6, -1e-6)
    moved = response(model, X.assign(age=X["age"] + step))
    assert_allclose(model.gradient(X)[:, 0].T, (moved - shares).T / step, atol=1e-5)


def test_limits_for_a_probability_hold_the_truth():
    held = []
    for seed in range(8):
        x, draws = np.random.default_rng(seed).random((2, 500))
        truth = expit(2 * np.sin(5 * x))
        low, high = SmoothClassifier().fit(x[:, None], draws < truth).predict_interval(x[:, None]).T
        held.append(np.mean((low < truth) & (truth < high)))
    assert np.mean(held) > 0.88


@settings(max_examples=15)
@given(st.lists(st.floats(1e-4, 1 - 1e-4), min_size=1, max_size=6))
def test_quantiles_never_cross(models, levels):
    for name in ["jacobi", "bounded", "poisson"]:
        quantiles = models[name].predict_quantiles(X[:20], levels)
        assert quantiles.shape == (20, len(levels))
        assert np.all(np.diff(quantiles[:, np.argsort(levels)]) >= 0)


def test_with_groups_a_contrast_is_for_the_population_of_groups():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"treated": np.tile([0, 1], 1000), "ward": np.repeat(range(100), 20)})
    y = rng.random(2000) < expit(2 * rng.normal(size=100).repeat(20) + 1.5 * rows["treated"])
    model = SmoothClassifier(groups="ward").fit(rows, y)
    found = model.contrast("treated", 1, 0)["estimate"].item()
    assert found == pytest.approx(np.diff(y.groupby(rows["treated"]).mean()).item(), abs=0.025)
    parts = model.contributions(rows)
    assert parts.columns.tolist() == ["intercept", "treated", "ward"]
    assert_allclose(parts.sum(axis=1), model.decision_function(rows))


def test_an_exposure_is_an_offset_and_rates_are_per_unit_of_it():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"urban": np.tile([0, 1], 500), "years": rng.uniform(1, 9, 1000)})
    claims = rng.poisson(rows["years"] * (1 + rows["urban"]))
    model = SmoothRegressor(loss="poisson", exposure="years").fit(rows, claims)
    assert_allclose(model.effect("urban", scale="response")["effect"], [1, 2], rtol=0.06)
    assert_allclose(model.contributions(rows)["log(years)"], np.log(rows["years"]))
    assert model.summary().columns.index.tolist() == ["urban"]
    with pytest.raises(ValueError, match="'years' has no fitted effect.*exposure"):
        model.contrast("years", 2, 1)


def test_separated_classes_do_not_hide_their_columns():
    iris = load_iris(as_frame=True)
    rows = iris.data.assign(idle=np.random.default_rng(0).random(150))
    summary = SmoothClassifier().fit(rows, iris.target == 0).summary()
    p_values = summary.columns["p_value"]
    assert p_values.filter(like="petal").min() < 1e-4 and p_values["idle"] > 0.05
    assert summary.dependent_p_value < 1e-4
    assert not [line for line in str(summary).splitlines() if "petal" in line and "unclear" in line]
    assert "petal width (cm)" in summary.dependent and "idle" not in summary.dependent


def test_dependent_columns_are_named_and_tested_as_a_set():
    rng = np.random.default_rng(0)
    twins = X.assign(twin=X["dose"] + 0.003 * rng.normal(size=400))
    y = X["dose"] + 0.5 * rng.normal(size=400)
    summary = JacobiRegressor(1, index_set="additive").fit(twins, y).summary()
    assert summary.dependent == ["dose", "twin"]
    assert summary.columns["p_value"][summary.dependent].min() > 0.05
    assert "'dose', 'twin'" in summary.notes[-1] and "<0.0001" in summary.notes[-1]


def test_the_summary_names_identifiers_and_the_reading_of_weights():
    named = X.assign(patient=[f"P{k:04}" for k in range(400)])
    with pytest.warns(IdentifierWarning):
        model = JacobiRegressor(1).fit(named, Y, 0.5 + X["dose"])
    text = " ".join(model.summary().notes)
    assert "identifiers: 'patient'" in text and "relative" in text and "400 observations" in text
    with pytest.raises(ValueError, match="'patient' has no fitted effect.*identifier"):
        model.effect("patient")


def test_changing_a_summary_leaves_the_model_alone(models):
    columns = models["jacobi"].summary().columns
    columns["p_value"] = 7.0
    assert models["jacobi"].summary().columns["p_value"].max() <= 1


def test_slopes_domains_limits_and_scores_are_lazy_on_dask(models):
    lazy = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=Y), npartitions=3)
    for name in ["jacobi", "three classes"]:
        for method in ["gradient", "in_domain", "predict_interval"]:
            ask = getattr(models[name], method)
            assert_allclose(ask(lazy[list(X)]).compute(), ask(X), atol=1e-12)
    model = models["jacobi"]
    assert model.score(lazy[list(X)], lazy["y"]) == pytest.approx(model.score(X, Y))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.contrast("arm", "medium", "low"), "never had 'medium'.*'control', 'high'"),
        (lambda m: m.contrast("age", None, 30), "never had"),
        (lambda m: m.contrast("age", [30, 40], 50), "single values"),
        (lambda m: m.contrast("age", 30, 50, by="age"), "another column"),
        (lambda m: m.contrast("age", 30, 50, scale="odds"), "scale must be one of"),
        (lambda m: m.effect("age", scale="ratio"), "has no link"),
        (lambda m: m.contrast("age", 30, 50, level=95), "level must lie"),
        (lambda m: m.predict_quantiles(X, [3, 97]), "q must lie"),
        (lambda m: m.predict_quantiles(X, []), "at least one"),
    ],
)
def test_bad_requests_name_the_cause(models, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(models["jacobi"])
