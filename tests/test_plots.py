"""The plots draw the model's numbers, in the user's words, on the axes that they are given."""

import subprocess
import sys

import matplotlib.dates as mdates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.exceptions import NotFittedError

from jacobi_nb import (
    ChaosRegressor,
    JacobiClassifier,
    JacobiRegressor,
    ShepardRegressor,
    SmoothClassifier,
    SmoothRegressor,
    SmoothSurvival,
    plots,
    stability,
)

# A machine may have no font with Chinese characters; any other warning is a fault.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph.*missing")

PRICE, SITE, LABELS = r"$ per $\bad <b>x</b>", "été 地域", [r"$\no$", "_hidden", "東京"]
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        PRICE: rng.uniform(1, 5, 200),
        "day": pd.Timestamp("2022-03-01", tz="UTC")
        + pd.to_timedelta(rng.uniform(0, 400, 200), "D"),
        SITE: rng.choice(LABELS, 200),
        "wait": pd.to_timedelta(rng.uniform(0, 9, 200), "h"),
        "fixed": 1,
    }
)
Y = (X[PRICE] ** 2 + 3 * (X[SITE] == "東京") + rng.normal(size=200)).rename(r"$\y$")
CLASSES = np.array(LABELS)[np.digitize(Y, [6, 15])]
GAPPY = X.mask(rng.random(X.shape) < 0.1 * np.array([1, 1, 1, 1, 0]))
FITS = {
    "jacobi": lambda: JacobiRegressor(2, index_set="total").fit(X, Y),
    "smooth": lambda: SmoothRegressor().fit(GAPPY, Y),
    "chaos": lambda: ChaosRegressor().fit(X, Y),
    "jacobi classes": lambda: JacobiClassifier(2, index_set="total").fit(X, CLASSES),
    "smooth classes": lambda: SmoothClassifier().fit(GAPPY, CLASSES),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def model():
    return FITS["jacobi"]()


def shown(axes):
    """The texts of a figure, once it has been laid out: a formula with a bad command would fail."""
    figure = np.ravel(axes)[0].figure
    figure.draw_without_rendering()
    return " | ".join(text.get_text() for text in figure.findobj(Text) if text.get_visible())


@pytest.mark.parametrize("name", FITS)
def test_every_plot_shows_names_and_labels_as_typed(name):
    model = FITS[name]()
    drawn = [plots.plot_effects(model), plots.plot_surface(model, [PRICE, SITE])]
    drawn.append(plots.plot_residuals(model, SITE))
    if "classes" in name:
        drawn.append(plots.plot_decision_boundary(model, [PRICE, "day"]))
    else:
        assert PRICE in shown(plots.plot_centiles(model, PRICE))
        text = shown(plots.plot_sobol(model))
        assert PRICE in text and SITE in text and Y.name in text
    for axes in drawn:
        text = shown(axes)
        assert all(word in text for word in [SITE, *LABELS])
    assert "total degree" in shown(plots.plot_spectrum(model))
    assert [ax.get_xlabel() for ax in drawn[0]] == [PRICE, "day", SITE, "wait (hours)"]
    assert ("missing" in shown(drawn[0])) == ("smooth" in name)


def test_effects_are_drawn_at_their_values_and_dates(model):
    ax, table = plots.plot_effects(model, "day", level=0.8), model.effect("day", level=0.8)
    assert_allclose(ax.lines[0].get_xdata(), mdates.date2num(table.index))
    assert_allclose(ax.lines[0].get_ydata(), table["effect"])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose([band.min(), band.max()], [table["low"].min(), table["high"].max()])
    assert "2023" in shown(ax)


def test_a_surface_shows_predictions_at_the_held_values(model):
    at = {"day": X["day"][0], "wait": X["wait"][0]}
    mesh = plots.plot_surface(model, [PRICE, SITE], at=at, mask=False).collections[0]
    corners = pd.DataFrame({PRICE: X[PRICE].max(), SITE: sorted(LABELS), "fixed": 1, **at})
    assert_allclose(mesh.get_array().reshape(3, -1)[:, -1], model.predict(corners))


def test_a_surface_is_blank_far_from_the_rows():
    x = rng.random((600, 2))
    x = x[x.sum(axis=1) < 1]
    for model, table in [(JacobiRegressor(2), None), (ShepardRegressor(), x)]:
        model.fit(x, x[:, 0] - x[:, 1])
        for mask in (True, False):
            paths = plots.plot_surface(model, X=table, mask=mask).collections[0].get_paths()
            reach = np.concatenate([path.vertices for path in paths]).sum(axis=1).max()
            assert 0.95 < reach < 1.2 if mask else reach > 1.8


def test_the_decision_boundary_is_where_the_classes_meet():
    x = rng.random((800, 2))
    ax = plots.plot_decision_boundary(
        JacobiClassifier(1, index_set="total").fit(x, x[:, 0] > x[:, 1])
    )
    line = ax.collections[1].get_paths()[0].vertices
    assert np.abs(line[:, 0] - line[:, 1]).max() < 0.05 and np.ptp(line[:, 0]) > 0.9


def test_bars_dots_and_cells_hold_the_numbers(model):
    table = model.sobol_indices().sort_values("total")
    widths = [bar.get_width() for bar in plots.plot_sobol(model).patches]
    assert_allclose(widths, [*table["first"], *table["total"]])
    errors = plots.plot_residuals(model)[1].lines[0].get_ydata()
    assert_allclose(np.sqrt(np.mean(errors**2)), model.summary().scores["rmse"])
    dots = np.concatenate([line.get_ydata() for line in plots.plot_spectrum(model).lines[:-1]])
    assert_allclose(np.sort(dots), np.sort(np.abs(model.coef_[1:])))
    cells = plots.plot_stability_map(2, [4, 5], [-0.5, 0]).collections[0].get_array()
    assert cells.reshape(2, 2)[0, 1] == stability.required_samples(5, 2, -0.5, 0.5, 0.05)


def test_residual_means_stand_at_their_labels(model):
    ax = plots.plot_residuals(model, SITE)[1]
    errors, means = ax.lines[0].get_ydata(), ax.containers[0].lines[0]
    assert_allclose(means.get_xydata(), [*enumerate(pd.Series(errors).groupby(X[SITE]).mean())])


def test_only_rows_with_the_held_label_support_a_surface():
    table = pd.DataFrame(rng.random((400, 2)), columns=["a", "b"])
    table["side"] = np.where(table["a"] < 0.3, "left", "right")
    model = JacobiRegressor(1, index_set="total").fit(table, table["a"] + table["b"])
    for at, low, high in [({"side": "left"}, 0, 0.45), (None, 0.15, 1)]:
        paths = plots.plot_surface(model, ["a", "b"], at=at).collections[0].get_paths()
        drawn = np.concatenate([path.vertices for path in paths])[:, 0]
        assert low <= drawn.min() and drawn.max() <= high


def test_given_axes_are_used_and_no_figure_is_opened(model):
    for plot in [plots.plot_surface, plots.plot_spectrum, plots.plot_sobol]:
        ax = Figure().subplots()
        assert plot(model, ax=ax) is ax and ax.has_data()
    for plot, count in [(plots.plot_effects, 4), (plots.plot_residuals, 3)]:
        axes = Figure().subplots(2, 2)
        assert plot(model, ax=axes).tolist() == axes.ravel()[:count].tolist()
    ax = Figure().add_subplot(projection="3d")
    assert plots.plot_surface(model, [PRICE, "day"], kind="3d", ax=ax) is ax
    assert not plt.get_fignums()


def test_of_many_columns_those_that_matter_are_shown():
    x = rng.random((200, 20))
    model = JacobiRegressor(1, index_set="additive").fit(x, x[:, 17] + x[:, 19])
    names = [ax.get_xlabel() for ax in plots.plot_effects(model)]
    assert len(names) == 12 and {"x17", "x19"} <= set(names)
    ax = plots.plot_surface(model)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x17", "x19")


def test_bad_requests_name_the_cause_and_leave_no_figure(model):
    shepard = ShepardRegressor().fit(X, Y)
    for call, kind, cause in [
        (lambda: plots.plot_effects(JacobiRegressor()), NotFittedError, "not fitted"),
        (lambda: plots.plot_effects(shepard), TypeError, "got ShepardRegressor"),
        (lambda: plots.plot_surface(shepard), ValueError, "pass that as X"),
        (lambda: plots.plot_effects(model, "age"), ValueError, "no column 'age'"),
        (lambda: plots.plot_effects(model, ax=Figure().subplots()), ValueError, "4 panels"),
        (lambda: plots.plot_surface(model, ["day", "fixed"]), ValueError, "two different"),
        (lambda: plots.plot_surface(model, [0, 1], at={"day": 0}), ValueError, "on an axis"),
        (lambda: plots.plot_surface(model, kind="wire"), ValueError, "kind must be"),
        (lambda: plots.plot_effects(model, []), ValueError, "no column to plot"),
        (lambda: plots.plot_effects(model, SITE, by=SITE), ValueError, "another column"),
        (lambda: plots.plot_residuals(model, X=X), ValueError, "both X and y"),
        (lambda: plots.plot_residuals(model, X=X, y=np.c_[Y, Y]), ValueError, "y has 2 outputs"),
        (lambda: plots.plot_autocorrelation(model), ValueError, "no time column"),
        (lambda: plots.plot_autocorrelation(model, SITE), ValueError, "holds labels"),
        (lambda: plots.plot_spectrum(model, ax=[]), TypeError, "one Matplotlib Axes"),
        (lambda: plots.plot_decision_boundary(model), TypeError, "needs a classifier"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
    assert not plt.get_fignums()


def test_the_package_loads_matplotlib_only_for_plots():
    code = "import sys, jacobi_nb; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_date_that_stands_for_never_can_be_drawn():
    ends = np.append(
        np.datetime64("2020-01-01", "s") + 86400 * np.arange(40), np.datetime64("9999-12-31")
    )
    model = JacobiRegressor(1).fit(pd.DataFrame({"end": ends}), rng.normal(size=41))
    assert "10000" in shown(plots.plot_effects(model, "end"))


def test_partial_residuals_are_the_effect_plus_the_residual(model):
    dots = plots.plot_effects(model, PRICE, partial_residuals=True).lines[-2]
    effect = model.effect(PRICE, X[PRICE])["effect"].to_numpy()
    assert_allclose(dots.get_xydata().T, [X[PRICE], effect + Y - model.predict(X)])


def test_effects_can_be_drawn_as_odds_ratios_or_probabilities():
    model = FITS["smooth classes"]()
    for scale, words in [("ratio", "odds ratio"), ("response", "probability")]:
        ax = plots.plot_effects(model, PRICE, scale=scale, output=0)
        expected = model.effect(PRICE, scale=scale, output=0)["effect"][:-1]
        assert_allclose(ax.lines[0].get_ydata(), expected)
        assert words in ax.get_ylabel()


def test_a_centile_chart_shows_the_quantiles_at_the_held_values(model):
    at = {"day": X["day"][0], "wait": X["wait"][0], SITE: "東京"}
    dots, low, high = plots.plot_centiles(model, PRICE, [0.1, 0.9], at=at).lines
    rows = pd.DataFrame({PRICE: low.get_xdata(), "fixed": 1, **at})
    expected = model.predict_quantiles(rows, [0.1, 0.9])
    assert_allclose(np.transpose([low.get_ydata(), high.get_ydata()]), expected)
    assert_allclose(dots.get_ydata(), Y[X[SITE] == "東京"])


def test_the_autocorrelation_is_taken_along_time_within_groups():
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"week": np.tile(np.arange(60), 20), "who": np.repeat(range(20), 60)})
    noise = lfilter([1], [1, -0.6], rng.normal(size=(20, 60))).ravel()
    order = rng.permutation(1200)
    model = SmoothRegressor(groups="who", time="week").fit(visits.iloc[order], noise[order])
    ax = plots.plot_autocorrelation(model, lags=3)
    for line in ax.lines[:2]:
        assert_allclose(line.get_ydata(), [0.6, 0.36, 0.22], atol=0.1)
    assert len(plots.plot_effects(model)) == 1 and "steps of 1" in ax.get_xlabel()
    assert plots.plot_centiles(model).get_title() == ""
    with pytest.raises(ValueError, match="'who' has no fitted effect: it holds groups"):
        plots.plot_effects(model, "who")


def test_curves_by_a_label_are_those_of_effect(model):
    ax, table = plots.plot_effects(model, PRICE, by=SITE), model.effect(PRICE, by=SITE)
    for line, label in zip(ax.lines, sorted(LABELS), strict=False):
        assert_allclose(line.get_ydata(), table.loc[label, "effect"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(LABELS)
    assert len(plots.plot_effects(model, by=SITE)) == 3
    with pytest.raises(ValueError, match="no by"):
        plots.plot_effects(model, by=SITE, partial_residuals=True)


def test_a_ratio_of_labels_is_to_the_marked_reference():
    rng, arm = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame({"arm": np.array([*"abc"])[arm], "age": rng.random(300)})
    model = SmoothRegressor(loss="poisson").fit(table, rng.poisson(2.0 ** (1 + arm)))
    ax = plots.plot_effects(model, "arm", scale="ratio")
    expected = [model.contrast("arm", k, "a", scale="ratio")["estimate"].item() for k in "abc"]
    assert_allclose(ax.lines[0].get_ydata(), expected)
    assert "reference" in shown(ax) and ax.get_ylabel() == "rate ratio"


def test_a_date_is_parted_into_its_trend_and_its_cycle():
    rng, day = np.random.default_rng(0), np.arange(200)
    table = pd.DataFrame({"date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")})
    y = rng.normal(day / 50 + np.sin(2 * np.pi * day / 7), 0.2)
    model = SmoothRegressor().fit(table, y)
    trend, cycle = plots.plot_effects(model, "date").figure.axes
    (at, slow), (turn, wave) = (ax.lines[0].get_xydata().T for ax in (trend, cycle))
    start = mdates.date2num(table["date"][0])
    assert_allclose(slow, (at - start - 99.5) / 50, atol=0.2)
    assert_allclose(wave[::24], np.sin(2 * np.pi * (turn[::24] - start) / 7), atol=0.15)
    assert cycle.get_title() == "weekly cycle"
    whole = plots.plot_effects(model, "date", ax=Figure().subplots())
    assert_allclose(whole.lines[0].get_ydata(), model.effect("date")["effect"])


@pytest.mark.parametrize("grades", [["mild", "bad", "dire"], ["mild", "bad"]])
def test_ordered_classes_are_drawn_class_by_class(grades):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((400, 2)), columns=["dose", "age"])
    ranks = np.digitize(rng.logistic(4 * table["dose"]), [1, 3][: len(grades) - 1])
    y = pd.Series(pd.Categorical.from_codes(ranks, grades, ordered=True), name="pain")
    model = SmoothClassifier(ordered=True).fit(table, y)
    lines = plots.plot_effects(model, "dose", scale="response", rug=False).lines
    assert len(lines) == len(grades)
    ends = [model.predict_proba(table.assign(dose=u))[:, -1].mean() for u in (0, 1)]
    assert_allclose(lines[-1].get_ydata()[[0, -1]], ends, atol=0.05)
    calibration, errors, _ = plots.plot_residuals(model, output="mild")
    assert calibration.get_ylabel().replace("\n", " ") == "share of pain = mild"
    expected = (y == "mild") - model.predict_proba(table)[:, -1]
    assert_allclose(errors.lines[0].get_ydata(), expected, atol=0.05)
    dots = plots.plot_decision_boundary(model, X=table, y=y).collections[-1]
    assert len(np.unique(dots.get_facecolors(), axis=0)) == len(grades)
    assert abs(model.summary().scores["accuracy"] - model.score(table, y)) < 0.03
    with pytest.raises(ValueError, match="no partial residuals"):
        plots.plot_effects(model, partial_residuals=True)


def test_successes_are_drawn_as_shares_and_their_partial_residuals_as_log_odds():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.random(200), "tried": rng.integers(80, 120, 200)})
    y = rng.binomial(table["tried"], expit(2 * table["dose"] - 1))
    model = SmoothRegressor(loss="binomial", trials="tried").fit(table, y)
    dose, heights = plots.plot_effects(model, "dose", partial_residuals=True).lines[-2].get_data()
    assert 0.15 < np.std(heights - 2 * dose) < 0.3
    assert plots.plot_effects(model, "dose", scale="response").get_ylabel() == "average y / tried"
    assert plots.plot_residuals(model)[1].get_ylabel() == "quantile residual"


