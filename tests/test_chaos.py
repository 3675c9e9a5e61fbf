"""ChaosRegressor as its users meet it: accuracy, laws, outputs, noise and its own error."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from jacobi_nb import ChaosRegressor, simulators
from jacobi_nb.datasets import friedman
from jacobi_nb.exceptions import ExtrapolationWarning
from jacobi_nb.simulators import Simulator, borehole, ishigami

pytestmark = pytest.mark.filterwarnings("error")


def fitted(simulator, n, seed=0):
    X = simulator.sample(n, seed)
    return ChaosRegressor(simulator.distributions).fit(X, simulator(X))


def error(model, simulator):
    X = simulator.sample(2000, 12345)
    return np.mean((model.predict(X) - simulator(X)) ** 2) / simulator(X).var()


@pytest.mark.parametrize(("n", "peer"), [(100, 7.0e-5), (200, 4.9e-6)])
def test_borehole_is_far_below_the_best_sparse_chaos(n, peer):
    assert error(fitted(borehole, n), borehole) < peer / 100


def test_ishigami_and_its_indices_from_100_runs():
    model = fitted(ishigami, 100)
    a, b, ac = (1 + np.pi**4 / 50) ** 2 / 2, 49 / 8, 8 * np.pi**8 / 22500
    expected = np.array([[a, a + ac], [b, b], [0, ac]]) / (a + b + ac)
    assert error(model, ishigami) < 1e-12
    assert_allclose(model.sobol_indices()[["first", "total"]], expected, atol=1e-6)
    assert_allclose([model.coef_[0], np.sum(model.coef_[1:] ** 2)], [3.5, a + b + ac])


@pytest.mark.parametrize(("name", "most"), [("ishigami", 1e-3), ("sobol_g", 0.3)])
def test_few_runs_never_collapse_to_a_constant(name, most):
    simulator = getattr(simulators, name)
    assert max(error(fitted(simulator, 50 + k, k), simulator) for k in range(6)) < most


def test_a_fast_wave_is_not_taken_for_noise():
    wave = Simulator(lambda x: np.sin(40 * x), {"x": stats.uniform()})
    assert error(fitted(wave, 100), wave) < 1e-8


@pytest.mark.parametrize(
    "law",
    [stats.norm(1e9, 1), stats.expon(), stats.gamma(3), stats.lognorm(1), stats.beta(0.3, 0.3)]
    + [stats.gumbel_r(), stats.t(5), stats.triang(0.2, -3, 5), stats.weibull_min(1.5)],
    ids=lambda law: law.dist.name,
)
def test_moments_under_any_law(law):
    """Both for a function that grows in the tails and for one that levels off."""
    middle = law.median()
    for g in (lambda x: x - middle, lambda x: 1 / (1 + np.exp(middle - x))):
        simulator = Simulator(lambda x, z, g=g: g(x) + z**2, {"x": law, "z": stats.uniform()})
        values = g(law.ppf((np.arange(400_000) + 0.5) / 400_000))
        found = fitted(simulator, 80).mean_and_variance().iloc[0]
        assert_allclose(found["mean"], values.mean() + 1 / 3, atol=1e-3)
        assert_allclose(found["variance"], values.var() + 4 / 45, rtol=0.01)


def test_a_law_without_moments():
    simulator = Simulator(lambda x: np.arctan(x), {"x": stats.cauchy()})
    assert_allclose(fitted(simulator, 60).mean_and_variance()["variance"], np.pi**2 / 12, rtol=0.02)


@settings(max_examples=8)
@given(st.integers(1, 4), st.integers(0, 2**32 - 1))
def test_quadratics_are_recovered(d, seed):
    rng = np.random.default_rng(seed)
    form, laws = rng.normal(size=(d + 1, d + 1)), {f"x{j}": stats.uniform(-1, 2) for j in range(d)}

    def quadratic(*x):
        z = np.array([np.ones_like(x[0]), *x])
        return np.einsum("ai,ab,bi->i", z, form, z)

    simulator = Simulator(quadratic, laws)
    assert error(fitted(simulator, 50, seed), simulator) < 1e-14


def test_the_estimate_of_the_error_and_the_intervals_are_honest():
    ratios, covered = [], []
    for name in ["borehole", "piston", "sobol_g", "flood", "damped_oscillator"]:
        simulator = getattr(simulators, name)
        X = simulator.sample(500, 99)
        for seed in range(4):
            model = fitted(simulator, 70, seed)
            low, high = model.predict_interval(X, 0.9).T
            ratios.append(error(model, simulator) / model.error_)
            covered.append(np.mean((low <= simulator(X)) & (simulator(X) <= high)))
    assert 0.5 < np.median(ratios) < 2 and 1 / 30 < min(ratios) < max(ratios) < 30
    assert 0.83 < np.mean(covered) < 0.98


def test_unlike_outputs_are_each_accurate():
    def outputs(X):
        wave = np.sin(60 * X["rw"]) + X["Hu"] / 50
        return pd.DataFrame({"flow": borehole(X), "wave": wave, "fixed": 3.0})

    X, new = borehole.sample(80, 0), borehole.sample(1000, 1)
    model = ChaosRegressor(borehole.distributions).fit(X, outputs(X))
    errors = (model.predict(new) - outputs(new)).std()
    assert (errors <= 2e-3 * outputs(new).std()).all()
    assert model.error_.shape == (3,) and model.error_[2] == 0
    assert model.sobol_indices(output=1)["total"].drop(["rw", "Hu"]).max() < 1e-8


@pytest.mark.parametrize(("n", "most"), [(200, 0.04), (3000, 0.003)])
def test_noise_is_smoothed_and_measured(n, most):
    rng = np.random.default_rng(0)
    X, new = rng.random((n, 7)), rng.random((3000, 7))
    model = ChaosRegressor(stats.uniform()).fit(X, friedman(X) + rng.normal(size=n))
    assert np.mean((model.predict(new) - friedman(new)) ** 2) < most * friedman(new).var()
    assert 0.7 < model.error_ * friedman(new).var() < 2
    low, high = model.predict_interval(new, 0.9, "prediction").T
    y = friedman(new) + rng.normal(size=3000)
    assert 0.86 < np.mean((low < y) & (y < high)) < 0.95


def test_skewed_noise_gives_the_mean_and_not_the_median():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, (2000, 1))
    model = ChaosRegressor().fit(x, x[:, 0] ** 3 * rng.lognormal(0, 0.7, 2000))
    assert_allclose(model.predict([[1.5]]), 1.5**3 * np.exp(0.7**2 / 2), rtol=0.07)


def test_labels_and_discrete_laws():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(60), "soil": ["clay", "sand"] * 30, "k": [0, 1, 2] * 20})
    laws = {"x": stats.uniform(), "soil": {"clay": 0.2, "sand": 0.8}, "k": stats.binom(2, 0.5)}
    model = ChaosRegressor(laws).fit(X, np.exp(X["x"]) * (1 + (X["soil"] == "sand")) + X["k"] ** 2)
    assert_allclose(model.mean_and_variance()["mean"], (np.e - 1) * 1.8 + 1.5, rtol=1e-6)


def test_a_misread_uniform_law_is_caught():
    x = np.linspace(2, 3, 40)[:, None]
    with pytest.warns(ExtrapolationWarning, match="start and a width"):
        ChaosRegressor(stats.uniform(2, 3)).fit(x, x[:, 0] ** 2)
    with pytest.raises(ValueError, match="start and a width"):
        ChaosRegressor(stats.uniform(-3, 3)).fit(x, x[:, 0] ** 2)


@pytest.mark.parametrize(
    ("laws", "message"),
    [
        ([stats.norm()], "1 entries, but X has 2 columns"),
        ({"z": stats.norm()}, "no column 'z'"),
        ("normal", "not a SciPy law"),
        (stats.norm(0, -1), "parameters are invalid"),
    ],
)
def test_bad_laws_are_named(laws, message):
    with pytest.raises(ValueError, match=message):
        ChaosRegressor(laws).fit(np.eye(5, 2), np.arange(5))


def test_too_many_columns():
    with pytest.raises(ValueError, match="101 columns.*SmoothRegressor"):
        ChaosRegressor().fit(np.eye(101), np.arange(101))


def test_the_most_columns_are_fitted():
    X, new = np.split(np.random.default_rng(0).random((260, 100)), [60])
    model = ChaosRegressor(stats.uniform()).fit(X, X[:, 7] - 2 * X[:, 50])
    assert_allclose(model.predict(new), new[:, 7] - 2 * new[:, 50], atol=1e-9)


def test_equal_inputs_give_the_mean_curve():
    Y = np.outer([1.0, 2, 3, 6], np.arange(12))
    assert_allclose(
        ChaosRegressor().fit(np.ones((4, 1)), Y).predict([[1]])[0], Y.mean(0), atol=1e-9
    )


def test_a_negative_output_is_as_easy_as_a_positive_one():
    X, new = borehole.sample(60, 0), borehole.sample(100, 1)
    up, down = (ChaosRegressor(borehole.distributions).fit(X, s * borehole(X)) for s in (1, -1))
    assert_allclose(down.predict(new), -up.predict(new), rtol=1e-6)


def test_a_simulator_names_the_columns_it_needs():
    with pytest.raises(ValueError, match="a column for each of .'a', 'b', 'c'"):
        ishigami(np.ones((5, 2)))


def test_an_output_that_is_mostly_zero():
    laws = dict.fromkeys("abc", stats.uniform())
    hinge = Simulator(lambda a, b, c: np.maximum(a + b + c - 2, 0), laws)
    assert max(error(fitted(hinge, 100, seed), hinge) for seed in range(4)) < 0.2


@pytest.mark.parametrize("name, n, seed", [("circuit", 12, 2), ("flood", 16, 0), ("piston", 14, 1)])
def test_a_lucky_fit_through_few_runs_does_not_claim_to_be_exact(name, n, seed):
    simulator = getattr(simulators, name)
    X, new = simulator.sample(n, seed), simulator.sample(2000, 99)
    model = ChaosRegressor(simulator.distributions).fit(X, simulator(X))
    assert 1 - model.score(new, simulator(new)) < 30 * model.error_
