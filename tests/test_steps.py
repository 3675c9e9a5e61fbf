"""Steps are found, named and respected; smooth functions get none."""

import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

import jacobi_nb as jn

pytestmark = pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.ExtrapolationWarning")
few = settings(max_examples=6, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def table(seed=0, n=800):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({"age": rng.uniform(20, 80, n), "z": rng.random(n)})


@pytest.fixture(scope="module")
def pension():
    rng, X = table()
    X["age"] = X.age.round()
    y = 2 * (X.age >= 65) + np.sin(X.age / 10) + X.z + rng.normal(0, 0.2, len(X))
    return X, jn.SmoothRegressor().fit(X, y)


@few
@given(seeds, st.floats(30, 70), st.sampled_from([-3.0, 1.5]))
def test_a_step_is_found_with_its_place_and_size(seed, place, size):
    rng, X = table(seed)
    y = size * (X.age > place) + np.sin(X.age / 10) + X.z**2 + rng.normal(0, 0.2, len(X))
    (step,) = jn.SmoothRegressor().fit(X, y).steps_.to_dict("records")
    assert step["column"] == "age"
    assert abs(step["place"] - place) < 0.4 and abs(step["size"] - size) < 0.2


@few
@given(seeds, st.sampled_from([np.sin, np.tanh, np.abs, np.arctan]))
def test_a_smooth_function_gets_no_step(seed, f):
    rng, X = table(seed, 500)
    assert jn.SmoothRegressor().fit(X, rng.normal(f((X.age - 45) / 4) + X.z, 0.2)).steps_.empty


def test_a_step_that_averages_to_nothing_is_found():
    rng, X = table()
    f = np.sign(X.age - 50) * (X.z - 0.5) * 4
    model = jn.SmoothRegressor().fit(X, rng.normal(f, 0.2))
    assert np.std(model.predict(X) - f) < 0.08
    assert "on average" in str(model.summary())


def test_the_summary_names_the_step(pension):
    assert "Step in age at 64.5" in str(pension[1].summary())


def test_effects_and_their_limits_jump(pension):
    _, model = pension
    effect = model.effect("age", [64.4, 64.6])
    assert_allclose(np.diff(effect.iloc[:, 0]), 2, atol=0.15)
    assert effect["high"].iloc[0] + 1.5 < effect["low"].iloc[1]


def test_a_step_is_saved_and_exported(pension, tmp_path):
    X, model = pension
    model.save(tmp_path / "model")
    model.to_python(tmp_path / "model.py")
    loaded, exported = jn.load(tmp_path / "model"), runpy.run_path(str(tmp_path / "model.py"))
    assert_allclose(loaded.predict(X), model.predict(X))
    assert_allclose(exported["predict"](X), model.predict(X))
    pd.testing.assert_frame_equal(loaded.steps_, model.steps_)


@pytest.mark.filterwarnings("ignore::jacobi_nb.ShapeWarning")
@pytest.mark.parametrize("size", [2, -1])
def test_a_monotone_fit_steps_only_its_own_way(size):
    rng, X = table()
    y = rng.normal(size * (X.age > 50) * (1 + X.z) + X.age / 10, 0.2)
    model = jn.SmoothRegressor(shape={"age": "increasing"}).fit(X, y)
    for z in -1, 0.3, 1:
        rises = np.diff(model.predict(pd.DataFrame({"age": np.linspace(0, 99, 2000), "z": z})))
        assert rises.min() > -1e-9 and (size < 0 or rises.max() > 1.8)


def test_steps_are_found_under_a_link_and_among_groups():
    rng, X = table(n=3000)
    eta = 2.5 * (X.age > 40) - 1.5 + X.z
    sites = rng.integers(30, size=len(X))
    for model, columns, y in [
        (jn.SmoothClassifier(), X, rng.random(len(X)) < expit(eta)),
        (jn.SmoothRegressor(loss="poisson"), X, rng.poisson(np.exp(eta))),
        (jn.SmoothRegressor(groups="site"), X.assign(site=sites), rng.normal(eta + sites % 3)),
    ]:
        assert_allclose(model.fit(columns, y).steps_[["place", "size"]], [[40, 2.5]], atol=0.4)


def test_a_step_in_a_date_is_named_by_its_first_day_despite_gaps():
    rng, X = np.random.default_rng(0), pd.DataFrame({"day": pd.date_range("2020", periods=300)})
    y = rng.normal(3.0 * (X.day >= "2020-06-01"), 0.3)
    X.loc[::30, "day"] = pd.NaT
    assert "Step in day at 2020-06-01" in str(jn.SmoothRegressor().fit(X, y).summary())


def test_a_random_walk_has_no_steps():
    t, walks = np.arange(200.0)[:, None], np.random.default_rng(0).normal(size=(6, 200)).cumsum(1)
    assert all(jn.SmoothRegressor().fit(t, y).steps_.empty for y in walks)


def test_a_short_series_shows_its_step_and_not_a_curve_through_every_row():
    years, found = np.arange(1871.0, 1971)[:, None], 0
    for seed in range(10):
        flow = np.random.default_rng(seed).normal(np.where(years[:, 0] < 1899, 1100, 850), 100)
        places = jn.SmoothRegressor().fit(years, flow).steps_["place"]
        found += len(places) == 1 and abs(places[0] - 1898.5) < 3
    assert found >= 7
