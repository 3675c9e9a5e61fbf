"""The bare `ShepardRegressor()`: what holds for any data, and its accuracy beside SciPy's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from jacobi_nb import ShepardRegressor, load

pytestmark = pytest.mark.filterwarnings("error", "ignore::jacobi_nb.exceptions.JacobiWarning")
few = settings(max_examples=25)


def surface(x):
    return np.sin(4 * x[:, 0] + 1) * np.cos(3 * x[:, -1]) + x[:, 0]


def error(model, queries, truth=surface):
    predicted = model(queries) if callable(model) else model.predict(queries)
    return np.sqrt(np.mean((predicted - truth(queries)) ** 2))


@st.composite
def awkward_data(draw):
    """Few or many nodes, scattered or degenerate, with smooth, broken or noisy values."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n, dim = draw(st.sampled_from([1, 2, 3, 7, 30, 120, 330])), draw(st.integers(1, 4))
    X = rng.random((n, dim))
    X = draw(
        st.sampled_from(
            [
                X,
                X**6,
                np.round(3 * X),
                np.tile(X[:, :1], dim),
                np.c_[X[:, :1], np.round(2 * X[:, 1:])],
                np.r_[X, X[::3] + 10.0 ** rng.uniform(-15, -3)],
            ]
        )
    )
    smooth, noise = surface(X), rng.normal(size=len(X))
    return X, draw(st.sampled_from([smooth, np.sign(smooth), smooth + 0.02 * noise, noise])), rng


@few
@given(awkward_data())
def test_it_passes_through_the_data_and_is_bounded_everywhere(data):
    X, y, rng = data
    model = ShepardRegressor().fit(X, y)
    means = pd.Series(y).groupby(list(X.T)).transform("mean")
    # Scaling may merge nodes that differ in their last digit.
    apart = np.sum((0 < (distance := cdist(X, X))) & (distance < 1e-14), axis=1) == 0
    assert_allclose(model.predict(X)[apart], means[apart], rtol=0, atol=1e-14)
    queries = 0.5 + rng.normal(size=(200, X.shape[1])) * 10 ** rng.uniform(-1, 6, (200, 1))
    assert np.abs(model.predict(queries) - (y.max() + y.min()) / 2).max() <= 1.5 * np.ptp(y) + 1e-14


@few
@given(seed=st.integers(0, 10_000), dim=st.integers(1, 3), noise=st.sampled_from([0, 0.03, 1]))
def test_it_is_continuous(seed, dim, noise):
    """Bisection toward the largest step on a segment would end on a jump, if there were one."""
    rng = np.random.default_rng(seed)
    X = rng.random((400, dim))
    model = ShepardRegressor().fit(X, np.abs(surface(X)) + noise * rng.normal(size=400))
    ends = [X[0], rng.uniform(-1, 2, dim)]
    for _ in range(6):
        path = np.linspace(*ends, 101)
        steps = np.abs(np.diff(model.predict(path)))
        ends = path[steps.argmax() :][:2]
    assert steps.max() < 1e-5
    assert_allclose(model.predict(X + 1e-13), model.predict(X), atol=1e-4)


@few
@given(seed=st.integers(0, 10_000), dim=st.integers(1, 3), degree=st.integers(1, 3))
def test_it_reproduces_cubics_in_any_units(seed, dim, degree):
    rng = np.random.default_rng(seed)
    X, queries = rng.random((400, dim)), rng.uniform(0.1, 0.9, (50, dim))
    slopes, units = rng.normal(size=(dim, degree)), 10 ** rng.uniform(-6, 6, dim)
    y, truth = (1e6 + np.prod(1 + x @ slopes, axis=1) for x in (X, queries))
    predicted = ShepardRegressor().fit(X * units, y).predict(queries * units)
    assert_allclose(predicted, truth, rtol=0, atol=1e-6 * np.ptp(y))


def test_neither_the_order_of_rows_nor_the_other_queries_matter():
    rng = np.random.default_rng(0)
    X, queries = rng.random((2, 900, 2))
    y, order = np.abs(surface(X)), rng.permutation(900)
    model = ShepardRegressor().fit(X, y)
    predicted = model.predict(queries)
    assert_array_equal(ShepardRegressor().fit(X[order], y[order]).predict(queries), predicted)
    assert_allclose([model.predict([x])[0] for x in queries[:20]], predicted[:20], atol=1e-10)


def test_friedmans_function_in_six_columns():
    def friedman(x):
        a, b, c, d, e, _ = x.T
        return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e

    X, queries = np.random.default_rng(0).random((2, 4000, 6))
    model = ShepardRegressor().fit(X, friedman(X))
    # The nearest neighbour has 0.37 of the spread, and SciPy's thin-plate spline 0.02.
    assert error(model, queries[:500], friedman) < 0.002 * friedman(X).std()


