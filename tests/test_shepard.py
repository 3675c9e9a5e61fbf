"""The Shepard estimators on awkward input, and against formulas written out in full."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances
from sklearn.model_selection import GridSearchCV

from jacobi_nb import JacobiRegressor, ShepardJacobiRegressor, ShepardRegressor
from jacobi_nb.core.neighbours import distinct_nodes
from jacobi_nb.datasets import example2, load_cells

REACHES = [{}, {"n_neighbors": 6}, {"radius": 0.15}, {"n_neighbors": 6, "radius": 0.15}]


@pytest.fixture
def rng():
    """A seeded generator. In the tests that take it, any unexpected warning is an error."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield np.random.default_rng(0)


@given(
    seed=st.integers(0, 1000),
    n=st.integers(1, 60),
    dim=st.integers(1, 4),
    power=st.sampled_from([0.5, 3, 50, 1000]),
    reach=st.sampled_from([*REACHES, {"n_neighbors": 1}, {"radius": 1e-12}]),
)
def test_order_zero_stays_in_range_and_averages_repeats(seed, n, dim, power, reach):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (n, dim)).astype(float), rng.normal(size=n)
    model = ShepardRegressor(power, **reach).fit(X, y)
    pairs = X[rng.integers(n, size=(2, 30))]
    predicted = model.predict(np.r_[pairs.mean(axis=0), X + 1e-13])
    assert (y.min() <= predicted).all() and (predicted <= y.max()).all()
    assert_allclose(model.predict(X), [y[(X == row).all(axis=1)].mean() for row in X], atol=1e-14)


@given(seed=st.integers(0, 1000), dim=st.integers(1, 20))
def test_rows_that_differ_by_round_off_are_kept_apart(seed, dim):
    rng = np.random.default_rng(seed)
    points = 0.5 + rng.integers(0, 3, (80, dim)) * rng.choice([2e-16, 0.1], dim)
    points = points[rng.integers(80, size=200)]
    nodes = distinct_nodes(points, np.zeros(200))
    rows, counts = np.unique(points, axis=0, return_counts=True)
    order = np.lexsort(nodes.points.T[::-1])
    assert_array_equal(nodes.points[order], rows)
    assert_array_equal(nodes.counts[order], counts)


@pytest.mark.parametrize("reach", REACHES, ids=str)
def test_matches_the_formula_on_columns_scaled_to_their_range(rng, reach):
    X, y, w = rng.random((300, 2)) ** 3 * [1000, 0.01], rng.normal(size=300), rng.random(300)
    queries = rng.random((200, 2)) * X.max(axis=0)
    d = cdist(queries / np.ptp(X, axis=0), X / np.ptp(X, axis=0))
    R = np.sort(d, axis=1)[:, [6]] if "n_neighbors" in reach else np.inf
    W = w * np.maximum(1 / d - 1 / np.minimum(R, reach.get("radius", np.inf)), 0) ** 2.5
    empty = ~W.any(axis=1)
    assert empty.any() == ("radius" in reach)
    W[empty, d[empty].argmin(axis=1)] = 1
    predicted = ShepardRegressor(2.5, **reach).fit(X, y, w).predict(queries)
    assert_allclose(predicted, W @ y / W.sum(axis=1), atol=1e-10)


@pytest.mark.parametrize("reach", REACHES, ids=str)
@pytest.mark.parametrize("order", [1, 2])
def test_taylor_terms_reproduce_polynomials_near_a_billion(rng, order, reach):
    X, queries = rng.uniform(2000, 2020, (2, 300, 3))

    def f(x):
        u, v, w = (x - 2000).T
        return np.column_stack([1e9 + u - 2 * v + (order - 1) * u * w, w**order])

    predicted = ShepardRegressor(order=order, **reach).fit(X, f(X)).predict(queries)
    assert_allclose(predicted, f(queries), rtol=0, atol=1e-4)


def test_taylor_terms_survive_collinear_and_nearly_repeated_rows(rng):
    t = rng.random(100)
    model = ShepardRegressor(n_neighbors=5, order=2).fit(np.c_[t, t], 3 * t)
    assert_allclose(model.predict([[0.4, 0.4], [0.3, 0.5]]), 1.2, atol=1e-3)
    jittered = np.repeat([0.0, 0.5, 1.0], 30) + 1e-15 * rng.normal(size=90)
    model.fit(jittered[:, None], rng.uniform(-1, 1, 90))
    assert np.abs(model.predict([[0.2], [0.8]])).max() < 1.01


@pytest.mark.parametrize(
    "model", [ShepardRegressor(), ShepardRegressor(n_neighbors=5, order=1)], ids=str
)
def test_labels_dates_and_constants(rng, model):
    u, level = rng.random(120), rng.integers(3, size=120)
    y = np.sin(3 * u) + level**2
    table = pd.DataFrame({"u": u, "kind": np.array(["a", "b", "c"])[level]})
    expected = model.fit(table[:90], y[:90]).predict(table[90:])
    other = pd.DataFrame(
        {
            "kind": pd.Categorical(np.array([9, 5, 7])[level]),
            "ones": 1 + 2e-16 * level,
            "when": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(400 * u, "D"),
        }
    )
    assert_allclose(model.fit(other[:90], y[:90]).predict(other[90:]), expected, atol=1e-4)


