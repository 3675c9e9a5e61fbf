"""The fast fit against an SVD of the full design matrix, and the estimators' contracts."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import chebyshev
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from jacobi_nb import BSpline, Jacobi, JacobiClassifier, JacobiRegressor, TensorRegressor
from jacobi_nb import Trigonometric as Trig
from jacobi_nb.exceptions import DegreeCappedWarning, RankWarning
from jacobi_nb.index_sets import INDEX_SETS, build_indices, count_terms
from jacobi_nb.least_squares import fit_qr
from jacobi_nb.linalg.moments import normal_equations
from jacobi_nb.linalg.triangles import summarise
from jacobi_nb.tensor import Expansion, design_matrix

# These designs are ill-conditioned on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.StabilityWarning")
seeds = st.integers(0, 2**32 - 1)
COLUMNS = {
    "beta": lambda rng, shape: rng.beta(0.5, 0.5, shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.gamma(2, size=shape),
}


def unit(X):
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


def noisy(rng, X):
    return np.sin(5 * unit(X).sum(axis=1)) + 0.1 * rng.normal(size=len(X))


def svd_fit(X, y, degree):
    A = np.ones((len(X), 1))
    for u in unit(X).T:
        A = (A[:, :, None] * chebyshev.chebvander(2 * u - 1, degree)[:, None]).reshape(len(X), -1)
    return A @ np.linalg.lstsq(A, y, rcond=None)[0]


@pytest.mark.parametrize("law", COLUMNS)
@pytest.mark.parametrize("dim, degree", [(1, 16), (2, 3), (2, 6), (2, 8), (3, 4)])
def test_fitted_values_match_the_svd(law, dim, degree):
    rng = np.random.default_rng(degree)
    X = COLUMNS[law](rng, (4000, dim))
    y = noisy(rng, X)
    expected = svd_fit(X, y, degree)
    for alpha in (-0.5, 0, 2.5, 10):
        assert_allclose(
            JacobiRegressor(degree, alpha=alpha).fit(X, y).predict(X), expected, atol=1e-6
        )


def test_a_numerically_singular_gram_matrix_still_gives_the_svd_fit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = noisy(rng, X)
    model = JacobiRegressor(11).fit(X, y)
    assert np.linalg.cond(model.triangle_.factor) ** 2 > 1e16
    assert_allclose(model.predict(X), svd_fit(X, y, 11), atol=1e-6)


def test_a_copied_column_gives_the_one_column_fit():
    rng = np.random.default_rng(0)
    x = rng.random((500, 1))
    y = noisy(rng, x)
    with pytest.warns(RankWarning, match="rank 7, below its 16 terms"):
        model = JacobiRegressor(3).fit(x[:, [0, 0]], y)
    assert_allclose(model.predict(x[:, [0, 0]]), svd_fit(x, y, 6), atol=1e-9)


@pytest.mark.parametrize("index_set", ["tensor", "total", np.array([[0, 3], [0, 0], [2, 1]])])
def test_coefficients_are_those_of_the_named_basis(index_set):
    rng = np.random.default_rng(0)
    X = rng.random((500, 2))
    y = noisy(rng, X)
    model = JacobiRegressor([4, 3], alpha=1.5, index_set=index_set, domain=(0, 1)).fit(X, y)
    A = design_matrix([Jacobi(4, 1.5), Jacobi(3, 1.5)], model.indices_, X)
    assert_allclose(model.coef_, np.linalg.lstsq(A, y, rcond=None)[0], atol=1e-10)
    assert_allclose(model.predict(X), A @ model.coef_, atol=1e-10)


bases = st.lists(
    st.sampled_from(
        [Jacobi(0), Jacobi(2), Jacobi(7), Jacobi(3, 1.0), Trig(1), Trig(3), BSpline(2)]
    ),
    min_size=1,
    max_size=3,
)


@given(bases, st.sampled_from(INDEX_SETS), seeds)
def test_sums_and_values_match_the_design_matrix(bases, index_set, seed):
    rng = np.random.default_rng(seed)
    indices = build_indices([basis.levels for basis in bases], index_set)
    assert len(indices) == count_terms([basis.levels for basis in bases], index_set)
    x, y, w = rng.random((3001, len(bases))), rng.normal(size=(3001, 2)), rng.random(3001)
    A, coef = design_matrix(bases, indices, x), rng.normal(size=(len(indices), 2))
    gram, rhs, _ = normal_equations(bases, indices, x, y, w)
    assert_allclose(gram, (A.T * w) @ A, atol=1e-8)
    assert_allclose(rhs, (A.T * w) @ y, atol=1e-9)
    assert_allclose(Expansion(bases, indices, coef)(x), A @ coef, atol=1e-10)


@given(st.lists(st.integers(1, 299), min_size=1, max_size=5, unique=True), seeds)
def test_summaries_merge_in_any_order(cuts, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.random((300, 2)), rng.normal(size=(300, 2))
    bases = [Jacobi(3), Trig(1)]
    indices = build_indices([basis.levels for basis in bases])
    chunks = np.split(np.arange(300), sorted(cuts))
    parts = [summarise(bases, indices, x[c], y[c], to_merge=True) for c in chunks]
    rng.shuffle(parts)
    merged, whole = sum(parts[1:], parts[0]), summarise(bases, indices, x, y)
    assert_allclose(merged.solve(), whole.solve(), atol=1e-8)
    assert_allclose(merged.remainder, whole.remainder)


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.RankWarning")
@pytest.mark.parametrize("law, degree", [("beta", 8), ("gaussian", 6), ("gaussian", 9)])
def test_chunks_equal_one_fit(law, degree):
    rng = np.random.default_rng(0)
    X = unit(COLUMNS[law](rng, (6000, 2)))
    X = X[np.argsort(X[:, 0])]
    y, w = noisy(rng, X) + 1e6, rng.uniform(0.5, 2, 6000)
    streamed = JacobiRegressor(degree, domain=(0, 1))
    for rows in np.split(np.arange(6000), [20, 900, 3000, 5999]):
        streamed.partial_fit(X[rows], y[rows], w[rows])
    assert_allclose(streamed.predict(X), JacobiRegressor(degree).fit(X, y, w).predict(X), 0, 1e-6)


def test_partial_fit_continues_a_fit_and_refuses_new_parameters():
    rng = np.random.default_rng(0)
    X = rng.random((400, 2))
    y = noisy(rng, X) > 0
    model = JacobiClassifier(3, domain=(0, 1)).fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    assert_allclose(model.coef_, JacobiClassifier(3, domain=(0, 1)).fit(X, y).coef_)
    with pytest.raises(ValueError, match="parameters have changed"):
        model.set_params(degree=4).partial_fit(X, y)
    assert not hasattr(JacobiRegressor(3), "partial_fit")
    assert not hasattr(JacobiRegressor(domain=(0, 1)), "partial_fit")


def test_threads_do_not_change_the_fit():
    rng = np.random.default_rng(0)
    X = rng.random((150_000, 2))
    y = noisy(rng, X)
    for basis in (Jacobi(8), BSpline(3)):
        results = []
        for threads in (1, 2):
            with threadpool_limits(threads):
                results.append(TensorRegressor(basis).fit(X, y).predict(X))
        assert_allclose(*results, atol=1e-9)


@pytest.mark.parametrize("index_set", INDEX_SETS)
def test_auto_takes_the_least_leave_one_out_error(index_set):
    rng = np.random.default_rng(0)
    X = rng.random((200, 2))
    y = np.sin(5 * X[:, 0]) + X.prod(axis=1) + 0.1 * rng.normal(size=200)
    model = JacobiRegressor(index_set=index_set).fit(X, y)
    errors = []
    for degree in range(1, 9):
        indices = build_indices([Jacobi(degree).levels] * 2, index_set)
        Q = np.linalg.qr(design_matrix([Jacobi(degree)] * 2, indices, X))[0]
        errors.append(np.mean(((y - Q @ (Q.T @ y)) / (1 - np.sum(Q**2, axis=1))) ** 2))
    assert_allclose(model.loo_errors_[:8], errors, rtol=1e-6)
    assert model.degree_ == np.argmin(errors) + 1


def test_auto_climbs_as_far_as_it_must_and_no_further():
    rng = np.random.default_rng(0)
    x = rng.beta(0.5, 0.5, (3000, 1))
    wiggly = JacobiRegressor().fit(x, np.sin(90 * x[:, 0]) + 0.1 * rng.normal(size=3000))
    assert 45 < wiggly.degree_ < 70
    assert JacobiRegressor().fit(x, 1e9 + x[:, 0] ** 3).degree_ == 3
    assert JacobiRegressor().fit(x, np.full(3000, 2.5)).degree_ == 1


def test_auto_ignores_the_scale_of_weights_and_repeated_rows():
    rng = np.random.default_rng(0)
    x = rng.random((50, 1))
    y = noisy(rng, x)
    degree = JacobiRegressor().fit(x, y).degree_
    assert degree < 15
    assert JacobiRegressor().fit(x, y, np.full(50, 1000.0)).degree_ == degree
    assert JacobiRegressor().fit(x.repeat(5, axis=0), y.repeat(5)).degree_ == degree


def test_bound_clips_values_and_zeroes_the_gradient():
    x = np.linspace(-2, 2, 30)[:, None]
    model = JacobiRegressor(1, bound=1).fit(x, x[:, 0])
    assert_allclose(model.predict([[-1.5], [0.5]]), [-1, 0.5])
    assert_allclose(model.gradient([[-1.5], [0.5]]), [[0], [1]])


def test_changing_a_basis_leaves_the_fitted_model_alone():
    x = np.linspace(0, 1, 30)[:, None]
    model = TensorRegressor(Jacobi(2)).fit(x, x[:, 0] ** 2)
    assert_allclose(model.set_params(basis__degree=1).predict([[0.5]]), [0.25])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"alpha": -1}, "alpha is a Jacobi parameter"),
        ({"alpha": np.nan}, "alpha is a Jacobi parameter"),
        ({"degree": -1}, "degree must be an integer"),
        ({"degree": 2.5}, "degree must be an integer"),
        ({"degree": "best"}, 'degree must be "auto"'),
        ({"degree": [1, 2, 3]}, "each of the 2 columns"),
        ({"degree": 10**9}, "above the limit"),
        ({"index_set": "full"}, "index_set must be one of"),
        ({"index_set": "hyperbolic", "q": 0}, "q must be above 0"),
        ({"degree": 2, "index_set": [[0, 0], [3, 0]]}, r"holds \[3, 0\]"),
        ({"index_set": [[0, 0], [0, 0]]}, "more than once"),
        ({"max_interaction": 0}, "max_interaction must be"),
        ({"bound": -1}, "bound must be a positive"),
        ({"extrapolation": "clip"}, "extrapolation must be one of"),
        ({"domain": (0, 0.5)}, "outside the domain"),
    ],
)
def test_bad_parameters_are_named(options, message):
    X = np.random.default_rng(0).random((50, 2))
    with pytest.raises(ValueError, match=message):
        JacobiRegressor(**options).fit(X, X[:, 0])


@pytest.mark.parametrize("alpha", [-0.5, 1.0])
def test_trends_that_are_found_late_are_those_of_the_rows_that_were_fitted(alpha):
    rng = np.random.default_rng(0)
    X, beyond = rng.random((200, 2)), [[1.1, 0.5], [0.3, -0.1]]
    y = np.sin(3 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=200)
    expected = JacobiRegressor(4, alpha=alpha).fit(X, y).predict(beyond)
    model = JacobiRegressor(4, alpha=alpha).fit(X, y)
    assert y[7].tobytes() not in pickle.dumps(model.expansion_)
    model.fit(X, y)
    X[:], y[:] = 0, 0
    assert_allclose(model.predict(beyond), expected)


def test_rows_between_the_number_of_terms_and_of_columns_are_fitted():
    rng = np.random.default_rng(0)
    points, y = rng.random((5, 1)), rng.normal(size=(5, 3))
    fit = fit_qr([Jacobi(3)], np.arange(4)[:, None], points, y)
    A = design_matrix(fit.bases, fit.indices, points)
    assert_allclose(fit.coef, np.linalg.lstsq(A, y, rcond=None)[0], rtol=1e-8)


@pytest.mark.parametrize(("basis", "size"), [(Trig(4), 5), (BSpline(9), 6), (Jacobi(9), 6)])
def test_each_kind_of_basis_is_capped_by_six_distinct_values(basis, size):
    X = np.tile(np.arange(6.0), 5)[:, None]
    with pytest.warns(DegreeCappedWarning):
        model = TensorRegressor(basis).fit(X, np.cos(X[:, 0]))
    assert model.bases_[0].size == size


def test_a_space_that_the_table_cannot_have_is_refused():
    X = np.column_stack([np.arange(20.0), np.arange(20) % 2])
    with pytest.raises(ValueError, match="one for each of the 2 columns"):
        TensorRegressor([Jacobi(2)] * 3).fit(X, X[:, 0])
    with pytest.raises(ValueError, match="too few distinct values for any term"):
        JacobiRegressor(index_set=[[0, 2]]).fit(X, X[:, 0])
    with pytest.raises(ValueError, match="a domain for every column"):
        JacobiRegressor(1, domain=[(0, 20), None]).partial_fit(X, X[:, 0])
