"""ChaosRegressor on solvers and curves, with dependent inputs, and for decisions."""

from functools import cache
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from jacobi_nb import ChaosRegressor
from jacobi_nb.exceptions import SensitivityWarning
from jacobi_nb.plots import plot_sobol_curves
from jacobi_nb.simulators import epidemic, ishigami, oscillator, reactor

pytestmark = pytest.mark.filterwarnings("error")
SLOPES = np.array([2.5, 2, 1.7, 1.3, 1, 0.5])


def normals(n, d, seed=0):
    return stats.norm.ppf(stats.qmc.LatinHypercube(d, seed=seed).random(n))


@cache
def linear():
    X = normals(20, 2)
    return ChaosRegressor(stats.norm()).fit(X, X @ [3, 4])


@cache
def ridge():
    X = stats.norm.cdf(normals(80, 6))
    return ChaosRegressor(stats.uniform()).fit(X, np.sin(2 * X @ SLOPES))


@cache
def curves():
    X = epidemic.sample(60, 0)
    Y = epidemic(X)[:, ::4]
    Y[:3, 30:] = Y[3] = Y[4, 10] = np.nan
    return ChaosRegressor(epidemic.distributions, bounds=(0, 1)).fit(X, Y)


def test_a_ridge_is_found_with_its_gradient():
    new = stats.norm.cdf(normals(300, 6, 1))
    assert ridge().score(new, np.sin(2 * new @ SLOPES)) > 0.999
    slopes = 2 * np.cos(2 * new @ SLOPES)[:, None] * SLOPES
    assert np.median(np.abs(ridge().gradient(new) - slopes)) < 0.01


def test_what_the_series_misses_is_sampled():
    """Conditioning a wave on some inputs only shrinks it, by its transform over the others."""

    def explained(known):
        rest, angle = np.sinc(SLOPES[~known] / np.pi).prod(), SLOPES.sum()
        square = (1 - np.cos(2 * angle) * np.sinc(2 * SLOPES[known] / np.pi).prod()) / 2
        return rest**2 * square - (np.sin(angle) * np.sinc(SLOPES / np.pi).prod()) ** 2

    variance, alone = explained(np.ones(6, bool)), np.eye(6, dtype=bool)
    truth = np.array([[explained(u), variance - explained(~u)] for u in alone]) / variance
    table = ridge().sobol_indices()
    assert ridge().series_error_ > 0.01
    assert_allclose(table[["first", "total"]], truth, atol=0.03)
    low, high = (table[[f"first_{end}", f"total_{end}"]].to_numpy() for end in ("low", "high"))
    assert np.mean((low <= truth) & (truth <= high)) > 0.8


def test_curves_are_smooth_and_accurate_despite_failed_runs():
    new = epidemic.sample(200, 1)
    predicted, truth = curves().predict(new), epidemic(new)[:, ::4]
    assert np.mean((predicted - truth) ** 2) < 0.03 * truth.var(axis=0).mean()
    assert np.mean(np.sum(np.diff(np.sign(np.diff(predicted))) < 0, axis=1) == 1) > 0.9
    low, high = curves().predict_interval(new).transpose(1, 0, 2)
    assert np.mean((low <= truth) & (truth <= high)) > 0.9 and low.min() >= 0


def test_aggregated_indices_weight_the_steps_by_their_variance():
    steps, variances = (
        curves().sobol_indices()["total"].unstack(),
        curves().mean_and_variance()["variance"],
    )
    whole = curves().sobol_indices(aggregate=True)["total"]
    assert_allclose(whole[steps.columns], variances @ steps / variances.sum(), atol=0.02)


def test_curves_in_mixed_units_with_a_constant_start():
    def lines(x):
        return np.hstack([x[:, :1] * np.arange(12), 1e-6 * x[:, 1:] * np.arange(12)])

    X, new = normals(20, 2), normals(5, 2, 1)
    model = ChaosRegressor(stats.norm()).fit(X, lines(X))
    assert_allclose(model.predict(new), lines(new), rtol=1e-6, atol=1e-15)
    first, *others = plot_sobol_curves(model, np.arange(24) / 2).lines
    plt.close()
    assert len(others) == 1
    assert_allclose(first.get_ydata(), [np.nan, *[1] * 11, np.nan, *[0] * 11], atol=1e-6)


