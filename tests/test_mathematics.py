"""The public mathematics at the edges of its range, against independent answers."""

import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import jv

from jacobi_nb.polynomials import gauss_rule, jacobi_values, sup_norms
from jacobi_nb.risk import project, risk_bound
from jacobi_nb.sobolev import wave_coefficients
from jacobi_nb.stability import (
    max_stable_degree,
    required_samples,
    size_and_constant,
    space_indices,
)

PARAMETERS = st.floats(-0.99, -0.4) | st.floats(-0.4, 3)


@given(degree=st.integers(0, 8), alpha=PARAMETERS, beta=PARAMETERS)
@example(degree=2, alpha=-0.51, beta=-0.9)
def test_sup_norms_are_the_maxima_on_a_fine_grid(degree, alpha, beta):
    x = np.sin(np.linspace(0, np.pi / 2, 4001)) ** 2
    largest = np.abs(jacobi_values(x, degree, alpha, beta)).max(axis=1)
    assert_allclose(sup_norms(degree, alpha, beta), largest, rtol=1e-5)


@pytest.mark.parametrize(("alpha", "beta"), [(-0.5, -0.5), (0, 0), (-0.25, -0.75), (10, 2.5)])
def test_ten_digits_survive_a_thousand_steps(alpha, beta):
    k, points = 1000, [0.0, 0.013, 0.41, 0.77, 1.0]
    with mpmath.workdps(50):
        a, b = mpmath.mpf(alpha), mpmath.mpf(beta)
        ratio = mpmath.beta(k + a + 1, k + b + 1) / mpmath.beta(a + 1, b + 1)
        norm = mpmath.sqrt(mpmath.binomial(2 * k + a + b, k) * ratio)
        exact = [float(mpmath.jacobi(k, a, b, 2 * mpmath.mpf(x) - 1) / norm) for x in points]
    assert_allclose(jacobi_values(points, k, alpha, beta)[-1], exact, rtol=1e-10)


@pytest.mark.parametrize(("degree", "a", "b"), [(0, -0.5, -0.5), (1000, 0, 0), (60, 89999, 9999)])
def test_orthonormality_where_gamma_functions_overflow(degree, a, b):
    nodes, weights = gauss_rule(degree + 1, a, b)
    table = jacobi_values(nodes, degree, a, b)
    assert_allclose((table * weights) @ table.T, np.eye(degree + 1), atol=1e-9)


@pytest.mark.parametrize(("waves", "dim"), [(3, 8), (1, 8), (10, 5), (30, 3), (400, 1)])
def test_a_projection_sees_waves_that_its_grid_cannot(waves, dim):
    z = np.pi * waves  # The wave is even about 1/2, so only its mean is in the space.
    exact = np.sqrt((1 + jv(0, 2 * z)) / 2 - jv(0, z) ** 2)
    best, error = project(lambda x: np.cos(2 * z * x[:, 0]), 1, dim)
    assert error == pytest.approx(exact, rel=0.01)
    assert best.coef[0] == pytest.approx((-1) ** waves * jv(0, z), abs=0.01)
    assert risk_bound(1e7, 1, dim, noise_std=0, projection_error=error, bound=1) > 0.98 * exact**2


def test_a_projection_that_cannot_be_checked_is_refused():
    with pytest.raises(ValueError, match="larger n_nodes"):
        project(lambda x: np.cos(200 * x[:, 0]), 14, 3)


@pytest.mark.parametrize("alpha", [-0.9, -0.5, 0, 30, 200, 300])
@pytest.mark.parametrize("frequency", [1, 5, 25])
def test_wave_coefficients_match_quadrature(frequency, alpha):
    nodes, weights = gauss_rule(200, alpha)
    expected = jacobi_values(nodes, 100, alpha) @ (weights * np.exp(2j * np.pi * frequency * nodes))
    assert_allclose(wave_coefficients(frequency, 100, alpha), expected, atol=1e-10)
    assert np.linalg.norm(wave_coefficients(frequency, 2000, alpha)) == pytest.approx(1)


def test_wave_coefficients_state_their_limit():
    with pytest.raises(ValueError, match="at most 300"):
        wave_coefficients(1, 3, 1000)


def test_a_hyperbolic_set_too_large_to_list_has_a_stable_degree():
    degree = max_stable_degree(1e12, 10, index_set="hyperbolic")
    enough, too_few = (required_samples(degree + k, 10, index_set="hyperbolic") for k in (0, 1))
    assert enough <= 1e12 < too_few
    assert size_and_constant(degree, 10, index_set="hyperbolic")[0] > 1e7


def test_a_listed_index_set_has_the_constant_of_the_named_one():
    listed = space_indices(4, 3, "total")
    named = size_and_constant(4, 3, 0.0, index_set="total")
    assert_allclose(size_and_constant(4, 3, 0.0, index_set=listed), named)
