"""SmoothSurvival agrees with Cox's model and with known hazards, and refuses what it cannot fit."""

import pickle
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from statsmodels.duration.hazard_regression import PHReg

import jacobi_nb as jn
from jacobi_nb import SmoothSurvival, plots
from jacobi_nb.smooth.survival import concordance

quick = settings(max_examples=8, deadline=None, derandomize=True)


def outcomes(rng, log_hazard, shape=1.0):
    """Weibull times with these log hazard ratios, censored at random."""
    life = (rng.exponential(size=len(log_hazard)) / np.exp(log_hazard)) ** (1 / shape)
    seen = rng.uniform(0, 2.5, len(life))
    return pd.DataFrame({"event": life < seen, "time": np.minimum(life, seen)})


def study(n=600, seed=0, shape=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "arm": rng.choice(["a", "b"], n)})
    return X, outcomes(rng, 0.5 * X["x"] + 0.6 * (X["arm"] == "b"), shape)


@quick
@given(st.integers(0, 10**6), st.sampled_from([0.5, 1, 3]), st.sampled_from([1e-6, 0.05]))
def test_stated_terms_give_coxs_estimates(seed, shape, step):
    X, y = study(400, seed, shape)
    y["time"] = np.ceil(y["time"] / step)
    model = SmoothSurvival(linear=["x", "arm"]).fit(X, y)
    ours = pd.concat(
        [model.contrast("x", 1, 0, scale="link"), model.contrast("arm", "b", "a", scale="link")]
    )
    design = X.assign(arm=1.0 * (X["arm"] == "b"))
    cox = PHReg(y["time"], design, y["event"], ties="efron").fit()
    assert np.all(np.abs(ours["estimate"] - cox.params) < 0.3 * cox.bse)
    assert_allclose(ours["std"], cox.bse, rtol=0.05)


def test_curves_and_their_limits_hold_the_truth():
    new, times = pd.DataFrame({"x": [-1, 0, 1], "arm": list("aba")}), np.array([0.3, 0.8, 1.5])
    truth, held = np.exp(-np.exp([[-0.5], [0.6], [0.5]]) * times**1.5), []
    for seed in range(15):
        model = SmoothSurvival().fit(*study(300, seed, 1.5))
        low, high = np.moveaxis(model.predict_interval(new, times), 2, 0)
        curves = model.predict_survival(new, times)
        assert np.all((low < curves) & (curves < high)) and np.all(np.diff(curves) < 0)
        held.append((low < truth) & (truth < high))
    assert 0.87 < np.mean(held) < 1


def test_a_curved_effect_is_found_and_a_constant_ratio_stays_constant():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.uniform(-2, 2, 1500), "treated": rng.random(1500) < 0.5})
    model = SmoothSurvival().fit(X, outcomes(rng, X["x"] ** 2 / 2 - 0.7 * X["treated"]))
    assert np.std(model.predict(X) - X["x"] ** 2 / 2 + 0.7 * X["treated"]) < 0.12
    ratio = model.contrast("treated", True, False, by="time", scale="link").loc[:1.5]
    assert np.all((ratio["low"] < -0.7) & (-0.7 < ratio["high"]))


def test_frailties_widen_a_comparison_of_groups_and_flatten_a_new_groups_curve():
    rng, site = np.random.default_rng(2), np.arange(1200) % 60
    X, effects = pd.DataFrame({"site": site, "treated": site % 2 == 1}), rng.normal(size=60)
    y = outcomes(rng, (effects := (effects - effects.mean()) / effects.std())[site])
    model = SmoothSurvival(groups="site").fit(X, y)
    assert model.summary().variance_components["site"] == pytest.approx(1, abs=0.3)
    assert 0.22 < model.contrast("treated", True, False, scale="link")["std"].item() < 0.33
    new, times = X[:2].assign(site=-1), np.array([0.2, 1, 2])
    truth = np.exp(-np.exp(effects[:, None]) * times).mean(axis=0)
    assert_allclose(model.predict_survival(new, times).mean(axis=0), truth, atol=0.04)
    known, unseen = (np.diff(model.predict_interval(rows, [1.0])).mean() for rows in (X[:60], new))
    assert unseen > 2 * known


def test_small_groups_get_only_the_slopes_that_are_named():
    X, y = study(150, shape=0.5)
    X["site"] = np.arange(150) // 5
    assert list(SmoothSurvival(groups="site").fit(X, y).summary().variance_components) == ["site"]
    assert (
        len(SmoothSurvival(groups="site", slopes=["x"]).fit(X, y).summary().variance_components) > 1
    )
    with pytest.raises(ValueError, match="name their columns"):
        SmoothSurvival(groups="site", slopes="auto").fit(X, y)


def test_every_form_of_y_and_every_unit_of_time_give_one_fit():
    X, y = study(200)
    expected = SmoothSurvival().fit(X, y).predict_survival(X, [0.5])
    days = pd.to_timedelta(y["time"], unit="D")
    for other, time in [
        (y.to_records(index=False), 0.5),
        (y[["time", "event"]].to_numpy(float), 0.5),
        (y.assign(time=1e6 * y["time"]), 5e5),
        (y.assign(time=days), pd.Timedelta(hours=12)),
    ]:
        found = SmoothSurvival().fit(X, other).predict_survival(X, [time])
        assert_allclose(found, expected, atol=2e-3)