def test_one_of_few_outputs_may_be_missing_but_not_always():
    X = normals(20, 2)
    Y = np.where(np.eye(20, 2), np.nan, X)
    assert_allclose(ChaosRegressor().fit(X, Y).predict(X), X, atol=1e-9)
    with pytest.raises(ValueError, match="missing in every run"):
        ChaosRegressor().fit(X, Y * [1, np.nan])


@settings(max_examples=5)
@given(st.integers(2, 5), st.integers(0, 2**32 - 1))
def test_shapley_effects_of_linear_gaussian_models(d, seed):
    rng = np.random.default_rng(seed)
    R, beta, X = np.corrcoef(rng.normal(size=(d, d + 3))), rng.normal(size=d), normals(20, d)
    exact, pulls = np.zeros(d), R @ beta
    for order in map(list, permutations(range(d))):
        exact[order] += (
            np.linalg.solve(np.linalg.cholesky(R[np.ix_(order, order)]), pulls[order]) ** 2
        )
    table = (
        ChaosRegressor(stats.norm(), correlation=R).fit(X, X @ beta).shapley_effects(level=0.999)
    )
    assert_allclose(table["estimate"], exact / exact.sum(), atol=0.015)
    assert_allclose(table["estimate"].sum(), 1, atol=1e-3)
    assert (table["low"] <= exact / exact.sum()).all() and (
        exact / exact.sum() <= table["high"]
    ).all()


def test_shapley_effects_of_independent_inputs_split_an_interaction():
    X = ishigami.sample(100, 0)
    table = ChaosRegressor(ishigami.distributions).fit(X, ishigami(X)).shapley_effects()
    a, b, ac = (1 + np.pi**4 / 50) ** 2 / 2, 49 / 8, 8 * np.pi**8 / 22500
    assert_allclose(table["estimate"], np.array([a + ac / 2, b, ac / 2]) / (a + b + ac), atol=1e-6)


def test_a_correlation_by_name_reaches_every_answer():
    X, pair = pd.DataFrame(normals(20, 3), columns=list("abc")), ["c", "a"]
    model = ChaosRegressor(stats.norm(), correlation=pd.DataFrame([[1, 0.5], [0.5, 1]], pair, pair))
    model.fit(X, X["a"] + X["c"])
    assert_allclose(model.quantile(0.99)["estimate"], 3**0.5 * stats.norm.ppf(0.99), rtol=0.005)
    with pytest.warns(SensitivityWarning, match="shapley_effects"):
        table = model.sobol_indices()
    assert_allclose(table[["first", "total"]], [[0.75, 0.25], [0, 0], [0.75, 0.25]], atol=0.01)
    with pytest.raises(ValueError, match="needs independent inputs"):
        model.sobol_indices(pairs=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlation": [[1, 0.5], [0.5, 1]]}, "Labels have no order"),
        ({"distributions": stats.uniform()}, "only numbers have a continuous law"),
    ],
)
def test_labels_are_not_treated_as_numbers(options, message):
    X = pd.DataFrame({"x": np.linspace(0, 1, 10), "soil": ["clay", "sand"] * 5})
    with pytest.raises(ValueError, match=message):
        ChaosRegressor(**options).fit(X, X["x"])


@pytest.mark.parametrize(("above", "below"), [(15, None), (None, -25), (-5, 10), (-15, None)])
def test_probabilities_far_into_a_tail(above, below):
    truth = stats.norm.cdf(below or np.inf, 0, 5) - stats.norm.cdf(above or -np.inf, 0, 5)
    estimate, low, high = linear().probability(above, below, level=0.999).iloc[0]
    assert low <= truth <= high and abs(estimate - truth) < 0.02 * min(truth, 1 - truth)


def test_quantiles():
    q = [1e-4, 0.5, 0.9]
    table = linear().quantile(q, level=0.999)
    assert_allclose(table["estimate"], stats.norm.ppf(q, 0, 5), atol=0.03)
    assert (table["low"] <= stats.norm.ppf(q, 0, 5)).all() and table.index.tolist() == q