@pytest.mark.parametrize(("n", "dim"), [(100, 2), (800, 2), (300, 4)])
def test_it_has_under_half_of_scipys_error_on_a_smooth_function(n, dim):
    X, queries = np.random.default_rng(n).random((2, n, dim))
    y = surface(X)
    assert error(ShepardRegressor().fit(X, y), queries) < error(RBFInterpolator(X, y), queries) / 2


@pytest.mark.parametrize("noise", [0.03, 0.3, 3])
def test_noise_is_damped_between_the_nodes(noise):
    rng = np.random.default_rng(0)
    X, queries = rng.random((2, 1000, 2))
    model = ShepardRegressor().fit(X, surface(X) + noise * rng.normal(size=1000))
    assert error(model, queries) < 0.6 * noise


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("gap", [1e-12, 1e-7, 1e-4])
def test_close_nodes_that_disagree_do_not_make_it_ring(n, gap):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (n, 2))
    X[0] = 0.4, 0.6
    model = ShepardRegressor().fit(np.r_[X, X[:1] + gap], np.r_[surface(X), surface(X[:1]) + 0.01])
    around = X[0] + rng.uniform(-3, 3, (500, 2)) / np.sqrt(n)
    assert np.abs(model.predict(around) - surface(around)).max() < (0.1 if n == 200 else 0.015)


@pytest.mark.parametrize("n", [400, 10_000])
@pytest.mark.parametrize("wobble", [0, 1e-6, 1e-3])
def test_survey_lines_are_bridged(n, wobble):
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(n), np.arange(n) % 10 / 9 + wobble * rng.normal(size=n)]
    # The nearest line is wrong by 0.05.
    assert error(ShepardRegressor().fit(X, surface(X)), rng.random((500, 2))) < 0.005


def test_outputs_of_any_size_share_a_form():
    X, queries = np.random.default_rng(0).random((2, 400, 2))
    model = ShepardRegressor().fit(X, np.outer(surface(X), [1e-9, 0, 1e9]) + [0, 7, 0])
    alone = ShepardRegressor().fit(X, surface(X)).predict(queries)
    assert_allclose(
        (model.predict(queries) - [0, 7, 0]) * [1e9, 1, 1e-9], np.outer(alone, [1, 0, 1]), atol=1e-7
    )


def test_labels_and_many_columns():
    rng = np.random.default_rng(0)
    X, level = rng.random((900, 2)), rng.integers(3, size=900)
    table, y = (
        pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "kind": np.array(list("abc"))[level]}),
        surface(X) * level,
    )
    assert ShepardRegressor().fit(table[:700], y[:700]).score(table[700:], y[700:]) > 0.9999
    wide = rng.random((400, 40))
    assert (
        ShepardRegressor().fit(wide[:300], wide[:300, 0]).score(wide[300:], wide[300:, 0]) > 0.9999
    )


def test_the_globe_has_no_seam():
    def height(places):
        north, east = np.radians(places).T
        return np.sin(3 * np.cos(north) * np.sin(east) + np.sin(north))

    rng = np.random.default_rng(0)
    X = np.c_[np.degrees(np.arcsin(rng.uniform(-1, 1, 800))), rng.uniform(-180, 180, 800)]
    seam = np.c_[rng.uniform(-89, 89, 200), rng.choice([-179.9, 179.9], 200)]
    assert error(ShepardRegressor(metric="haversine").fit(X, height(X)), seam, height) < 1e-4


@pytest.mark.parametrize(
    "stated", [{"power": 3}, {"order": 0}, {"n_neighbors": 500}, {"radius": 1e12}]
)
def test_a_stated_setting_gives_the_papers_operator(stated):
    X, queries = np.random.default_rng(0).random((2, 50, 2))
    W = cdist(queries / np.ptp(X, axis=0), X / np.ptp(X, axis=0)) ** -3
    predicted = ShepardRegressor(**stated).fit(X, surface(X)).predict(queries)
    assert_allclose(predicted, W @ surface(X) / W.sum(axis=1), atol=1e-9)


def test_saved_models_keep_their_answers(tmp_path):
    X, queries = np.random.default_rng(0).random((2, 400, 2))
    model = ShepardRegressor().fit(X, surface(X))
    model.save(tmp_path / "new.zip")
    assert_array_equal(load(tmp_path / "new.zip").predict(queries), model.predict(queries))
    # Release 0.2.0 saved this file, from ShepardRegressor().fit(X[:20], surface(X[:20])).
    old = load(Path(__file__).with_name("shepard_default_0.2.0.zip"))
    stated = ShepardRegressor(3).fit(X[:20], surface(X[:20]))
    assert_allclose(old.predict(queries), stated.predict(queries), atol=1e-14)
    assert (old.power, old.order) == (3, 0)
