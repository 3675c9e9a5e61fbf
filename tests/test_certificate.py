"""A fitted model's certificate describes its own design, and its warning is rare and earned."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from jacobi_nb import (
    BSpline,
    Jacobi,
    JacobiClassifier,
    JacobiRegressor,
    TensorRegressor,
    Trigonometric,
)
from jacobi_nb.datasets import load_cells
from jacobi_nb.exceptions import JacobiWarning, RankWarning, StabilityWarning
from jacobi_nb.stability import beta_sample, failure_probability, required_samples
from jacobi_nb.tensor import design_matrix, law_gram


def silence():
    return warnings.catch_warnings(action="error")


def noise(n):
    return np.random.default_rng(n).normal(size=n)


def by_definition(model, x, weights=None):
    A = design_matrix(model.bases_, model.indices_, x)
    w = np.ones(len(x)) if weights is None else weights
    return linalg.eigvalsh(A.T @ (w[:, None] * A) / w.sum(), law_gram(model.bases_, model.indices_))


@given(
    st.integers(0, 4),
    st.integers(1, 3),
    st.floats(-0.9, 3),
    st.sampled_from(["tensor", "total", "additive"]),
)
def test_eigenvalues_are_those_of_the_weighted_gram_matrix(degree, dim, alpha, index_set):
    x, w = beta_sample(1500, dim, random_state=0), np.exp(noise(1500) / 2)
    model = JacobiRegressor(degree, alpha=alpha, index_set=index_set, domain=(0, 1))
    found = model.fit(x, noise(1500), sample_weight=w).certificate_
    expected = by_definition(model, x, w)
    assert np.allclose(found.eigenvalues, expected, rtol=1e-5, atol=0)
    assert found.condition_number == pytest.approx(expected[-1] / expected[0], rel=1e-5)
    assert found.noise_amplification == pytest.approx(np.mean(1 / expected), rel=1e-5)
    assert found.stable == (expected[-1] <= 3 * expected[0])


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.parametrize(("n", "degree"), [(4000, 3), (4000, 6), (4000, 9), (30_000, 6)])
def test_a_large_alpha_does_not_corrupt_the_certificate(n, degree):
    x = beta_sample(n, 2, 50.0, random_state=0)
    model = JacobiRegressor(degree, alpha=50.0, domain=(0, 1)).fit(x, noise(n))
    expected = np.linalg.cond(design_matrix(model.bases_, model.indices_, x)) ** 2
    assert model.certificate_.condition_number == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("basis", [BSpline(3), Trigonometric(2), [BSpline(2), Jacobi(2, 0.0)]])
def test_other_bases_are_judged_against_their_own_law(basis):
    x = beta_sample(8000, 2, 0.0, random_state=0)
    model = TensorRegressor(basis, domain=(0, 1)).fit(x, noise(8000))
    assert np.allclose(model.certificate_.eigenvalues, by_definition(model, x))
    assert model.certificate_.stable and model.certificate_.failure_probability is None
    assert "Beta" not in str(model.certificate_)


def test_the_promise_is_separate_from_the_observation():
    x = beta_sample(9000, 2, 0.0, random_state=0)
    found = JacobiRegressor(5, domain=(0, 1)).fit(x, noise(9000)).certificate_
    assert found.failure_probability == pytest.approx(failure_probability(9000, 5, 2))
    assert found.required_samples == required_samples(5, 2)
    assert found.failure_probability < 0.05 and not found.stable


def test_it_is_lazy_and_survives_pickling_and_streaming():
    x, y = beta_sample(600, 2, random_state=0), noise(600)
    whole = JacobiRegressor(3, alpha=0, domain=(0, 1)).fit(x, y).certificate_
    assert not {"_spectrum", "_swings"} & set(vars(whole))
    streamed = JacobiRegressor(3, alpha=0, domain=(0, 1))
    streamed.partial_fit(x[:400], y[:400]).partial_fit(x[400:], y[400:])
    restored = pickle.loads(pickle.dumps(streamed)).certificate_
    assert np.allclose(restored.eigenvalues, whole.eigenvalues) and str(restored) == str(whole)


def test_the_html_is_escaped():
    found = JacobiRegressor(1).fit(beta_sample(500, 1, random_state=0), noise(500)).certificate_
    assert "<=" in str(found) and "&lt;=" in found._repr_html_()


@pytest.mark.parametrize("rows", [10, 200])
def test_a_singular_design_has_an_infinite_condition_number(rows):
    x = beta_sample(rows, 1, random_state=0).repeat(2, axis=1)
    with pytest.warns(RankWarning):
        found = JacobiRegressor(3).fit(x, x[:, 0]).certificate_
    assert found.condition_number == np.inf and not found.stable and "inf" in str(found)


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.RankWarning")
@pytest.mark.parametrize(
    ("make", "columns", "target"),
    [
        (
            JacobiRegressor,
            ["length_ch_1", "width_ch_1", "convex_hull_area_ratio_ch_1"],
            "area_ch_1",
        ),
        (JacobiClassifier, ["fiber_width_ch_1", "total_inten_ch_2", "shape_p_2_a_ch_1"], "class"),
    ],
)
def test_the_cell_data_warn_at_degree_six_and_not_at_three(make, columns, target):
    cells = load_cells().query("case == 'Train'")
    with silence():
        make(3).fit(cells[columns], cells[target])
    with pytest.warns(StabilityWarning, match="Lower the degree"):
        make(6).fit(cells[columns], cells[target])


def test_a_few_wild_predictions_are_enough():
    cells = load_cells().query("case == 'Train'")
    with pytest.warns(StabilityWarning):
        model = JacobiRegressor(6).fit(cells[["length_ch_1", "shape_p_2_a_ch_1"]], cells.area_ch_1)
    assert 0 < model.certificate_.wild_share < 0.005


def test_many_rows_do_not_hide_a_wild_fit():
    X = np.random.default_rng(0).lognormal(size=(20_000, 2))
    with pytest.warns(JacobiWarning) as caught:
        JacobiRegressor(8).fit(X, np.sin(X.sum(axis=1)) + 0.3 * noise(len(X)))
    assert StabilityWarning in [warning.category for warning in caught]


@pytest.mark.parametrize(("n", "dim"), [(50, 1), (50, 2), (200, 3), (500, 4), (2000, 5)])
def test_gaussian_columns_at_degree_two_are_quiet(n, dim):
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(n, dim))
        with silence():
            JacobiRegressor(2).fit(X, np.sin(X.sum(axis=1)) + 0.3 * noise(n))


def test_interpolation_warns_only_if_it_swings():
    x = np.linspace(0, 1, 21)[:, None]
    with silence():
        JacobiRegressor(20).fit(x, np.exp(x[:, 0]))
        JacobiRegressor(20).fit(x, np.full(21, 3.0))
    with pytest.warns(StabilityWarning):
        JacobiRegressor(20).fit(x, noise(21))


def test_probes_never_fall_between_labels():
    X = pd.DataFrame({"x": noise(300), "group": np.resize(list("abc"), 300)})
    y = X["x"] + X["group"].map({"a": 0, "b": 50, "c": 1})
    assert JacobiRegressor(3).fit(X, y).certificate_.wild_share == 0
