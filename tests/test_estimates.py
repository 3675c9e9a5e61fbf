"""Estimates on studies that confound them, and the answers that a paper needs."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from benchmarks import calibration
from jacobi_nb import JacobiRegressor, SmoothClassifier, SmoothRegressor
from jacobi_nb.exceptions import ConfoundingWarning

quick = settings(max_examples=5, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)


def sites(rng, **options):
    level = rng.normal(size=60).repeat(6)
    X = pd.DataFrame({"site": [f"s{k // 6}" for k in range(360)]})
    X["t"] = level + 0.5 * rng.normal(size=360)
    return SmoothRegressor(**options).fit(X, 0.7 * level + rng.normal(size=360))


def wave(rng):
    z = rng.normal(size=300)
    f = np.sin(2 * z) + z / 2
    X = pd.DataFrame({"t": f + 0.3 * rng.normal(size=300), "z": z})
    return SmoothRegressor().fit(X, f + rng.normal(size=300))


def gaps(rng, n=400):
    z = rng.normal(size=n)
    X = pd.DataFrame({"t": 1 * (rng.random(n) < expit(1.5 * z)), "z": z})
    X.loc[rng.random(n) < 0.3, "z"] = np.nan
    return SmoothRegressor().fit(X, 2 * z + rng.normal(size=n))


def no_overlap(rng):
    z = rng.normal(size=400)
    X = pd.DataFrame({"t": 1 * (z + 0.2 * rng.normal(size=400) > 0), "z": z})
    return JacobiRegressor().fit(X, 2 * np.tanh(1.5 * z) + 0.7 * rng.normal(size=400))


CONFOUNDED = {
    "sites as labels": sites,
    "sites as groups": lambda rng: sites(rng, groups="site"),
    "a wave": wave,
    "a confounder with gaps": gaps,
    "least squares without overlap": no_overlap,
}


@pytest.mark.parametrize("name", CONFOUNDED)
def test_a_treatment_does_not_take_its_confounders_effect(name):
    rng = np.random.default_rng(0)
    found = pd.concat(CONFOUNDED[name](rng).contrast("t", 1, 0) for _ in range(12))
    assert abs(found["estimate"].mean()) < 0.8 * found["std"].mean() < 0.3
    assert np.sum(found["p_value"] < 0.05) <= 2


def test_rows_with_gaps_do_not_bias_a_table_that_is_longer_than_its_sample():
    found = gaps(np.random.default_rng(0), 60_000).contrast("t", 1, 0).iloc[0]
    assert abs(found["estimate"]) < 3 * found["std"] < 0.07


def test_a_long_table_gives_the_errors_of_all_its_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"t": rng.integers(0, 2, 100_000), "z": rng.random(100_000)})
    y = 0.1 * X["t"] + np.sin(4 * X["z"]) + rng.normal(size=100_000)
    ours = SmoothRegressor().fit(X, y).contrast("t", 1, 0).iloc[0]
    peer = smf.ols("y ~ t + np.sin(4 * z)", X.assign(y=y)).fit()
    assert abs(ours["estimate"] - peer.params["t"]) < 0.2 * peer.bse["t"]
    assert ours["std"] == pytest.approx(peer.bse["t"], rel=0.05)


def test_gaps_that_define_a_column_are_kept_with_a_warning():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"smoked": rng.integers(0, 2, 200), "age": rng.random(200)})
    X["years since"] = np.where(X["smoked"], rng.random(200), np.nan)
    model = SmoothRegressor().fit(X, X["age"] + 0.1 * rng.normal(size=200))
    with pytest.warns(ConfoundingWarning, match="lack 'years since'"):
        assert model.contrast("age", 0.8, 0.2)["estimate"].item() == pytest.approx(0.6, abs=0.06)


def test_an_interaction_that_is_asked_about_is_not_shrunk():
    rng, X = np.random.default_rng(0), pd.DataFrame(np.indices((2, 2, 100)).reshape(3, -1)[:2].T)
    for _ in range(5):
        y = 0.4 * X[0] * X[1] + rng.normal(size=400)
        means = y.groupby([X[0], X[1]]).mean().to_numpy()
        found = SmoothRegressor().fit(X, y).contrast(0, 1, 0, by=1, values=1, versus=0)
        assert found["estimate"].item() == pytest.approx(means @ [1, -1, -1, 1], abs=0.002)


def test_growth_curves_of_groups_part_as_their_means_do():
    rng, (chick, day) = np.random.default_rng(0), np.indices((40, 11)).reshape(2, -1)
    X = pd.DataFrame({"chick": chick, "day": 2.0 * day, "diet": [f"d{k % 4}" for k in chick]})
    gain = (140 + 90 * (X["diet"] == "d2") + 60 * rng.normal(size=40)[chick]) * (day / 10) ** 1.5
    y = 40 + gain + rng.normal(0, 8, 440)
    found = SmoothRegressor(groups="chick").fit(X, y).contrast("diet", "d2", "d0", by="day")
    last = y[day == 10].groupby(X["diet"]).mean()
    estimate, low, high = found[["estimate", "low", "high"]].iloc[-1]
    assert low < last["d2"] - last["d0"] < high and estimate == pytest.approx(90, rel=0.15)


def test_a_treatment_of_few_whole_groups_is_not_determined_by_their_other_columns():
    rng, g = np.random.default_rng(0), np.arange(128) // 8
    for _ in range(5):
        X = pd.DataFrame(rng.normal(size=(16, 2))[g], columns=["age", "bmi"])
        X = X.assign(g=g, t=g % 2, day=np.arange(128) % 8)
        y = 0.4 * X["age"] + 0.6 * rng.normal(size=16)[g] + rng.normal(size=128)
        ours = SmoothRegressor(groups="g").fit(X, y).contrast("t", 1, 0)["std"].item()
        peer = smf.ols("y ~ age + bmi + t", X.assign(y=y).groupby("g").mean()).fit()
        assert ours == pytest.approx(peer.bse["t"], rel=0.3)


def test_a_treatment_that_varies_within_groups_is_compared_within_them():
    rng, g = np.random.default_rng(0), np.arange(150) // 15
    for _ in range(5):
        level, X = rng.normal(size=10)[g], pd.DataFrame(rng.random((150, 4)), columns=list("abcd"))
        X = X.assign(g=g, t=1 * (0.7 * level + rng.normal(size=150) > 0))
        y = level + rng.normal(size=150)
        ours = SmoothRegressor(groups="g").fit(X, y).contrast("t", 1, 0).iloc[0]
        peer = smf.ols("y ~ a + b + c + d + t + C(g)", X.assign(y=y)).fit()
        assert abs(ours["estimate"] - peer.params["t"]) < 0.3 * peer.bse["t"]


def test_survey_weights_are_not_taken_for_precisions_among_groups():
    rng, g = np.random.default_rng(0), np.arange(2000) // 10
    X, w = pd.DataFrame({"g": g, "t": rng.integers(0, 2, 2000)}), rng.lognormal(5, 0.7, 2000)
    y = 2 * rng.normal(size=200)[g] + rng.normal(size=2000)
    ours = SmoothRegressor(groups="g", slopes=[]).fit(X, y, sample_weight=w).contrast("t", 1, 0)
    within = X["t"] - (np.bincount(g, w * X["t"]) / np.bincount(g, w))[g]
    exact = np.linalg.norm(w * within) / (w @ within**2)
    assert ours["std"].item() == pytest.approx(exact, rel=0.07)


def test_a_missing_level_has_the_error_of_its_few_rows():
    rng = np.random.default_rng(0)
    x = np.where(np.arange(400) < 9, np.nan, rng.random(400))[:, None]
    found = SmoothRegressor().fit(x, rng.normal(size=400)).effect(0, [np.nan])
    assert found["std"].item() == pytest.approx(1 / 3, rel=0.15)


def test_a_column_that_another_determines_is_named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=300), "c": rng.normal(size=300)})
    X["b"] = X["a"] + 0.02 * rng.normal(size=300)
    model = SmoothRegressor(loss="poisson").fit(X, rng.poisson(np.exp(1 + X["a"] / 2)))
    with pytest.warns(ConfoundingWarning, match="all but determine 'b'.*changing it alone"):
        assert model.contrast("b", 1, 0, scale="link")["p_value"].item() > 0.05
    assert model.contrast("c", 1, 0, scale="link")["std"].item() < 0.1


def test_twin_columns_get_wide_limits_even_if_y_has_no_noise():
    X = pd.DataFrame({"dose": np.arange(30) // 6, "ward": np.arange(30) % 2})
    model = SmoothRegressor().fit(X.assign(grams=X["dose"] / 1000), X["dose"] ** 0.5 + X["ward"])
    with pytest.warns(ConfoundingWarning, match="all but determine 'dose'"):
        assert model.contrast("dose", 4, 0)["p_value"].item() > 0.05


def test_the_aic_seldom_prefers_columns_of_noise():
    rng, wins = np.random.default_rng(0), 0
    for _ in range(20):
        X = rng.random((150, 7))
        y = np.sin(5 * X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=150)
        few, many = (SmoothRegressor().fit(X[:, :d], y).summary().aic for d in (2, 7))
        wins += many < few
    assert wins <= 5


def test_limits_hold_on_studies_drawn_at_random():
    table = calibration.run(range(60), rows=150, serial="none")
    assert (table["error"] == "").all()
    found = calibration.figures(table)
    assert found["coverage"] > 0.88 and found["far_misses"] == 0


def test_least_squares_adjusts_for_a_product_of_two_columns():
    levels = {"options": "least squares", "confounding": "products", "treatment": "four levels"}
    table = calibration.run(range(60), rows=150, question="contrast", **levels)
    errors = 3.92 * (table["estimate"] - table["truth"]) / (table["high"] - table["low"])
    assert errors.std() < 1.4


def test_a_hazard_ratio_among_many_labels_has_errors_of_the_stated_size():
    levels = {"response": "survival", "confounding": "labels", "treatment": "binary"}
    table = calibration.run(range(80), rows=60, question="contrast", groups="none", **levels)
    errors = 3.92 * (table["estimate"] - table["truth"]) / (table["high"] - table["low"])
    assert errors.std() < 1.15


def trial(seed, n=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.uniform(20, 80, n), "dose": rng.random(n)})
    X["arm"] = pd.Categorical(rng.choice(["none", "low", "high"], n), ["none", "low", "high"])
    return rng, X, (X["age"] - 50) / 40 + (X["arm"] == "high") * X["dose"]


@quick
@given(seeds, st.sampled_from(["squared", "poisson", "logit"]), st.booleans())
def test_stated_coefficients_are_those_of_a_generalised_linear_model(seed, loss, has_gaps):
    rng, X, eta = trial(seed)
    stated = {"linear": list(X), "interactions": [("dose", "arm")]}
    model, y, family = {
        "squared": (SmoothRegressor(**stated), rng.normal(eta), sm.families.Gaussian()),
        "poisson": (
            SmoothRegressor(loss="poisson", **stated),
            rng.poisson(np.exp(eta)),
            sm.families.Poisson(),
        ),
        "logit": (
            SmoothClassifier(**stated),
            1 * (rng.random(300) < expit(eta)),
            sm.families.Binomial(),
        ),
    }[loss]
    X.loc[: 40 if has_gaps else -1, "age"] = np.nan
    peer = smf.glm("y ~ age + dose * arm", X.assign(y=y), family=family).fit()
    names = {
        "intercept": "Intercept",
        "age": "age",
        "dose": "dose",
        "arm: low - none": "arm[T.low]",
        "arm: high - none": "arm[T.high]",
        "dose × arm: low - none": "dose:arm[T.low]",
        "dose × arm: high - none": "dose:arm[T.high]",
    }
    table, order = model.fit(X, y).coefficients(), list(names.values())
    assert table.index.tolist() == list(names)
    gaps = (table["estimate"] - peer.params[order].to_numpy()) / table["std"]
    assert np.abs(gaps).max() < (0.05 if has_gaps else 1e-3)
    assert_allclose(table["std"], peer.bse[order], rtol=0.1)


@pytest.fixture(scope="module")
def counts():
    rng, X, eta = trial(0)
    return SmoothRegressor(loss="poisson").fit(X, rng.poisson(np.exp(1 + eta)))


def test_a_curve_has_no_coefficient_and_a_label_has_its_contrast(counts):
    table = counts.coefficients("ratio")
    assert table.index.tolist() == ["intercept", "arm: low / none", "arm: high / none"]
    assert_allclose(table.iloc[2], counts.contrast("arm", "high", "none", scale="ratio").iloc[0])


@pytest.mark.parametrize("scale", ["link", "response"])
def test_a_slope_is_the_derivative_of_the_effect(counts, scale):
    ends = counts.effect("dose", [0.499, 0.501], by="arm", scale=scale)["effect"].unstack()
    found = counts.slope("dose", 0.5, by="arm", scale=scale)["estimate"].droplevel("dose")
    assert_allclose(found, (np.diff(ends.loc[found.index]) / 0.002).ravel(), atol=1e-4)
    assert found["high"] > found["none"] + 0.5


def test_curves_by_a_label_differ_by_the_contrast_and_versus_subtracts_one(counts):
    curves = counts.effect("dose", [0.2, 0.8], by="arm")["effect"]
    ask = {"by": "arm", "scale": "link"}
    rises = counts.contrast("dose", 0.8, 0.2, **ask)["estimate"]
    assert_allclose(rises, curves.unstack().loc[rises.index] @ [-1, 1])
    more = counts.contrast("dose", 0.8, 0.2, versus="none", **ask)
    assert_allclose(more["estimate"], rises - rises["none"], atol=1e-12)
    assert more.loc["none", "p_value"] == 1 and more.loc["high", "p_value"] < 0.05


def test_all_pairs_get_the_p_values_and_limits_of_tukey():
    rng, X, _ = trial(0, 60)
    y = rng.normal(0.6 * (X["arm"] == "high"))
    labels = X[["arm"]].astype(str)
    table = SmoothRegressor(linear=["arm"]).fit(labels, y).contrast("arm", kind="simultaneous")
    peer = pairwise_tukeyhsd(y, labels["arm"])
    assert table.index.tolist() == ["low - high", "none - high", "none - low"]
    assert_allclose(table["estimate"], peer.meandiffs)
    assert_allclose(table["p_value"], peer.pvalues, rtol=0.01)
    assert_allclose(table[["low", "high"]], peer.confint, atol=0.01)


def test_every_answer_is_the_same_without_the_rows(counts):
    stored = pickle.loads(pickle.dumps(counts))
    for ask in [
        lambda m: m.coefficients(),
        lambda m: m.slope("age", by="arm", kind="simultaneous"),
        lambda m: m.effect("age", by="dose"),
        lambda m: m.contrast("arm"),
        lambda m: m.contrast("arm", by="age", values=[30, 70], versus=50, scale="ratio"),
    ]:
        pd.testing.assert_frame_equal(ask(stored), ask(counts), atol=1e-9)
    rates = [m.slope("age", scale="response")["estimate"] for m in (stored, counts)]
    assert_allclose(*rates, atol=0.1 * counts.slope("age", scale="response")["std"].min())


def test_in_a_very_wide_table_a_pair_needs_the_rows():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (500, 30))
    model = SmoothRegressor().fit(X, 0.3 * X[:, 0] * X[:, 1] + rng.normal(size=500))
    assert model.contrast(0, 1, 0, by=1, values=1, versus=0)["std"].item() > 0.15
    with pytest.raises(ValueError, match="'x0' by 'x1' needs the training rows"):
        pickle.loads(pickle.dumps(model)).contrast(0, 1, 0, by=1)


def test_ordered_classes_have_the_errors_of_their_proportions():
    rng, t = np.random.default_rng(0), np.repeat([0, 1], 1000)
    y = np.digitize(0.1 * t + logit(rng.random(2000)), [-2.5, 0, 1])
    model = SmoothClassifier(ordered=True).fit(t[:, None], y)
    X = np.array([[0], [1]])
    for own in model, pickle.loads(pickle.dumps(model)):
        found = own.effect(0, scale="response")
        assert_allclose(found["effect"].unstack(0), model.predict_proba(X), atol=0.003)
        half = np.diff(model.predict_interval(X), axis=1)[:, 0] / 2
        assert_allclose(found["std"].unstack(0), half / 1.96, rtol=0.05)
    assert model.contrast(0, 1, 0)["estimate"].sum() == pytest.approx(0, abs=1e-12)
    assert (
        len(model.contrast(0, 1, 0, scale="ratio")) == len(model.contrast(0, 1, 0, output=2)) == 1
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.slope("arm"), "labels, which have no slope"),
        (lambda m: m.contrast("age"), "Give the two values of 'age'"),
        (lambda m: m.contrast("arm", values=[1]), "there is no by"),
        (lambda m: m.contrast("age", 30, 40, by="arm", versus="some"), "never had 'some'"),
        (lambda m: m.effect("age", by="age"), "another column"),
        (lambda m: m.contrast("arm", kind="prediction"), "kind must be"),
        (lambda m: m.coefficients("response"), "scale must be"),
    ],
)
def test_bad_questions_name_the_cause(counts, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(counts)