def test_the_polynomial_takes_labels_dates_and_constants(rng):
    u, level = rng.random(300), rng.integers(3, size=300)
    table = pd.DataFrame(
        {
            "kind": np.array(["b", "c", "a"])[level],
            "flag": u > 2,
            "ones": 1.0,
            "when": pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(400 * u, "D"),
        }
    )
    y = (1 + level) * u**2 + level**2
    model = ShepardJacobiRegressor(2).fit(table, y)
    assert_allclose(model.predict(table[table.columns[::-1]]), y, atol=1e-4)
    assert list(model.nodes_) == list(table) and set(model.nodes_["kind"]) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ShepardRegressor(0), "power"),
        (ShepardRegressor(np.nan), "power"),
        (ShepardRegressor(radius=-1), "radius"),
        (ShepardRegressor(n_neighbors=0), "n_neighbors"),
        (ShepardRegressor(order=3), "order"),
        (ShepardRegressor(order=2, taylor_neighbors=3), "taylor_neighbors"),
        (ShepardJacobiRegressor(-1), "degree"),
        (ShepardJacobiRegressor("auto"), "degree"),
        (ShepardJacobiRegressor([1, 2, 3]), "degree"),
        (ShepardJacobiRegressor(1000), "terms"),
        (ShepardJacobiRegressor(3, alpha=-2), "alpha"),
        (ShepardJacobiRegressor(3, n_nodes=15), "n_nodes"),
        (ShepardJacobiRegressor(3, shepard="local"), "shepard"),
    ],
    ids=str,
)
def test_bad_settings_are_named(rng, model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(rng.random((30, 2)), rng.random(30))


@pytest.mark.parametrize("reach", [{}, {"power": 3}, {"radius": 0.6}], ids=str)
def test_memory_does_not_grow_with_rows_times_queries(rng, reach):
    X = rng.random((20_000, 2))
    model = ShepardRegressor(**reach).fit(X, X[:, 0])
    tracemalloc.start()
    model.predict(X[:500] * 0.99)  # All the distances at once would take 80 MB.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16e6


def test_the_papers_settings_are_the_plain_composition(rng):
    X, step = rng.random((200, 2)) * [10, 1] + 5, ShepardRegressor(3)
    y = rng.normal(size=200)
    model = ShepardJacobiRegressor(4, alpha=0.5, n_nodes=400, shepard=step, random_state=1).fit(
        X, y
    )
    box = np.c_[X.min(axis=0), X.max(axis=0)]
    nodes = box[:, 0] + np.ptp(box, axis=1) * np.random.default_rng(1).beta(1.5, 1.5, (400, 2))
    assert not hasattr(step, "columns_")
    by_hand = JacobiRegressor(4, alpha=0.5, domain=box).fit(nodes, step.fit(X, y).predict(nodes))
    assert_allclose(model.coef_, by_hand.coef_, atol=1e-10)
    assert_allclose(model.gradient(X), by_hand.gradient(X), atol=1e-8)


@pytest.mark.parametrize("sigma", [0.05, 0.5])
def test_defaults_are_nearly_as_accurate_as_least_squares_on_even_data(rng, sigma):
    X, test = rng.random((2, 3000, 2))
    y = example2(X) + sigma * rng.normal(size=3000)
    plain, stepped = (
        np.mean((kind(10).fit(X, y).predict(test) - example2(test)) ** 2)
        for kind in (JacobiRegressor, ShepardJacobiRegressor)
    )
    assert stepped < 1.3 * plain


def test_thirty_columns(rng):
    X, test = rng.random((2, 200, 30))
    with pytest.raises(ValueError, match="496 Taylor terms.*limit of 250"):
        ShepardRegressor(order=2).fit(X, X[:, 0])
    model = ShepardJacobiRegressor(2, index_set="total").fit(X, X[:, 0] + X[:, 1] * X[:, 2])
    assert model.score(test, test[:, 0] + test[:, 1] * test[:, 2]) > 0.85
    with pytest.raises(ValueError, match='terms.*index_set="total"'):
        ShepardJacobiRegressor(5).fit(X, X[:, 0])


@pytest.mark.parametrize("n", [1, 2, 5, 6])
def test_a_few_rows_are_enough(rng, n):
    X = rng.random((n, 2))
    assert_allclose(ShepardJacobiRegressor([3, 1]).fit(X, np.full(n, 7.0)).predict(X), 7)


def test_the_step_can_be_searched(rng):
    X = rng.random((150, 2))
    model = ShepardJacobiRegressor(6, shepard=ShepardRegressor(n_neighbors=8))
    search = GridSearchCV(model, {"shepard__order": [0, 2]}, cv=2).fit(X, example2(X))
    assert search.best_params_ == {"shepard__order": 2}


def test_the_chosen_step_ignores_the_order_of_columns_and_the_names_of_labels(rng):
    X, level = rng.random((150, 2)), rng.integers(3, size=150)
    y = example2(X) + level + rng.normal(size=150)
    tables = [
        pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "kind": np.array(["a", "b", "c"])[level]}),
        pd.DataFrame(
            {"kind": np.array(["z", "x", "y"])[level], "v": X[:, 1], "one": 1, "u": X[:, 0]}
        ),
    ]
    first, second = (ShepardJacobiRegressor(3).fit(table, y).predict(table) for table in tables)
    assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("scatter", [0, 1e-6, 1e-4, 1e-3])
