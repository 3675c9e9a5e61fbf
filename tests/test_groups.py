"""Random effects, against statsmodels, dense generalised least squares and known truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.regression.mixed_linear_model import MixedLM

from jacobi_nb import SmoothClassifier, SmoothRegressor
from jacobi_nb.smooth import block_cholesky

pytestmark = pytest.mark.filterwarnings("error::jacobi_nb.exceptions.JacobiWarning")
STRAIGHT = {"linear": ["x"], "interactions": [], "time": None}


def subjects(count=18, size=10, slopes=6.0, seed=0):
    """Reaction times over days of lost sleep."""
    rng = np.random.default_rng(seed)
    subject, day = np.indices((count, size)).reshape(2, -1)
    level, slope = rng.normal([250, 10], [25, slopes], (count, 2))[subject].T
    X = pd.DataFrame({"x": day * 1.0, "subject": [f"s{k}" for k in subject]})
    return X, level + slope * day + rng.normal(0, 25, len(X))


def slope_of(model, **options):
    return model.contrast("x", 1, 0, **options).iloc[0]


@pytest.mark.parametrize(("count", "slopes"), [(18, 0), (18, 6), (60, 6)])
def test_a_straight_line_is_the_linear_mixed_model(count, slopes):
    X, y = subjects(count, slopes=slopes)
    model = SmoothRegressor(groups="subject", **STRAIGHT).fit(X, y)
    design = np.column_stack([np.ones(len(X)), X["x"] - 4.5])
    theirs = MixedLM(y, design, X["subject"], design if slopes else None).fit(method="powell")
    ours, summary = slope_of(model), model.summary()
    assert ours["estimate"] == pytest.approx(theirs.fe_params[1], rel=1e-5)
    assert ours["std"] == pytest.approx(theirs.bse_fe[1], rel=0.01)
    assert list(summary.variance_components.values()) == pytest.approx(np.diag(theirs.cov_re), 0.03)
    assert model.predict(X) == pytest.approx(theirs.fittedvalues, abs=0.2)
    assert "new rows of known groups" in str(summary)


def test_the_default_fit_finds_the_slopes_and_covers_new_subjects():
    (X, y), (new, y_new) = subjects(), subjects(300, seed=1)
    model = SmoothRegressor(groups="subject").fit(X, y)
    assert "subject: slope in x" in model.summary().variance_components
    low, high = model.predict_interval(new.assign(subject="new"), kind="prediction").T
    assert 0.88 < np.mean((low < y_new) & (y_new < high)) < 0.995


@pytest.mark.parametrize("count", [30, 150])
@pytest.mark.parametrize("is_nested", [True, False])
def test_two_groupings_give_generalised_least_squares_at_the_best_variances(count, is_nested):
    rng, n = np.random.default_rng(0), 450
    fine = np.arange(n) % count
    coarse = fine % 10 if is_nested else rng.integers(0, 10, n)
    X = pd.DataFrame({"x": rng.normal(size=n), "coarse": coarse, "fine": fine})
    y = X["x"] + rng.normal(size=count)[fine] + rng.normal(0, 2, 10)[coarse] + rng.normal(size=n)
    model = SmoothRegressor(groups=["coarse", "fine"], **STRAIGHT).fit(X, y)
    design, summary = np.column_stack([np.ones(n), X["x"]]), model.summary()
    shared = [np.eye(n), *(np.equal.outer(g, g) for g in (coarse, fine))]
    variances = [summary.dispersion, *map(summary.variance_components.get, ["coarse", "fine"])]
    inverse = np.linalg.inv(np.tensordot(variances, shared, 1))
    covariance = np.linalg.inv(design.T @ inverse @ design)
    assert slope_of(model)["estimate"] == pytest.approx((covariance @ design.T @ inverse @ y)[1])
    assert slope_of(model)["std"] == pytest.approx(covariance[1, 1] ** 0.5)
    P = inverse - inverse @ design @ covariance @ design.T @ inverse
    for part in shared:  # the equations of REML
        assert (P @ y) @ part @ (P @ y) == pytest.approx(np.sum(P * part), rel=0.01)
    error = variances[0] - variances[0] ** 2 * P.diagonal()
    widths = np.diff(model.predict_interval(X)).ravel() / 2
    assert np.all(widths / np.sqrt(error) > 1.95) and np.median(widths / np.sqrt(error)) < 2.3


def test_unseen_and_missing_groups_are_predicted_from_the_population():
    X, y = subjects()
    X.loc[::17, "subject"] = None
    model = SmoothRegressor(groups="subject", **STRAIGHT).fit(X, y)
    rows = pd.DataFrame({"x": 4.5, "subject": ["s1", "stranger", None]})
    (_, unseen, missing), widths = (
        model.predict(rows),
        np.diff(model.predict_interval(rows)).ravel(),
    )
    assert unseen == missing == pytest.approx(y.mean(), abs=6)
    assert widths[1] == widths[2] > 2 * widths[0]
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_interval(rows), model.predict_interval(rows))


def test_six_clusters_give_the_t_test_of_their_means():
    rng, site = np.random.default_rng(2), np.arange(120) % 6
    X, y = pd.DataFrame({"x": site % 2, "site": site}), rng.normal(rng.normal(size=6)[site])
    means = np.bincount(site, y) / 20
    ours = slope_of(SmoothRegressor(groups="site", **STRAIGHT).fit(X, y))
    assert ours["p_value"] == pytest.approx(stats.ttest_ind(means[::2], means[1::2]).pvalue, 0.03)


def test_a_new_group_among_six_gets_students_limits():
    rng, site = np.random.default_rng(7), np.arange(120) % 6
    y = rng.normal(rng.normal(0, 10, 6)[site])
    X = pd.DataFrame({"x": rng.random(120), "site": site})
    model = SmoothRegressor(groups="site", **STRAIGHT).fit(X, y)
    reach = np.diff(model.predict_interval(X[:1].assign(site=9), kind="prediction")).item() / 2
    spread = np.std(np.bincount(site, y) / 20, ddof=1) * np.sqrt(1 + 1 / 6)
    assert reach == pytest.approx(stats.t.ppf(0.975, 5) * spread, rel=0.1)


def test_the_classifier_recovers_the_variance_from_small_groups():
    rng, group = np.random.default_rng(3), np.arange(3200) // 4
    X = pd.DataFrame({"x": rng.normal(size=3200), "group": group})
    y = rng.random(3200) < expit(X["x"] + rng.normal(size=800)[group])
    model = SmoothClassifier(groups="group", **STRAIGHT).fit(X, y)
    assert model.summary().variance_components["group"] == pytest.approx(1, abs=0.25)
    assert slope_of(model, scale="link")["estimate"] == pytest.approx(1, abs=0.1)
    assert model.predict_proba(X.assign(group=-1))[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


def test_an_unseen_group_gets_the_mean_count_and_not_the_median():
    rng, group = np.random.default_rng(4), np.arange(1200) // 6
    X = pd.DataFrame({"x": rng.random(1200), "group": group})
    y = rng.poisson(np.exp(1 + X["x"] + rng.normal(0, 0.8, 200)[group]))
    model = SmoothRegressor(loss="poisson", groups="group").fit(X, y)
    assert model.predict(X.assign(group=-1)).mean() == pytest.approx(y.mean(), rel=0.07)


def test_more_rows_than_the_sample_holds_all_inform_their_groups():
    rng, group = np.random.default_rng(5), np.arange(12_000) // 4
    X, effects = pd.DataFrame({"x": rng.random(12_000), "group": group}), rng.normal(size=3000)
    truth = np.sin(6 * X["x"]) + effects[group]
    model = SmoothRegressor(groups="group").fit(X, rng.normal(truth))
    assert np.mean((model.predict(X) - truth) ** 2) == pytest.approx(1 / 5, rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "ward"}, "ward"),
        ({"groups": "row"}, "several rows"),
        ({"groups": "one"}, "two groups"),
        ({"groups": "subject", "linear": ["subject"]}, "role is group"),
        ({"groups": "subject", "interactions": [("x", "subject")]}, "role is group"),
        ({"groups": "subject", "time": "subject"}, "role is group"),
    ],
)
def test_unsuitable_groups_are_refused(options, message):
    X, y = subjects()
    extra = {"row": {"row": np.arange(len(X))}, "one": {"one": "a"}}.get(options["groups"], {})
    with pytest.raises(ValueError, match=message):
        SmoothRegressor(**options).fit(X.assign(**extra), y)


def test_too_many_crossed_groups_are_refused(monkeypatch):
    monkeypatch.setattr(block_cholesky, "MOST_CROSSED", 50)
    rng = np.random.default_rng(6)
    with pytest.raises(ValueError, match="crossed"):
        SmoothRegressor(groups=[0, 1]).fit(rng.integers(0, 80, (600, 3)), rng.random(600))


@pytest.mark.parametrize("option", [{"groups": "subject"}, {"time": "x"}])
def test_dask_input_is_refused_and_not_ignored(option):
    X, y = subjects()
    table = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=y), npartitions=2)
    with pytest.raises(ValueError, match="Dask"):
        SmoothRegressor(**option).fit(table[["x", "subject"]], table["y"])


@pytest.mark.parametrize("seed", [0, 4])
def test_the_held_out_score_is_true_when_groups_differ_far_more_than_their_rows(seed):
    rng, (rat, day) = np.random.default_rng(seed), np.indices((16, 22)).reshape(2, -1)
    X = pd.DataFrame({"rat": rat, "day": day // 2, "diet": rat % 3})
    level = rng.normal(0, 40, 16)[rat] + 200 * (rat % 3 > 0)
    y = rng.normal(level + (9 + 2.7 * (rat % 3)) * np.sqrt(day // 2), 2)
    model = SmoothRegressor(groups="rat", time=None).fit(X[::2], y[::2])
    error = np.std(model.predict(X[1::2]) - y[1::2])
    assert model.summary().scores["rmse"] == pytest.approx(error, rel=0.2)


def differing(rng, kind):
    """Fifteen subjects, who differ in the effect of three conditions or in how they bend."""
    who, row = np.indices((15, 18)).reshape(2, -1)
    X, x = pd.DataFrame({"who": who, "other": rng.normal(size=270)}), (row - 8.5) / 5.2
    y = rng.normal(size=15)[who] + rng.normal(size=270)
    if kind == "conditions":
        return X.assign(t=np.array(list("abc"))[row % 3]), y + rng.normal(0, 0.7, (15, 3))[
            who, row % 3
        ]
    return X.assign(t=x), y + rng.normal(0, 0.6, 15)[who] * (x**2 - 1)


@pytest.mark.parametrize(("kind", "term"), [("conditions", "t = c"), ("curves", "t (degree 2)")])
def test_subjects_own_effects_of_labels_and_curves_are_found(kind, term):
    found, ratios = [], []
    for rng in map(np.random.default_rng, range(12)):
        X, y = differing(rng, kind)
        summary, t = SmoothRegressor(groups="who").fit(X, y).summary(), X["t"][:18]
        found.append(f"who: slope in {term}" in summary.variance_components)
        # Hotelling's test of the subjects' own coefficients is exact.
        A = np.column_stack(
            [np.ones(18), *((t, t**2) if kind == "curves" else (t == "b", t == "c"))]
        )
        own = np.linalg.lstsq(A, y.reshape(15, 18).T, rcond=None)[0][1:]
        squares = 15 * own.mean(axis=1) @ np.linalg.solve(np.cov(own), own.mean(axis=1))
        ratios.append(summary.columns["p_value"]["t"] / stats.f.sf(squares * 13 / 28, 2, 13))
    assert np.mean(found) > 0.8 and np.quantile(ratios, 0.25) > 0.5


def test_stated_slopes_are_fitted_whatever_the_evidence_and_no_others():
    X, y = differing(np.random.default_rng(0), "conditions")
    for slopes, terms in ([], []), (["other"], ["other"]), ("t", ["t = b", "t = c"]):
        model = SmoothRegressor(groups="who", slopes=slopes).fit(X, y)
        assert model.random_effects().index.unique("term").tolist() == ["intercept", *terms]


def test_a_groups_own_curve_has_the_gradient_of_its_predictions():
    X, y = differing(np.random.default_rng(0), "curves")
    model = SmoothRegressor(groups="who", slopes="t").fit(X, y)
    inner = X.assign(t=0.9 * X["t"])
    rise = model.predict(inner.assign(t=inner["t"] + 1e-6)) - model.predict(inner)
    assert "who: slope in t (degree 2)" in model.summary().variance_components
    assert np.allclose(model.gradient(inner)[:, 2], rise / 1e-6, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slopes": "t"}, "there are no groups"),
        ({"groups": "who", "slopes": "arm"}, "does not vary within any group"),
        ({"groups": "who", "slopes": "who"}, "whose role is group"),
    ],
)
def test_unsuitable_slopes_are_refused(options, message):
    X, y = differing(np.random.default_rng(0), "curves")
    with pytest.raises(ValueError, match=message):
        SmoothRegressor(**options).fit(X.assign(arm=X["who"] % 2), y)