def test_bounds_hold_for_every_answer():
    X, new = reactor.sample(25, 0), reactor.sample(500, 1)
    model = ChaosRegressor(reactor.distributions, bounds=(0, 1)).fit(X, reactor(X))
    for answer in (
        model.predict(new),
        model.predict_interval(new, kind="prediction"),
        model.predict_interval(new, kind="simultaneous"),
        model.quantile(0.999).to_numpy(),
    ):
        assert 0 <= answer.min() and answer.max() <= 1
    assert not model.probability(above=1).to_numpy().any()


def test_bounds_limit_the_variance():
    X = reactor.sample(40, 0)
    model = ChaosRegressor(reactor.distributions, bounds=(0, 1)).fit(X, 1.0 * (reactor(X) > 0.5))
    assert model.mean_and_variance()["variance_high"].iloc[0] <= 0.25


def test_suggested_runs_settle_a_rare_failure():
    many = oscillator.sample(400_000, 1)
    threshold, X = np.quantile(oscillator(many), 1e-3), oscillator.sample(50, 0)
    model = ChaosRegressor(oscillator.distributions).fit(X, oscillator(X))
    more = model.suggest(50, threshold=threshold)
    assert (
        list(more) == list(X)
        and np.median(np.abs(oscillator(more) - threshold)) < oscillator(X).std() / 2
    )
    X = pd.concat([X, more])
    assert not X.duplicated().any()
    assert_allclose(
        model.fit(X, oscillator(X)).probability(below=threshold)["estimate"], 1e-3, rtol=0.2
    )


def test_suggestions_among_few_values_are_new_or_refused():
    X = pd.DataFrame({"k": [0, 1, 2, 3, 0, 1], "soil": ["clay"] * 4 + ["sand"] * 2})
    model = ChaosRegressor({"k": stats.randint(0, 4)}).fit(X, np.exp(X["k"]))
    assert sorted(model.suggest(2).to_numpy().tolist()) == [[2, "sand"], [3, "sand"]]
    with pytest.raises(ValueError, match="only 2 new runs"):
        model.suggest(3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlation": [[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]}, "not positive definite"),
        ({"correlation": np.eye(2)}, "3 by 3"),
        ({"correlation": 2 * np.eye(3)}, "ones on its diagonal"),
        ({"correlation": np.eye(3) + np.eye(3, k=1) / 2}, "symmetric"),
        ({"correlation": np.full((3, 3), np.nan)}, "finite"),
        ({"correlation": "high"}, "square matrix of numbers"),
        ({"correlation": pd.DataFrame(np.eye(1), ["z"], ["z"])}, "no column 'z'"),
        ({"correlation": pd.DataFrame(np.eye(1), ["a"], ["b"])}, "same names"),
        ({"distributions": {0: {"low": 1, "high": 1}}}, "its law has other values"),
        ({"distributions": {0: {1: -0.5}}}, "not negative"),
        ({"noise": 0.1}, "True or False"),
        ({"bounds": (1, 0)}, "low < high"),
        ({"bounds": 1}, "a pair"),
        ({"bounds": (0, None)}, "outside its bounds"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ChaosRegressor(**options).fit(normals(10, 3), normals(10, 1)[:, 0])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.probability(), "above= or below="),
        (lambda m: m.probability(above=np.nan), "above must be a number"),
        (lambda m: curves().probability(above=[1, 2]), "one for each output"),
        (lambda m: m.probability([1, 2], [3, 4, 5]), "same length"),
        (lambda m: m.sobol_indices(groups=[[0], [0, 1]], pairs=True), "share no column"),
        (lambda m: m.probability(2, 1), "one tail at a time"),
        (lambda m: m.quantile("high"), "q must be a number"),
        (lambda m: m.sobol_indices(groups=[[]]), "at least one column"),
        (lambda m: plot_sobol_curves(curves(), kind="second"), "kind must be"),
        (lambda m: plot_sobol_curves(curves(), [1, 2]), "each of the 50 outputs"),
        (lambda m: m.quantile(99), "between 0 and 1"),
        (lambda m: m.suggest(0), "at least 1"),
        (lambda m: m.suggest(10**6), "above the limit"),
        (lambda m: m.suggest(1, threshold=np.inf), "finite"),
        (lambda m: curves().suggest(1, threshold=0.1), "output="),
        (plot_sobol_curves, "one output"),
    ],
)
def test_bad_questions_are_named(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(linear())