def test_weights_may_count_subjects_and_zero_drops_a_row():
    (X, y), weights = study(300), np.arange(300) % 3
    repeated = X.index.repeat(weights)
    weighted, plain = (
        SmoothSurvival(linear=["x", "arm"], weighting="counts")
        .fit(*given)
        .contrast("x", 1, 0, scale="link")
        for given in ((X, y, weights), (X.loc[repeated], y.loc[repeated]))
    )
    assert_allclose(weighted[["estimate", "std"]], plain[["estimate", "std"]], rtol=0.01)


def test_a_shape_holds():
    X, y = study(200)
    model = SmoothSurvival(shape={"x": "increasing"}).fit(X, y)
    line = pd.DataFrame({"x": np.linspace(-2, 2, 200), "arm": "a"})
    assert np.diff(model.predict_survival(line, [1.0])[:, 0]).max() < 1e-9


@quick
@given(st.integers(0, 10**6), st.integers(2, 60))
def test_the_concordance_is_the_share_of_listed_pairs(seed, n):
    rng = np.random.default_rng(seed)
    event, time, risk, weights = rng.integers([0, 1, 0, 1], [2, 9, 5, 4], (n, 4)).T
    event[0], time[0] = 1, 0
    later = (time[:, None] < time) | (time[:, None] == time) & (event == 0)
    pairs = later * np.outer(weights * event, weights)
    listed = np.sum(pairs * (1 + np.sign(risk[:, None] - risk)) / 2) / pairs.sum()
    assert concordance(event, time, risk, weights) == pytest.approx(listed)


def test_it_works_in_scikit_learn_and_in_the_plots():
    X, y = study()
    assert 0.6 < cross_val_score(SmoothSurvival(), X, y, cv=2).mean() < 0.72
    model = SmoothSurvival().fit(X, y)
    assert model.n_features_in_ == 2 and list(model.feature_names_in_) == ["x", "arm"]
    assert {ax.get_xlabel() for ax in plots.plot_effects(model)} == {"x", "arm", "time"}
    assert len(model.contributions(X)) == 600 and model.in_domain(X).all()
    with pytest.raises(ValueError, match="no residuals"):
        plots.plot_residuals(model)
    plt.close("all")


@pytest.mark.parametrize("named", [True, False])
def test_saved_pickled_and_exported_models_give_the_same_curves(named, tmp_path):
    X, y = study()
    X = X.assign(site=np.arange(600) % 20) if named else X[["x"]].to_numpy()
    model = SmoothSurvival(groups="site" if named else None).fit(X, y)
    new = X[:5].assign(site=[0, 1, 2, -1, -1]) if named else X[:5]
    model.save(tmp_path / "model.zip")
    for again in jn.load(tmp_path / "model.zip"), pickle.loads(pickle.dumps(model)):
        assert_allclose(again.predict_interval(new, [0.5]), model.predict_interval(new, [0.5]))
        assert str(again.summary()) == str(model.summary())
    model.to_python(tmp_path / "exported.py")
    module = runpy.run_path(str(tmp_path / "exported.py"))
    columns = new.to_dict("list") if named else {"x0": new[:, 0]}
    assert_allclose(module["predict"](columns), model.predict(new))
    assert_allclose(
        module["predict_survival"](columns, [1, 9]), model.predict_survival(new, [1, 9])
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y["time"]), "two columns"),
        (lambda X, y: (X, None), "two columns"),
        (lambda X, y: (X, y.assign(entry=0)), "late entry"),
        (lambda X, y: (X, y.assign(event=y["event"] + 1)), "status == 2"),
        (lambda X, y: (X, y.assign(event=np.where(y["event"], "dead", "alive"))), "== 'dead'"),
        (lambda X, y: (X, y.assign(time=y["time"] - 1)), "negative time"),
        (lambda X, y: (X, y.assign(time=y["time"].where(y.index > 2))), "in 3 of 50 rows"),
        (lambda X, y: (X, y.assign(time=pd.Timestamp("2020"))), "holds dates"),
        (lambda X, y: (X, y.assign(event=False)), "at least one event"),
        (lambda X, y: (X.assign(time=y["time"]), y), "name of the time"),
        (lambda X, y: (X, y[::-1]), "different orders"),
        (lambda X, y: (X, y[1:]), "inconsistent numbers"),
    ],
)
def test_a_bad_outcome_is_refused_with_its_cause_and_the_fit_stands(spoil, message):
    X, y = study(50)
    model = SmoothSurvival().fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.fit(*spoil(X, y))
    assert_allclose(model.predict(X), before)


@pytest.mark.parametrize("times", [[], [-1], [np.nan], [np.inf]])
def test_bad_times_are_refused(times):
    X, y = study(50)
    with pytest.raises(ValueError, match="times must"):
        SmoothSurvival().fit(X, y).predict_survival(X, times)


@pytest.mark.parametrize("change", [{"time": 3.0}, {"event": np.arange(50) == 7}, {"event": True}])
def test_thin_studies_get_chances_and_limits(change):
    X, y = study(50)
    limits = SmoothSurvival().fit(X, y.assign(**change)).predict_interval(X, [0, 0.5, 10])
    assert np.all((limits >= 0) & (limits <= 1)) and np.all(limits[:, 0] == 1)


def test_a_regressor_that_is_given_events_and_times_names_the_estimator_for_them():
    X, y = study(50)
    for outcome in y, y.to_records(index=False):
        with pytest.raises(ValueError, match="SmoothSurvival"):
            jn.SmoothRegressor().fit(X, outcome)