@pytest.mark.parametrize("order", [1, 2])
def test_no_slope_is_inferred_across_a_line_of_nodes(rng, order, scatter):
    t = np.linspace(0, 1, 30)
    X, y = np.c_[t, t + rng.uniform(-scatter, scatter, 30)], t + 0.02 * rng.normal(size=30)
    model = ShepardRegressor(n_neighbors=20, order=order).fit(X, y)
    assert_allclose(model.predict([[0.49, 0.51], [0.45, 0.55]]), 0.5, atol=0.05)


def test_no_curvature_is_inferred_across_a_circle_of_nodes(rng):
    angle = rng.uniform(0, 2 * np.pi, 40)
    X = np.c_[np.cos(angle), np.sin(angle)] * rng.normal(1, 1e-4, (40, 1))
    model = ShepardRegressor(n_neighbors=20, order=2).fit(X, X[:, 0] + 0.01 * rng.normal(size=40))
    assert_allclose(model.predict(0.95 * X), 0.95 * X[:, 0], atol=0.1)


def great_circles(a, b):
    """Kilometres between places, by the haversine formula."""
    return 6371 * haversine_distances(np.radians(a), np.radians(b))


@pytest.mark.parametrize("reach", [{}, {"n_neighbors": 6}, {"radius": 900}], ids=str)
@pytest.mark.parametrize(
    ("metric", "between"), [("euclidean", cdist), ("haversine", great_circles)]
)
def test_a_metric_matches_the_formula_in_its_own_units(rng, metric, between, reach):
    box = [[-60, 140], [60, 220]] if metric == "haversine" else [[0, 5e6], [9000, 5e6 + 200]]
    X, y = rng.uniform(*box, (1000, 2)), rng.normal(size=1000)
    queries = rng.uniform(*box, (50, 2))
    d = between(queries, X)
    R = np.sort(d, axis=1)[:, [6]] if "n_neighbors" in reach else reach.get("radius", np.inf)
    W = np.maximum(1 / d - 1 / R, 0) ** 3
    predicted = ShepardRegressor(3, metric=metric, **reach).fit(X, y).predict(queries)
    assert_allclose(predicted, W @ y / W.sum(axis=1), atol=1e-7)


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("span", [0.01, 1, 60])
def test_the_date_line_is_nowhere_special(rng, order, span):
    X, queries = rng.uniform(-span, span, (2, 400, 2)) * [[[1]], [[0.9]]]
    y, truth = (np.sin(2 * x[:, 1] / span) + x[:, 0] / span for x in (X, queries))
    model = ShepardRegressor(n_neighbors=8, order=order, metric="haversine")
    at_greenwich = model.fit(X, y).predict(queries)
    assert np.std(at_greenwich - truth) < [0.1, 0.02, 0.003][order]
    X[:, 1] -= np.sign(X[:, 1]) * 180
    assert_allclose(model.fit(X, y).predict(queries + [0, 180]), at_greenwich, atol=1e-3)


def test_the_polynomial_takes_a_step_with_a_metric(rng):
    X, test = rng.random((2, 300, 2)) * [1000, 20]
    errors = []
    for metric in ("scaled", "euclidean"):
        step = ShepardRegressor(n_neighbors=10, metric=metric)
        model = ShepardJacobiRegressor([70, 1], shepard=step).fit(X, np.sin(X[:, 0] / 15))
        errors.append(np.std(model.predict(test) - np.sin(test[:, 0] / 15)))
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize(
    ("metric", "X", "cause"),
    [
        ("manhattan", [[0, 1], [1, 0]], "metric must be one of"),
        ("haversine", [[0, 1, 2], [1, 0, 3]], "two columns"),
        ("haversine", pd.DataFrame({"lon": [100, 120], "lat": [5, 9]}), "'lon'.*no latitude"),
        ("euclidean", pd.DataFrame({"u": [0, 1], "kind": ["a", "b"]}), "numbers.*'kind'"),
    ],
)
def test_columns_that_do_not_suit_the_metric_are_named(metric, X, cause):
    with pytest.raises(ValueError, match=cause):
        ShepardRegressor(metric=metric).fit(X, [0.0, 1.0])


def test_the_slope_of_the_two_step_fit_is_not_trusted_beyond_an_empty_corner():
    cells = load_cells()
    X, y = cells[["length_ch_1", "width_ch_1"]], cells["area_ch_1"]
    kept = y.index != X["length_ch_1"].idxmax()  # The longest cell is also the widest.
    model = ShepardJacobiRegressor(5, n_nodes=900, shepard=ShepardRegressor(3), random_state=0)
    assert model.fit(X[kept], y[kept]).predict(X[~kept]).item() > y.median()