def test_a_survival_model_is_drawn_from_a_table_of_subjects():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 2)), columns=["dose", "age"])
    times = rng.exponential(np.exp(-2 * table["dose"]))
    model = SmoothSurvival().fit(
        table, pd.DataFrame({"event": times < 1, "time": times.clip(0, 1)})
    )
    ax = plots.plot_effects(model, "dose", scale="ratio", X=table)
    assert ax.get_ylabel() == "hazard ratio"
    assert_allclose(ax.lines[1].get_xdata(), table["dose"])
    assert "log hazard" in shown(plots.plot_surface(model, ["dose", "time"]))


def test_a_clear_interaction_gains_a_panel():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.random(300), "arm": rng.choice([*"ab"], 300)})
    model = SmoothRegressor().fit(table, rng.normal(table["age"] * (table["arm"] == "b"), 0.1))
    ax = plots.plot_effects(model)[0].figure.axes[-1]
    assert ax.get_title() == "by arm"
    assert_allclose([np.ptp(line.get_ydata()) for line in ax.lines[:2]], [0, 1], atol=0.12)


def test_the_fitted_autocorrelation_falls_slowly_beside_a_nugget():
    rng, X = np.random.default_rng(0), pd.DataFrame({"day": np.arange(3000)})
    y = lfilter([0.19**0.5], [1, -0.9], rng.normal(size=3000)) + rng.normal(size=3000)
    ax = plots.plot_autocorrelation(SmoothRegressor(time="day").fit(X, y), lags=5)
    [dashed] = [line for line in ax.lines if line.get_linestyle() == "--"]
    np.testing.assert_allclose(dashed.get_ydata(), 0.5 * 0.9 ** np.arange(1, 6), atol=0.08)
