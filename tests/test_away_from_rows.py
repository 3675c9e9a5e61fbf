"""Fits beyond the edge of their rows, in their holes and tails, and where rows are too few."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import jacobi_nb as jn
from jacobi_nb.bases import extend
from jacobi_nb.exceptions import StabilityWarning

pytestmark = pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.ExtrapolationWarning")
few = settings(max_examples=8, derandomize=True)
seeds = st.integers(0, 2**32 - 1)


@few
@given(seeds, st.sampled_from([jn.Jacobi(5), jn.Jacobi(4, 1.0), jn.BSpline(3)]))
def test_a_plane_is_continued_exactly(seed, basis):
    rng = np.random.default_rng(seed)
    X, slopes, far = rng.random((400, 2)), rng.normal(size=2), rng.uniform(-3, 4, (50, 2))
    model = jn.TensorRegressor(basis).fit(X, X @ slopes)
    assert_allclose(model.predict(far), far @ slopes, atol=1e-6)


@few
@given(seeds)
def test_the_trend_joins_smoothly_and_is_linear_in_the_coefficients(seed):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, 100)[:, None]
    model = jn.JacobiRegressor(8, alpha=0.0).fit(
        x, np.sin(7 * x[:, 0]) + 0.1 * rng.normal(size=100)
    )
    assert_allclose(model.gradient([[1 + 1e-9]]), model.gradient([[1.0]]), atol=1e-4)
    far = rng.uniform(-1, 2, (20, 1))
    assert_allclose(model.term_values(far) @ model.coef_, model.predict(far), atol=1e-9)


def test_unbounded_elements_are_left_as_they_are():
    class WithFreeSquare(jn.Jacobi):
        unbounded = np.arange(4) == 2

    far = np.array([-2.0, 3.0])
    values, plain = extend(WithFreeSquare(3), "trend").values(far), jn.Jacobi(3).values(far)
    assert_allclose(values[:3], plain[:3])
    assert np.all(np.abs(values[3]) < np.abs(plain[3]) / 10)


@pytest.mark.parametrize("known", [108, 125, 130])
def test_a_growing_cycle_is_forecast_within_its_reach(known):
    month = np.arange(144.0)[:, None]
    y = (100 + 2.7 * month[:, 0]) * (1 + 0.2 * np.sin(2 * np.pi * month[:, 0] / 12))
    forecast = jn.JacobiRegressor().fit(month[:known], y[:known]).predict(month[known:])
    assert 0.9 * y[known:].min() < forecast.min() and forecast.max() < 1.1 * y[known:].max()


def test_prediction_intervals_hold_a_random_walk_beyond_the_edge():
    t, covered = np.arange(120.0)[:, None], []
    for y in np.random.default_rng(0).normal(size=(30, 120)).cumsum(axis=1):
        model = jn.JacobiRegressor().fit(t[:100], y[:100])
        low, high = model.predict_interval(t[100:], kind="prediction").T
        covered.append((low < y[100:]) & (y[100:] < high))
    assert np.mean(covered) > 0.88


@pytest.mark.filterwarnings("error::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_search_is_tame_in_a_hole_and_accurate_on_its_banks(noise):
    rng = np.random.default_rng(0)
    x, across = (
        np.r_[rng.random(100), 10 + rng.random(100)][:, None],
        np.linspace(1, 10, 200)[:, None],
    )
    y = np.sin(8 * x[:, 0]) + noise * rng.normal(size=200)
    model = jn.JacobiRegressor(alpha=0.0).fit(x, y)
    assert np.abs(model.predict(across)).max() < 1.5 and model.score(x, y) > 0.9
    assert_allclose(model.term_values(across) @ model.coef_, model.predict(across), atol=1e-3)
    low, high = model.predict_interval(across).T
    assert np.mean((low < np.sin(8 * across[:, 0])) & (np.sin(8 * across[:, 0]) < high)) > 0.9
    classifier = jn.JacobiClassifier().fit(x, y > 0)
    assert np.abs(classifier.decision_function(across)).max() < 1.5


def test_a_parabola_is_not_bridged():
    x = np.r_[np.linspace(-3, -2, 50), np.linspace(2, 3, 50)][:, None]
    assert_allclose(jn.JacobiRegressor().fit(x, x[:, 0] ** 2).predict([[0.0]]), 0, atol=1e-8)


def test_the_search_is_no_worse_than_the_mean_or_the_plane():
    rng = np.random.default_rng(0)
    X, noise = rng.standard_t(4, (2000, 7)), rng.normal(size=2000)
    for y, best in [(noise, 0.0), (X[:, 0] + noise, 2 / 3)]:
        model = jn.JacobiRegressor().fit(X[:1000], y[:1000])
        assert model.score(X[1000:], y[1000:]) > best - 0.06


def test_a_search_in_thirteen_columns_is_refused():
    X = np.random.default_rng(0).random((20_000, 13))
    with pytest.raises(ValueError, match='8,192 terms.*index_set="total"'):
        jn.JacobiRegressor().fit(X, X[:, 0])


@pytest.mark.parametrize("make", [jn.JacobiRegressor, jn.JacobiClassifier])
def test_a_stated_degree_warns_at_the_wild_prediction_only(make):
    rng = np.random.default_rng(0)
    x = np.r_[rng.random(100), 10 + rng.random(100)][:, None]
    model = make(12).fit(x, np.sin(8 * x[:, 0]) > 0)
    with warnings.catch_warnings(action="error"):
        model.predict(x)
    with pytest.warns(StabilityWarning, match=r"row\(s\) 1 of X"):
        model.predict([[0.5], [5.0], [10.5]])


@pytest.mark.parametrize("seed", range(3))
def test_a_log_link_stays_tame_far_out_in_a_long_tail(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.2, (500, 1))
    model = jn.SmoothRegressor(loss="gamma").fit(x, x[:, 0] ** 0.7 * rng.gamma(10, 0.1, 500))
    far = x.max() * np.array([[1.5], [10]])
    assert np.abs(np.log(model.predict(far) / far[:, 0] ** 0.7)).max() < np.log(3)
    slopes = (model.predict(far + 1e-4) - model.predict(far - 1e-4)) / 2e-4
    assert_allclose(model.gradient(far)[:, 0], slopes, rtol=1e-4)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_line_or_parabola_is_followed_along_a_long_tail(seed, power):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.2, (500, 1))
    f = 5 * (x[:, 0] / 5) ** power
    assert np.std(jn.SmoothRegressor().fit(x, rng.normal(f)).predict(x) - f) < 0.2


def test_a_candidate_that_only_passes_through_the_far_rows_is_not_chosen():
    rng = np.random.default_rng(3)
    X = rng.lognormal(0, 1.5, (300, 1)) * rng.lognormal(0, 0.3, (300, 3))
    y = (np.sqrt(X[:, 0] * X[:, 1]) + X[:, 2]) * rng.lognormal(0, 0.01, 300)
    assert jn.SmoothRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.99


def test_the_upper_limit_of_a_skewed_forecast_grows_no_faster_than_its_error():
    t = np.arange(120.0)[:, None]
    y = np.random.default_rng(0).lognormal(1.5 * np.sin(t[:, 0] / 1.5), 0.3)
    model = jn.SmoothRegressor().fit(t[:80], y[:80])
    assert model.predict_interval(t[80:], kind="prediction").max() < 10 * y.max()


def sizes(rng, n=300, d=6):
    """Columns that all measure one long-tailed size."""
    return rng.lognormal(0, 1.7, (n, 1)) * rng.lognormal(0, 0.4, (n, d))


@settings(max_examples=4, derandomize=True, deadline=None)
@given(seeds)
def test_products_of_skewed_columns_do_not_explode(seed):
    rng = np.random.default_rng(seed)
    X = sizes(rng)
    y = X[:, :3].sum(axis=1) * rng.lognormal(0, 0.1, len(X))
    assert jn.SmoothRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.8


def test_a_ratio_of_nearly_equal_prices_stays_a_percentage():
    rng = np.random.default_rng(0)
    asked, ratio = rng.lognormal(11, 0.7, 500), 100 - rng.gamma(1, 6, 500)
    X = np.c_[asked, asked * ratio / 100, asked * rng.uniform(1, 1.2, 500)]
    model = jn.SmoothRegressor().fit(X[:250], ratio[:250])
    assert np.abs(model.predict(X[250:]) - ratio[250:]).max() < 40
    low, high = model.predict_interval(X[250:], kind="prediction").T
    assert np.mean((low < ratio[250:]) & (ratio[250:] < high)) > 0.88


def test_a_product_of_curves_is_held_and_its_limits_admit_it():
    rng = np.random.default_rng(0)
    X, far = rng.uniform(-1, 1, (400, 3)), np.array([[1.3] * 3, [30.0] * 3])
    model = jn.SmoothRegressor().fit(X, rng.normal(X.prod(axis=1), 0.02))
    assert np.abs(model.predict(far)).max() < 1.5
    assert model.predict_interval(far[:1], kind="prediction")[0, 1] > 1.3**3


def test_a_log_link_follows_the_exponential_nearby_and_a_line_far_away():
    rng = np.random.default_rng(0)
    x = rng.random((1000, 1))
    y, far = rng.poisson(np.exp(1 + 3 * x[:, 0])), np.array([[1.1], [10], [20]])
    near, distant, twice = jn.SmoothRegressor(loss="poisson").fit(x, y).predict(far)
    assert abs(near / np.exp(4.3) - 1) < 0.1 and twice < 2.5 * distant < 200 * y.max()
    stated = jn.SmoothRegressor(loss="poisson", linear=0).fit(x, y)
    assert_allclose(np.log(stated.predict(far)), 1 + 3 * far[:, 0], rtol=0.03)


def test_a_slope_that_is_well_known_is_followed_past_the_edge():
    rng = np.random.default_rng(0)
    x, beyond = rng.random((200, 1)), np.array([[1.05], [1.1]])
    model = jn.SmoothRegressor().fit(x, rng.normal(np.exp(3 * x[:, 0]), 0.1))
    assert_allclose(model.predict(beyond), np.exp(3 * beyond[:, 0]), rtol=0.07)


def test_a_narrow_peak_in_few_rows_is_seldom_missed():
    rng, grid, flat = np.random.default_rng(0), np.linspace(0.05, 0.95, 50)[:, None], 0
    for x in rng.random((20, 60, 1)):
        y = rng.normal(2 * np.exp(-(((x[:, 0] - 0.5) / 0.06) ** 2)), 0.5)
        flat += np.ptp(jn.SmoothRegressor().fit(x, y).predict(grid)) < 0.5
    assert flat <= 3


@pytest.mark.parametrize(
    ("known", "options"),
    [
        (96, {}),
        (104, {"periodic": {"day": "365.25D"}}),
        (104, {"linear": "day"}),
        (104, {"shape": {"day": "increasing"}}),
    ],
)
def test_a_date_keeps_its_trend_and_its_season(known, options):
    X, t = (
        pd.DataFrame({"day": pd.date_range("2020", periods=130, freq="7D")}),
        np.arange(130) / 52.18,
    )
    f = 4 * t + 5 * np.sin(2 * np.pi * t) + 2 * np.cos(4 * np.pi * t)
    y = np.random.default_rng(0).normal(f, 0.5)
    model = jn.SmoothRegressor(**options).fit(X[:known], y[:known])
    assert np.abs(model.predict(X[known:]) - f[known:]).mean() < 0.5


def test_one_mistyped_value_gives_no_wild_prediction_but_an_exact_line_goes_on():
    rng = np.random.default_rng(0)
    age, far = rng.uniform(15, 75, (1000, 1)), np.array([[5555.0]])
    noisy = rng.normal(age[:, 0] / 60, 1)
    with pytest.warns(jn.ExtrapolationWarning):
        assert abs(jn.SmoothRegressor().fit(age, noisy).predict(far)[0]) < 2 * noisy.max()
        assert_allclose(jn.SmoothRegressor().fit(age, age[:, 0]).predict(far), 5555, rtol=1e-3)
        line = jn.SmoothRegressor(linear=[0]).fit(age, noisy).predict(far)
    assert_allclose(line, np.polyval(np.polyfit(age[:, 0], noisy, 1), 5555), rtol=1e-3)
