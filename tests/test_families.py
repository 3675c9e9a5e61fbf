"""Each family's loss, weights and quantiles agree with each other and with independent answers."""

from dataclasses import dataclass

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from jacobi_nb import SmoothRegressor
from jacobi_nb.smooth.likelihoods.amounts import Gamma, Tweedie
from jacobi_nb.smooth.likelihoods.base import Likelihood
from jacobi_nb.smooth.likelihoods.counts import NegativeBinomial, Poisson
from jacobi_nb.smooth.reweighting import step_length

LOG = sm.families.links.Log()
quick = settings(max_examples=25, deadline=None, derandomize=True)


def test_a_family_that_states_no_variance_cannot_be_made():
    @dataclass(frozen=True)
    class Careless(Likelihood):
        start, loss, derivatives = Gamma.start, Gamma.loss, Gamma.derivatives
        log_likelihood = Gamma.log_likelihood

    with pytest.raises(TypeError, match="variance"):
        Careless()


@quick
@given(st.integers(0, 10**6), st.floats(0.1, 50), st.floats(1.05, 1.95))
def test_deviances_and_variances_are_those_of_statsmodels(seed, theta, power):
    rng = np.random.default_rng(seed)
    f, y = rng.normal(size=20), 1.0 + rng.poisson(2, 20)
    for family, peer in [
        (Poisson(), sm.families.Poisson()),
        (NegativeBinomial(theta), sm.families.NegativeBinomial(alpha=1 / theta)),
        (Gamma(), sm.families.Gamma(LOG)),
        (Tweedie(power, 7.0), sm.families.Tweedie(var_power=power)),
    ]:
        assert_allclose(2 * family.unit * family.loss(y, f).sum(), peer.deviance(y, np.exp(f)))
        assert_allclose(family.variance(f) / family.unit, peer.variance(np.exp(f)))
        assert_allclose(family.working(y, f)[1] * family.unit, peer.weights(np.exp(f)))


@quick
@given(st.floats(1e-3, 1e4), st.floats(1e-4, 1 - 1e-4))
def test_quantiles_are_scipys(mean, level):
    m = np.array([mean])
    assert_allclose(Gamma().quantile(level, m, m**2 / 3), stats.gamma.ppf(level, 3, scale=m / 3))
    found = NegativeBinomial(2.0).quantile(level, m, m + m**2 / 2)
    assert abs(found - stats.nbinom.ppf(level, 2, 2 / (2 + m))) <= 1e-3 * mean
    assert abs(Poisson().quantile(level, m, m) - stats.poisson.ppf(level, m)) <= 1e-3 * mean


@pytest.mark.parametrize(
    ("y", "weights", "kind"),
    [
        ([0, 3, 1], [1, 2, 1], "counts"),
        ([0, 3, 1], [0.37, 1.21, 0.8], "counts"),
        ([0, 0.333333, 2.85714], [1.5, 3, 0.7], "rates"),
        ([0, 4, 2], [0.3, 0.25, 0.5], "rates"),
        ([0, 3.2, 1.7], [1, 1, 1], "amounts"),
        ([0, 3e-9, 1e-9], [1, 1, 1], "amounts"),
    ],
)
def test_poisson_tells_counts_from_rates_and_amounts(y, weights, kind):
    assert Poisson().for_data(np.array(y, float), 5 * np.array(weights), 5.0).kind == kind


@pytest.mark.parametrize(
    ("loss", "count"), [("poisson", 2), ("negative_binomial", 2), ("tweedie", 2), ("gamma", 5)]
)
def test_a_y_outside_the_support_is_refused_with_its_count(loss, count):
    y = np.r_[-1, -2, 0, 0, 0, np.arange(1, 26)]
    with pytest.raises(ValueError, match=rf"\b{count} rows"):
        SmoothRegressor(loss=loss).fit(np.linspace(0, 1, 30)[:, None], y)


@pytest.mark.parametrize("loss", ["squared", "robust", "poisson", "negative_binomial", "tweedie"])
@pytest.mark.parametrize("y", [np.zeros(40), np.full(40, 3.0), 5.0 * (np.arange(40) == 7)])
@pytest.mark.filterwarnings("ignore::jacobi_nb.ConvergenceWarning")
def test_a_y_that_hardly_varies_gets_finite_limits(loss, y):
    x = np.random.default_rng(0).random((40, 1))
    model = SmoothRegressor(loss=loss).fit(x, y)
    low, high = model.predict_interval(x, kind="prediction").T
    assert np.isfinite(high).all() and np.mean((low <= y + 1e-6) & (y - 1e-6 <= high)) > 0.9
    assert "nan" not in str(model.summary().dispersion)


def test_a_few_large_counts_among_zeros_do_not_stall_the_negative_binomial():
    rng = np.random.default_rng(0)
    x = rng.random((600, 2))
    mean = np.where(x[:, 0] < 0.6, 0.02, 5 * np.exp(x[:, 1]))
    y = rng.negative_binomial(1.2, 1.2 / (1.2 + mean))
    y[np.argsort(x[:, 0])[[20, 90]]] = 15, 4
    model = SmoothRegressor(loss="negative_binomial").fit(x, y)
    assert model.converged_ and abs(model.predict(x).mean() / y.mean() - 1) < 0.15


@pytest.mark.parametrize("loss", ["poisson", "negative_binomial"])
def test_the_summary_gives_the_family_and_the_textbook_aic(loss):
    rng = np.random.default_rng(0)
    x = rng.random((500, 1))
    y = rng.negative_binomial(2, 2 / (2 + np.exp(1 + x[:, 0])))
    summary = SmoothRegressor(loss=loss, linear=0).fit(x, y).summary()
    peer = sm.Poisson if loss == "poisson" else sm.NegativeBinomial
    theirs = peer(y, sm.add_constant(x)).fit(disp=False)
    assert summary.aic == pytest.approx(theirs.aic, abs=0.3)
    if loss == "negative_binomial":
        theta = float(summary.facts["Family"].removeprefix("negative binomial, theta "))
        assert theta == pytest.approx(1 / theirs.params[-1], rel=0.06)


@pytest.mark.parametrize("family", [Gamma(), Tweedie(), NegativeBinomial(0.1)], ids=repr)
def test_a_curvature_far_above_the_expected_one_does_not_stall_a_step(family):
    y, f, move = np.full(3, 8.0), np.zeros(3), np.full(3, 0.1)
    assert step_length(family, y, np.ones(3), f, move, family.derivatives(y, f)) > 0.1
