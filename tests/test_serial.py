"""Serial noise is allowed for, cycles of dates are found, and signal is not taken for either."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from statsmodels.regression.linear_model import GLS

from benchmarks.calibration import draw_study
from jacobi_nb import SmoothClassifier, SmoothRegressor, load
from jacobi_nb.smooth.serial import time_steps, whitening_cost, whitening_matrix

pytestmark = pytest.mark.filterwarnings("error::jacobi_nb.exceptions.JacobiWarning")


def correlations(t, rho, series=0):
    series = series + np.zeros(len(t))
    matrix = np.nan_to_num(rho ** np.abs(np.subtract.outer(t, t))) * np.equal.outer(series, series)
    np.fill_diagonal(matrix, 1)
    return matrix


def noise(rng, t, rho, series=0):
    return np.linalg.cholesky(correlations(t, rho, series)) @ rng.normal(size=len(t))


@given(st.integers(0, 1000), st.floats(0, 0.95), st.just(0) | st.floats(0.05, 0.8))
def test_whitening_undoes_the_correlations(seed, rho, nugget):
    rng = np.random.default_rng(seed)
    t, series = rng.choice(40, 15, replace=nugget > 0) * 1.0, rng.integers(0, 3, 15)
    t[:2] = np.nan
    order, steps, typical = time_steps(t, series)
    R = (1 - nugget) * correlations(t[order] / typical, rho, series[order]) + nugget * np.eye(15)
    whitening, tolerance = whitening_matrix(steps, rho, nugget), 5e-3 if nugget else 1e-8
    assert np.allclose(whitening @ R @ whitening.T, np.eye(15), atol=tolerance)
    assert np.isclose(2 * whitening_cost(whitening), np.linalg.slogdet(R)[1], atol=5 * tolerance)


@pytest.mark.parametrize("kind", ["even", "uneven", "missing times", "weights", "series"])
def test_a_straight_line_is_generalised_least_squares(kind):
    rng = np.random.default_rng(0)
    t = rng.permutation(250 if kind == "uneven" else 200)[:200] * 1.0
    X = pd.DataFrame({"x": noise(rng, t, 0.8), "t": t})
    series, weights = 0, rng.uniform(0.5, 2, 200) if kind == "weights" else np.ones(200)
    if kind == "series":
        X["t"], X["site"] = t // 2, np.where(series := t % 2, "north", "south")
    if kind == "missing times":
        X.loc[:9, "t"] = np.nan
    t = X["t"].to_numpy()
    y = X["x"] + noise(rng, t, 0.7, series) / np.sqrt(weights)
    model = SmoothRegressor(linear=list(X), interactions=[], time="t")
    rho = model.fit(X, y, sample_weight=weights).summary().autocorrelation
    design = pd.get_dummies(X.fillna(0), drop_first=True, dtype=float).assign(one=1)
    design = design.assign(absent=1.0 * np.isnan(t)) if kind == "missing times" else design
    sigma = correlations(t, rho, series) / np.sqrt(np.outer(weights, weights))
    theirs, ours = GLS(y, design, sigma).fit(), model.contrast("x", 1, 0).iloc[0]
    # An estimate leaves out the rows with gaps, and its dispersion is then only near theirs.
    seen = ~np.isnan(t)
    complete = GLS(
        y[seen], design[seen].filter(regex="^(?!absent)"), sigma[np.ix_(seen, seen)]
    ).fit()
    assert rho == pytest.approx(0.7, abs=0.12)
    assert ours["estimate"] == pytest.approx(complete.params["x"], rel=1e-5)
    assert ours["std"] == pytest.approx(complete.bse["x"], rel=1e-4 if seen.all() else 0.03)
    if kind != "weights":
        assert model.summary().log_likelihood == pytest.approx(theirs.llf)


def test_serial_noise_about_a_flat_truth_is_not_fitted():
    rng, t, dofs, held = np.random.default_rng(1), np.arange(200.0)[:, None], [], []
    for _ in range(6):
        model = SmoothRegressor().fit(t, noise(rng, t[:, 0], 0.7))
        dofs.append(model.summary().dof)
        held.append(np.prod(model.predict_interval(t), axis=1) < 0)
    assert np.mean(dofs) < 6 and np.mean(held) > 0.85
    assert "Serial correlation" in str(model.summary())
    assert SmoothRegressor(time=None).fit(t, noise(rng, t[:, 0], 0.7)).time_ is None


def test_serial_noise_is_found_within_groups_and_at_uneven_dates():
    rng, subject = np.random.default_rng(2), np.arange(600) // 20
    days = rng.integers(1, 4, (30, 20)).cumsum(axis=1).ravel()
    X = pd.DataFrame({"date": pd.Timestamp("2024") + pd.to_timedelta(days, "D"), "who": subject})
    y = rng.normal(size=30)[subject] + noise(rng, days / 2, 0.6, subject)
    summary = SmoothRegressor(groups="who").fit(X, y).summary()
    assert summary.autocorrelation == pytest.approx(0.6, abs=0.12)
    assert "2 days in date, within who" in str(summary)


def test_the_classifier_allows_for_runs_along_dates():
    rng, X = np.random.default_rng(3), pd.DataFrame({"date": pd.date_range("2024", periods=400)})
    y = rng.random(400) < expit(3 * noise(rng, np.arange(400), 0.8))
    model = SmoothClassifier().fit(X, y)
    assert model.time_ == "date" and model.summary().dof < 10


SIGNALS = {
    "jump": lambda x: 1.0 * (x > 0.4),
    "saw": lambda x: 4 * x % 1,
    "Doppler": lambda x: np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05)),
    "fast wave": lambda x: np.sin(30 * np.pi * x) / 4,
}


@pytest.mark.parametrize("name", SIGNALS)
def test_a_rough_signal_on_a_grid_is_not_serial_noise(name):
    x = np.linspace(0, 1, 300)
    f = SIGNALS[name](x)
    model = SmoothRegressor().fit(x[:, None], np.random.default_rng(4).normal(f, 0.05))
    assert model.time_ is None and model.score(x[:, None], f) > 0.9


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_a_year_of_hours_has_a_daily_cycle_on_the_wall_clock(zone):
    X = pd.DataFrame({"time": pd.date_range("2023", periods=8760, freq="h", tz=zone)})
    f = np.exp(np.sin(2 * np.pi * X["time"].dt.hour / 24))
    model = SmoothRegressor().fit(X, np.random.default_rng(5).normal(f, 0.3))
    assert model.score(X, f) > 0.998
    assert model.summary().facts["Cycles"] == "daily in time"


def test_a_weekend_is_a_weekly_cycle():
    X = pd.DataFrame({"date": pd.date_range("2023", periods=800)})
    y = np.random.default_rng(6).normal(X["date"].dt.day_of_week > 4)
    assert SmoothRegressor().fit(X, y).summary().facts["Cycles"] == "weekly in date"


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("when", "when"),
        ("label", "holds labels"),
        ("tied", "share a time"),
        (["t", "tied"], "one column"),
    ],
)
def test_an_unsuitable_time_is_refused(time, message):
    X = pd.DataFrame({"t": np.arange(60), "tied": np.arange(60) // 20, "label": list("ab") * 30})
    with pytest.raises(ValueError, match=message):
        SmoothRegressor(time=time).fit(X, np.sin(X["t"]))


@pytest.mark.parametrize("rho", [0, 0.6])
def test_overdispersed_daily_counts_have_their_own_correlation(rho):
    rng, days = np.random.default_rng(0), np.arange(300.0)
    X, mean = pd.DataFrame({"day": pd.date_range("2020", periods=300)}), np.exp(1 + days / 300)
    y = stats.nbinom.ppf(stats.norm.cdf(noise(rng, days, rho)), 2, 2 / (2 + mean))
    for time in ("auto", "day"):
        model = SmoothRegressor(loss="negative_binomial", time=time).fit(X, y)
        assert np.nan_to_num(model.summary().autocorrelation) == pytest.approx(rho, abs=0.15)
        assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.05)


def test_the_held_out_score_is_that_of_fresh_noise():
    rng, (subject, t) = np.random.default_rng(0), np.indices((60, 6)).reshape(2, -1)
    X = pd.DataFrame({"subject": subject, "t": t})
    level = rng.normal(0, 5, 60)[subject] + rng.normal(0, 1, 60)[subject] * t
    y, fresh = (level + noise(rng, t, 0.6, subject) for _ in range(2))
    model = SmoothRegressor(groups="subject", time="t").fit(X, y)
    error = np.std(model.predict(X) - fresh)
    assert model.summary().scores["rmse"] == pytest.approx(error, rel=0.3)


@pytest.mark.parametrize("loss", ["poisson", "negative_binomial"])
def test_counts_that_are_smoother_than_poisson_keep_their_level(loss):
    rng, X = np.random.default_rng(0), pd.DataFrame({"day": pd.date_range("1940", periods=80)})
    y = np.round(40 + 30 * np.tanh(np.arange(80) / 10 - 5) + np.cumsum(rng.normal(0, 0.4, 80)))
    assert np.abs(SmoothRegressor(loss=loss).fit(X, y).predict(X) / y - 1).max() < 0.15


def test_predictions_follow_a_panels_histories_while_contrasts_treat_them_as_noise(tmp_path):
    state, year = np.indices((20, 20)).reshape(2, -1)
    rejected, errors = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        law = year > rng.integers(5, 25, 20)[state]
        X = pd.DataFrame({"state": pd.Categorical(state), "year": year, "law": law})
        y = rng.normal(size=(20, 20)).cumsum(axis=1).ravel()
        model = SmoothRegressor().fit(X, y)
        rejected.append(model.contrast("law", True, False)["p_value"].item() < 0.05)
        errors.append(np.var(model.predict(X) - y))
    assert np.mean(errors) < 1 and np.mean(rejected) < 0.2
    assert model.time_ == "year" and "too persistent" in str(model.summary())
    model.save(tmp_path / "model.zip")
    again = load(tmp_path / "model.zip").contrast("law", True, False)
    pd.testing.assert_frame_equal(again, model.contrast("law", True, False))


@pytest.mark.parametrize("kind", ["years", "two a date", "one repeated", "jittered", "binary"])
def test_serial_noise_alone_is_seldom_taken_for_a_trend(kind):
    p_values = []
    for rng in map(np.random.default_rng, range(100, 120)):
        t = np.arange(300.0 if kind == "binary" else 100.0).repeat(1 + (kind == "two a date"))
        t = np.append(t, 40) if kind == "one repeated" else t
        t = t + rng.uniform(-0.3, 0.3, len(t)) * (kind == "jittered")
        times, place = np.unique(t, return_inverse=True)
        y = noise(rng, times, 0.6)[place] + 0.5 * rng.normal(size=len(t)) * (len(times) < len(t))
        X = pd.DataFrame({"when": pd.to_datetime(t, unit="D") if kind == "two a date" else t})
        model = (
            SmoothClassifier().fit(X, y > 0) if kind == "binary" else SmoothRegressor().fit(X, y)
        )
        p_values.append(model.summary().columns["p_value"].item())
    assert np.sum(np.less(p_values, 0.05)) <= 4 and np.sum(np.less(p_values, 0.001)) <= 1


def test_a_few_age_bands_are_no_series():
    """Doll and Hill's British doctors, as tabulated by Breslow (1985)."""
    years = [18790, 10673, 5710, 2585, 1462, 52407, 43248, 28612, 12663, 5317]
    X = pd.DataFrame({"age": [40, 50, 60, 70, 80] * 2, "smoker": ["no"] * 5 + ["yes"] * 5})
    model = SmoothRegressor(loss="poisson", exposure="years", linear="smoker", interactions=[])
    model.fit(X.assign(years=years), [2, 12, 28, 28, 31, 32, 104, 206, 186, 102])
    ratio = model.contrast("smoker", "yes", "no", scale="ratio").iloc[0]
    assert model.time_ is None and ratio["estimate"] == pytest.approx(1.43, abs=0.03)
    assert [ratio["low"], ratio["high"]] == pytest.approx([1.16, 1.76], abs=0.06)


@pytest.mark.parametrize("seed", [674, 1224, 1247])
def test_a_discrete_y_with_groups_and_serial_noise_does_not_run_away(seed):
    assert np.abs(draw_study(seed).fit().coef_).max() < 20


def test_serial_noise_within_groups_is_not_taken_for_curves_of_their_own():
    rng, (subject, visit), with_curves = np.random.default_rng(0), np.divmod(np.arange(600), 20), 0
    X = pd.DataFrame({"subject": subject, "visit": visit})
    for _ in range(8):
        y = rng.normal(size=30)[subject] + noise(rng, visit, 0.6, subject)
        summary = SmoothRegressor(groups="subject").fit(X, y).summary()
        with_curves += any("degree" in name for name in summary.variance_components)
    assert with_curves <= 3
