"""How many observations a table holds, and what the scale of its weights may change."""

import warnings
from operator import add

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from jacobi_nb import JacobiClassifier, JacobiRegressor, SmoothClassifier, SmoothRegressor
from jacobi_nb.core.sampling import sample_rows
from jacobi_nb.exceptions import WeightingWarning
from jacobi_nb.inputs.rows import LocalRows

pytestmark = pytest.mark.filterwarnings("error::jacobi_nb.exceptions.JacobiWarning")
few = settings(max_examples=8, derandomize=True)
seeds = st.integers(0, 2**32 - 1)
RESPONSES = {
    "binary": lambda rng, n: 1.0 * (rng.random(n) < 0.1),
    "counts": lambda rng, n: 1.0 * rng.poisson(50, n),
    "log counts": lambda rng, n: np.log1p(rng.poisson(5, n)),
    "rounded": lambda rng, n: rng.normal(size=n).round(2),
    "mostly zero": lambda rng, n: (rng.random(n) < 0.1) * rng.gamma(20, 50, n),
    "continuous": lambda rng, n: rng.normal(size=n),
}


def coin_tosses(rng):
    return 1.0 * rng.integers(5, size=(300, 2)), 1.0 * rng.integers(2, size=300)


@pytest.mark.parametrize("sites", [2, 20, 21, 200])
@pytest.mark.parametrize("response", RESPONSES)
def test_real_rows_count_in_full_at_any_number_of_levels(response, sites):
    rng = np.random.default_rng(0)
    points = rng.random((sites, 1))[rng.integers(sites, size=4000)]
    y = RESPONSES[response](rng, 4000)
    for weights in (None, rng.uniform(500, 1500, 4000)):
        assert_allclose(sample_rows(points, y, weights).n_observations, 4000)


@pytest.mark.parametrize("response", RESPONSES)
def test_a_table_pasted_five_times_is_no_new_evidence(response):
    rng = np.random.default_rng(0)
    X, y = rng.random((200, 2)), RESPONSES[response](rng, 200)
    once, pasted = (JacobiRegressor().fit(np.tile(X, (k, 1)), np.tile(y, k)) for k in (1, 5))
    assert_allclose(pasted.predict_interval(X), once.predict_interval(X), atol=1e-6)


def test_copies_are_found_in_a_table_too_long_to_be_kept():
    rng = np.random.default_rng(0)
    X, y = rng.random((10_000, 1)), rng.normal(size=10_000)
    assert LocalRows(np.tile(X, (5, 1)), np.tile(y, 5), None).sample.n_observations == 10_000


@few
@given(seeds, st.floats(1e-6, 1e6))
def test_the_scale_of_fractional_weights_changes_nothing(seed, scale):
    rng = np.random.default_rng(seed)
    (X, y), weights = coin_tosses(rng), rng.uniform(0.5, 1.5, 300)
    plain, scaled = (JacobiRegressor().fit(X, y, w) for w in (weights, scale * weights))
    assert_allclose(scaled.predict_interval(X), plain.predict_interval(X), atol=1e-6)


def test_rates_weighted_by_time_count_their_rows_in_any_unit():
    rng = np.random.default_rng(0)
    points, days = rng.integers(40, size=(3000, 1)) / 39, 1.0 * rng.integers(1, 5000, 3000)
    died = rng.random(3000) < 0.3
    for time in (days, days / 365.25, days / 365_250):
        assert_allclose(sample_rows(points, died / time, time).n_observations, 3000, rtol=0.02)


def test_survey_weights_get_a_warning_that_weighting_settles():
    rng = np.random.default_rng(0)
    (X, y), weights = coin_tosses(rng), rng.integers(500, 1500, 300)
    with pytest.warns(WeightingWarning, match="weighting="):
        JacobiClassifier().fit(X, y, weights)
    for weighting, size in [("relative", 300), ("counts", weights.sum())]:
        sample = JacobiClassifier(weighting=weighting).fit(X, y, weights).sample_
        assert sample.reading == weighting and sample.n_observations == pytest.approx(size)


def test_a_table_of_frequencies_is_the_table_of_its_rows():
    X, y = coin_tosses(np.random.default_rng(0))
    cells, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    short, long = (
        JacobiRegressor(2).fit(cells[:, :2], cells[:, 2], counts),
        JacobiRegressor(2).fit(X, y),
    )
    assert_allclose(short.predict_interval(X), long.predict_interval(X), atol=1e-6)


def test_an_unknown_weighting_is_refused():
    with pytest.raises(ValueError, match="weighting must be one of"):
        JacobiRegressor(weighting="survey").fit(*coin_tosses(np.random.default_rng(0)))


class Thirds(LocalRows):
    def total(self, function, combine=add):
        parts = np.split(np.arange(len(self.y)), [3, 900])
        a, b, c = (function(self.points[part], self.y[part], None) for part in parts)
        return combine(combine(a, b), c)


@few
@given(seeds, st.sampled_from(list(RESPONSES)))
def test_a_drawn_sample_ignores_order_and_partitions(seed, response):
    rng = np.random.default_rng(seed)
    points, y = rng.integers(30, size=(6000, 2)) / 29, RESPONSES[response](rng, 6000)
    order = rng.permutation(6000)
    whole, parted = (
        LocalRows(points, y, None).draw(500),
        Thirds(points[order], y[order], None).draw(500),
    )
    for name in ("points", "y", "weights", "counts"):
        assert_allclose(getattr(parted, name), getattr(whole, name))
    assert abs(np.average(whole.y[:, 0], weights=whole.weights) - y.mean()) < 0.2 * y.std()


@pytest.mark.parametrize("heaviest", [5, 20])
def test_whole_survey_weights_on_recurring_rows_are_not_counts(heaviest):
    covered = []
    for rng in map(np.random.default_rng, range(30)):
        X = pd.DataFrame({"age": rng.integers(20, 70, 400), "t": rng.integers(0, 2, 400)})
        y, weights = (
            rng.random(400) < expit(X["t"] - X["age"] / 50),
            rng.integers(1, heaviest + 1, 400),
        )
        with warnings.catch_warnings(action="ignore", category=WeightingWarning):
            found = SmoothClassifier().fit(X, y, weights).contrast("t", 1, 0, scale="link")
        covered.append(found["low"].item() < 1 < found["high"].item())
    assert np.mean(covered) > 0.85


def test_equal_periods_of_different_people_are_not_copies():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"t": rng.integers(0, 2, 600), "age": rng.integers(40, 80, 600)})
    ends = np.minimum(rng.exponential(8 * np.exp(-people["t"] / 2)), 10)
    X = people.loc[people.index.repeat(np.ceil(ends).astype(int))]
    left = ends[X.index] - X.groupby(level=0).cumcount()
    X, y = X.assign(years=np.minimum(left, 1)), 1 * (left < 1)
    model = SmoothRegressor(loss="poisson", exposure="years").fit(X, y)
    expected = np.sqrt(np.sum(1 / y.groupby(X["t"]).sum()))
    assert model.contrast("t", 1, 0, scale="link")["std"].item() == pytest.approx(expected, rel=0.1)
