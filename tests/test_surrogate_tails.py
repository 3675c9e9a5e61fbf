"""ChaosRegressor on rare failures, noise and many runs, and driving a simulator itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from benchmarks.reliability import summarise
from benchmarks.reliability_problems import DEVELOPMENT
from jacobi_nb import ChaosRegressor, JacobiRegressor, load
from jacobi_nb.chaos import averaging, surrogates
from jacobi_nb.exceptions import SensitivityWarning, SuspectRunWarning

# A run beyond a kink is rightly named as suspect, and many of these simulators have one.
pytestmark = pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
TWO = [stats.norm()] * 2


def cube(n, d, seed=0):
    return stats.qmc.LatinHypercube(d, seed=seed).random(n)


def normals(n, d, seed=0):
    return stats.norm.ppf(cube(n, d, seed))


def holds(table, truth):
    return bool(np.all((table["low"] <= truth) & (truth <= table["high"])))


def coverage(model, X, y):
    low, high = np.moveaxis(model.predict_interval(X), 1, 0)
    return np.mean((low <= y) & (y <= high))


def test_the_only_failure_is_kept():
    def f(a, b, c):
        return np.exp(a) + np.sin(2 * b) + c**2 + 60 * np.maximum(a + b - 1.8, 0)

    designs = [X for X in (cube(60, 3, seed) for seed in range(12)) if np.sum(f(*X.T) > 6) == 1]
    held = []
    for X in designs:
        model = ChaosRegressor(stats.uniform()).fit(X, y := f(*X.T))
        table = model.probability(above=6)
        assert model.predict(X)[y.argmax()] > 6 and table["estimate"].iloc[0] > 0.0134 / 4
        held.append(holds(table, 0.0134))
    assert len(held) >= 5 and np.mean(held) > 0.8


def test_a_run_on_the_foot_of_a_cliff_opens_the_limits():
    X = np.vstack([0.85 * cube(59, 2), [0.91, 0.91]])
    y = np.exp(X[:, 0]) + np.sin(2 * X[:, 1]) + 60 * np.maximum(X.sum(axis=1) - 1.8, 0)
    model = ChaosRegressor(stats.uniform()).fit(X, y)
    assert model.suspect_runs_.tolist() == [59] and y.max() < 9
    assert model.probability(above=9)["high"].iloc[0] > 1 / 60


@pytest.mark.parametrize("seed", range(2))
def test_both_tails_of_a_fatigue_life(seed):
    laws, life = [stats.lognorm(0.5), stats.lognorm(0.25)], stats.lognorm(np.hypot(0.5, 2), 0, 1e6)
    X = ChaosRegressor(laws).suggest(30, random_state=seed)
    model = ChaosRegressor(laws).fit(X, 1e6 * X[:, 0] * X[:, 1] ** -8)
    for table in model.probability(below=life.ppf(1e-6)), model.probability(above=life.isf(1e-6)):
        assert_allclose(table["estimate"], 1e-6, rtol=0.1)
    assert_allclose(model.quantile(1e-6)["estimate"], 55.5, rtol=0.05)


@pytest.mark.parametrize("name", ["RP110", "RP111"])
def test_limits_admit_a_failure_that_no_run_has_seen(name):
    problem = DEVELOPMENT[name]
    for seed in range(3):
        X = normals(28, 2, seed)
        table = ChaosRegressor(TWO).fit(X, problem.simulator(X)).probability(below=0)
        assert table["high"].iloc[0] > problem.chance


def test_a_study_finds_a_hidden_way_to_fail():
    problem = DEVELOPMENT["RP110"]
    model = ChaosRegressor(TWO).fit_simulator(problem.simulator, 64, threshold=0, random_state=0)
    assert_allclose(model.history_["estimate"].iloc[-1], problem.chance, rtol=0.25)
    assert holds(model.history_.tail(3), problem.chance) and not model.noise_


def test_equal_runs_rule_nothing_out():
    table = ChaosRegressor(TWO).fit(normals(40, 2), np.zeros(40)).probability(above=0.5)
    assert table["estimate"].iloc[0] == 0 and 0.01 < table["high"].iloc[0] < 0.2


@settings(max_examples=4)
@given(st.integers(1, 12), st.floats(2, 5), st.integers(0, 2**32 - 1))
def test_two_opposite_ways_to_fail_are_both_counted(d, distance, seed):
    w, X = np.random.default_rng(seed).normal(size=d), normals(d + 10, d)
    model = ChaosRegressor(stats.norm()).fit(X, X @ w / np.linalg.norm(w))
    outside = 1 - model.probability(-distance, distance)["estimate"]
    assert_allclose(outside, 2 * stats.norm.sf(distance), rtol=0.1)


def test_several_thresholds_get_a_row_each():
    X, edges = normals(20, 2), [1.0, 3.0, 4.5]
    table = ChaosRegressor(TWO).fit(X, X @ [0.6, 0.8]).probability(above=edges)
    assert table.index.name == "above" and table.index.tolist() == edges
    assert_allclose(table["estimate"], stats.norm.sf(edges), rtol=0.03)


@pytest.mark.parametrize("laws", [None, {0: stats.norm()}])
def test_a_guessed_law_is_named_and_widens_the_limits(laws):
    X = normals(30, 2)
    model = ChaosRegressor(laws).fit(X, X @ [0.1, 1])
    with pytest.warns(SensitivityWarning, match="no law was declared for.*'x1'"):
        assert holds(model.probability(above=3), 1.4e-3)


@pytest.mark.parametrize("noise", ["auto", True])
def test_a_noisy_run_may_fail_where_its_mean_does_not(noise):
    X = cube(200, 2)
    y = X[:, 0] + 0.3 * np.random.default_rng(0).normal(size=200)
    model = ChaosRegressor(stats.uniform(), noise=noise).fit(X, y)
    table, truth = model.probability(above=1.3), stats.norm.sf(1.3, cube(10**4, 1), 0.3).mean()
    assert model.noise_ and holds(table, truth) and holds(model.quantile(1 - truth), 1.3)
    assert_allclose(table["estimate"], truth, rtol=0.4)


def test_exact_runs_are_reproduced_and_must_agree():
    X, y = cube(40, 2), np.random.default_rng(0).normal(size=40)
    model = ChaosRegressor(stats.uniform(), noise=False).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-3)
    with pytest.raises(ValueError, match="same inputs have different outputs"):
        model.fit(np.vstack([X, X[:1]]), np.append(y, 9))


def test_the_misfit_of_a_shock_is_not_noise():
    def shock(X):
        return (1 + X[:, 1:]) * (np.linspace(0, 1, 40) < 0.2 + 0.6 * X[:, :1] * X[:, 1:])

    X, new = cube(60, 2), cube(300, 2, 1)
    model = ChaosRegressor(stats.uniform()).fit(X, shock(X))
    assert coverage(model, new, shock(new)) > 0.9 and not model.noise_.any()


def test_curves_of_a_random_walk_are_noisy():
    X, steps = cube(50, 2), np.random.default_rng(0).normal(0, 0.02, (50, 20))
    Y = np.linspace(0, 1, 20) * X[:, :1] + X[:, 1:] + steps.cumsum(axis=1)
    assert ChaosRegressor(stats.uniform()).fit(X, Y).noise_.all()


def test_more_runs_than_centres_do_no_harm(monkeypatch):
    def ridge(X):
        return np.tanh(2 * (X - 0.5) @ np.cos(np.arange(8)))

    for module in averaging, surrogates:  # The same path as at 2,000, in a tenth of the time.
        monkeypatch.setattr(module, "MANY_RUNS", 400)
    X, new, errors = np.random.default_rng(0).random((1500, 8)), cube(1000, 8), []
    for n in 400, 401, 1500:
        model = ChaosRegressor(stats.uniform()).fit(X[:n], ridge(X[:n]))
        errors.append(1 - model.score(new, ridge(new)))
        assert not model.noise_ and coverage(model, new, ridge(new)) > 0.9
    assert errors[1] < 3 * errors[0] and errors[2] < errors[0] < 1e-5


def test_a_first_design_follows_the_laws():
    laws = {"a": stats.expon(), "b": stats.norm(), "k": stats.poisson(2), "s": {"x": 99, "y": 1}}
    pair = pd.DataFrame([[1, 0.8], [0.8, 1]], ["a", "b"], ["a", "b"])
    X = ChaosRegressor(laws, correlation=pair).suggest(200)
    assert list(X) == list(laws) and set(X["s"]) == {"x", "y"} and (X["k"] % 1 == 0).all()
    assert stats.kstest(X["a"], "expon").statistic < 0.01
    assert 0.7 < stats.spearmanr(X["a"], X["b"]).statistic < 0.87
    with pytest.raises(ValueError, match="a law for each input"):
        ChaosRegressor(stats.norm()).suggest(5)


@pytest.mark.filterwarnings("error")
def test_a_study_stops_when_sure_and_keeps_its_runs(tmp_path):
    def margin(X):
        return 4 - X["a"] + X["b"] ** 2 / 10

    model = ChaosRegressor(dict(zip("ab", TWO, strict=True)))
    model.fit_simulator(margin, 100, threshold=0, random_state=0)
    truth = stats.norm.sf(4 + normals(10**4, 1) ** 2 / 10).mean()
    assert len(model.X_train_) < 30 and holds(model.history_, truth)
    assert_allclose(model.probability(below=0)["estimate"], truth, rtol=0.03)
    model.save(tmp_path / "study")
    again = load(tmp_path / "study")
    assert_array_equal(again.y_train_, margin(again.X_train_))
    assert again.history_.equals(model.history_)


@pytest.mark.parametrize(("error", "finished"), [(RuntimeError, 5), (KeyboardInterrupt, 21)])
def test_an_error_loses_no_finished_run(error, finished):
    def simulator(X):
        if len(made) == last:
            raise error
        made.append(X[0])
        return np.abs(X).sum(axis=1)

    model, made, last = ChaosRegressor(TWO, noise=False), [], finished
    with pytest.raises(error):
        model.fit_simulator(simulator, 40, random_state=0)
    assert_array_equal(model.X_train_, made)
    last, start = None, (model.X_train_, model.y_train_)
    model.fit_simulator(simulator, 24, start=start, random_state=0)
    assert_array_equal(model.X_train_, made)
    assert len(np.unique(made, axis=0)) == 24


def test_a_run_without_a_number_is_kept_and_named():
    def simulator(X):
        return pd.DataFrame({"sum": X.sum(axis=1), "a": X[:, 0]}) / (np.nan if X[0, 0] > 1.6 else 1)

    with pytest.warns(SuspectRunWarning, match="no finite number"):
        model = ChaosRegressor(TWO).fit_simulator(simulator, 40, random_state=0)
    assert_array_equal(model.suspect_runs_, np.flatnonzero(model.y_train_["sum"].isna()))
    assert_allclose(model.predict([[1, 2]]), [[3, 1]])


def test_a_repeated_run_settles_whether_there_is_noise():
    def simulator(X):
        return X[0, 0] + rng.normal(0, 0.5)

    rng = np.random.default_rng(0)
    model = ChaosRegressor(TWO).fit_simulator(simulator, 40, random_state=0)
    assert model.noise_ and len(np.unique(model.X_train_, axis=0)) == 39


@pytest.mark.parametrize("options", [{"noise": "yes"}, {"bounds": 3}, {"correlation": np.eye(3)}])
def test_a_bad_option_costs_no_run(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ChaosRegressor(TWO, **options).fit_simulator(pytest.fail, 20)


@pytest.mark.parametrize(
    ("simulator", "start", "message"),
    [
        (lambda X: None, None, "as many numbers each time"),
        (lambda X: np.nan, None, "no finite number in any run"),
        (np.sum, (np.eye(3), np.ones(3)), "a column of X for each law"),
    ],
)
def test_a_bad_simulator_or_start_is_named(simulator, start, message):
    with pytest.raises(ValueError, match=message):
        ChaosRegressor(TWO).fit_simulator(simulator, 20, start=start)


@pytest.mark.parametrize("model", [ChaosRegressor(), JacobiRegressor(1)])
def test_pairs_find_the_interactions(model):
    X = pd.DataFrame(normals(60, 3), columns=list("abc"))
    model.fit(X, X["a"] * (1 + 2 * X["c"] + X["b"] * X["c"]))
    table = model.sobol_indices(dict.fromkeys("abc", stats.uniform(-(3**0.5), 12**0.5)), pairs=True)
    pairs = table.loc[["a × b", "a × c", "b × c"], ["first", "total"]]
    assert_allclose(pairs, np.array([[0, 1], [4, 5], [0, 1]]) / 6, atol=0.01)


def test_a_law_of_another_library_is_named():
    law = type("Normal", (), {"__module__": "openturns.dist", "icdf": None})()
    with pytest.raises(ValueError, match="a Normal from openturns is not a SciPy law"):
        ChaosRegressor([law, law]).fit(np.eye(5, 2), np.arange(5))


def test_the_benchmark_counts_from_the_last_miss():
    stages = pd.DataFrame({"runs": [8, 9, 11, 13], "estimate": [1, 2, 1.05, 1], "high": 3})
    stages = stages.assign(method="m", problem="p", seed=0, low=[0, 1.5, 0, 0])
    assert summarise(stages).iloc[0].tolist() == [11, 13, 1, 0.75, 0]
