"""Intervals, effects, terms, Sobol indices and summaries, through the estimators."""

import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.exceptions import NotFittedError

from jacobi_nb import (
    BSpline,
    ChaosRegressor,
    Jacobi,
    JacobiClassifier,
    JacobiRegressor,
    SmoothClassifier,
    SmoothRegressor,
    TensorRegressor,
    Trigonometric,
)
from jacobi_nb.datasets import load_cells
from jacobi_nb.exceptions import (
    DegreeCappedWarning,
    ExtrapolationWarning,
    RankWarning,
    SensitivityWarning,
    UnseenLevelWarning,
)

KINDS = ["confidence", "prediction", "simultaneous"]
REGRESSORS = {
    "auto": JacobiRegressor,
    "legendre": lambda: JacobiRegressor(4, alpha=0, index_set="total"),
    "mixed": lambda: TensorRegressor([BSpline(2), Jacobi(2, 1.5)]),
    "smooth": SmoothRegressor,
    "chaos": ChaosRegressor,
}


def truth(x):
    return 2 * x[:, 0] ** 2 + x[:, 0] * x[:, 1]


def sample(n=200, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    x = rng.random((n, 2))
    return x, truth(x) + noise * rng.normal(size=n)


NEW, NEW_Y = sample(2000, seed=1)


def share_held(limits, values):
    return np.mean((limits[:, 0] <= values) & (values <= limits[:, 1]))


def std(model, X=NEW[:50]):
    return model.predict(X, return_std=True)[1]


@pytest.fixture(scope="module", params=REGRESSORS)
def model(request):
    return REGRESSORS[request.param]().fit(*sample())


def test_intervals_nest_and_cover(model):
    mean = model.predict(NEW)
    assert_allclose(model.predict(NEW, return_std=True)[0], mean)
    confidence, prediction, band = (model.predict_interval(NEW, 0.9, kind) for kind in KINDS)
    assert_allclose(confidence.mean(axis=1), mean)
    assert np.all(np.diff(confidence) < np.diff(band)) and np.all(np.diff(confidence) > 0)
    assert 0.84 < share_held(prediction, NEW_Y) < 0.96 and share_held(band, truth(NEW)) > 0.9
    alone = [model.predict_interval(NEW[:1], 0.9, kind) for kind in ["simultaneous", "confidence"]]
    assert_allclose(
        np.diff(alone[0]), np.diff(alone[1]) * model._model.error(0).band_inflation ** 0.5
    )


def test_the_table_of_terms_reproduces_predict(model):
    X = np.vstack([NEW[:20], [[1.2, -0.1]]])
    terms = model.terms()
    gaps = model.term_values(X) @ terms["coef"].to_numpy() - model.predict(X)
    if isinstance(model, ChaosRegressor):  # Its terms are a projection, inside the domain.
        assert np.mean(np.asarray(gaps)[:20] ** 2) < 5 * model.series_error_ * sample()[1].var()
    else:
        assert_allclose(gaps, 0, atol=1e-9)
    assert_allclose(terms["dof"].sum(), model.summary().dof)
    assert terms.index.is_unique and (terms[["k[x0]", "k[x1]"]].to_numpy() == model.indices_).all()


def test_sobol_indices_and_moments_match_sampling_the_model(model):
    laws = [stats.beta(2, 2), stats.uniform(0.2, 0.6)]
    nodes = [law.ppf((np.arange(300) + 0.5) / 300) for law in laws]
    values = model.predict(np.stack(np.meshgrid(*nodes, indexing="ij"), -1).reshape(-1, 2))
    values = values.reshape(300, 300)
    first = np.array([values.mean(axis=1).var(), values.mean(axis=0).var()]) / values.var()
    table = model.sobol_indices(laws)
    assert_allclose(table["first"], first, atol=1e-3)
    assert_allclose(table["total"], 1 - first[::-1], atol=1e-3)
    assert (table["first_low"] < table["first"]).all() and (
        table["total"] < table["total_high"]
    ).all()
    moments = model.mean_and_variance(laws)[["mean", "variance"]]
    assert_allclose(moments, [[values.mean(), values.var()]], rtol=3e-3)


def test_an_effect_is_the_centred_average_prediction(model):
    x = sample()[0]
    average = [model.predict(np.column_stack([np.full(200, u), x[:, 1]])).mean() for u in x[:, 0]]
    # After a search or a penalty, an effect has its own estimate, within its error of the fit.
    # A surrogate reports those of its projection.
    found = model.effect(0, x[:, 0])
    slack = 0.005 if isinstance(model, ChaosRegressor) else 1e-9
    if isinstance(model, SmoothRegressor) or hasattr(model, "loo_errors_"):
        slack = 2 * found["std"]
    assert np.all(np.abs(found["effect"] - (average - np.mean(average))) < slack)


def test_answers_survive_pickling_and_do_not_swell_it(model):
    plain = len(pickle.dumps(pickle.loads(pickle.dumps(model))))
    limits = model.predict_interval(NEW[:5], kind="prediction")
    stored = pickle.dumps(model)
    assert len(stored) < 1.1 * plain
    assert_allclose(pickle.loads(stored).predict_interval(NEW[:5], kind="prediction"), limits)


def test_constant_noise_gives_the_textbook_errors():
    x, y = sample()
    model = JacobiRegressor(2, alpha=0, domain=(0, 1)).fit(x, y)
    k = model.indices_
    A = np.prod(np.sqrt(2 * k + 1) * special.eval_legendre(k, 2 * x[:, None] - 1), axis=2)
    coef, (squares,), *_ = np.linalg.lstsq(A, y, rcond=None)
    covariance = squares / (200 - 9) * np.linalg.inv(A.T @ A)
    assert_allclose(model.terms()[["coef", "std"]].T, [coef, np.sqrt(covariance.diagonal())])
    half = stats.t.ppf(0.975, 191) * np.sqrt(np.einsum("ia,ab,ib->i", A, covariance, A))
    assert_allclose(np.diff(model.predict_interval(x))[:, 0], 2 * half)
    refits = [
        A[i] @ np.linalg.lstsq(np.delete(A, i, 0), np.delete(y, i), rcond=None)[0]
        for i in range(200)
    ]
    assert_allclose(model.summary().scores["rmse"], np.sqrt(np.mean((y - refits) ** 2)))


@given(st.floats(1e-6, 1e6), st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.sampled_from(KINDS))
def test_intervals_follow_the_units_of_y_and_ignore_those_of_the_weights(scale, shift, unit, kind):
    x, y = sample(80)
    y, w = y + x[:, 0] * np.sin(99 * y), 1 + x[:, 1]
    plain = JacobiRegressor(2).fit(x, y, w).predict_interval(NEW[:9], 0.8, kind)
    moved = JacobiRegressor(2).fit(x, scale * (y + shift), unit * w)
    assert_allclose(moved.predict_interval(NEW[:9], 0.8, kind) / scale - shift, plain, atol=1e-5)


@pytest.mark.parametrize("pattern", ["pinned", "lognormal", "fading", "precisions"])
def test_uneven_weights_leave_the_intervals_honest(pattern):
    held = []
    for seed in range(12):
        x, y = sample(400, seed)
        w = np.exp(np.random.default_rng(seed + 99).normal(size=400))
        if pattern == "precisions":
            y = truth(x) + (y - truth(x)) / np.sqrt(w)
        w = {
            "pinned": np.r_[1e4, np.ones(399)],
            "lognormal": w**2,
            "fading": 0.98 ** np.arange(400),
        }.get(pattern, w)
        model = JacobiRegressor(2, index_set="total").fit(x, y, w)
        limits = [model.predict_interval(NEW, 0.9, kind) for kind in KINDS[:2]]
        held.append([share_held(limits[0], truth(NEW)), share_held(limits[1], NEW_Y)])
    assert np.all((0.8, 0.87) < np.mean(held, axis=0)) and np.all(np.mean(held, axis=0) < 0.995)


def test_copies_do_not_narrow_intervals_but_real_replicates_do():
    x, y = sample()
    once = std(JacobiRegressor(2).fit(x, y))
    assert_allclose(std(JacobiRegressor(2).fit(np.tile(x, (4, 1)), np.tile(y, 4))), once)
    doses, outcomes = np.repeat([[0.0], [1]], 2, axis=0), [0, 1, 0, 1]
    counted = JacobiRegressor(1).fit(doses, outcomes, [50, 50, 50, 50])
    assert_allclose(std(counted, doses), 0.05, rtol=0.01)


def test_partial_fit_and_dask_give_the_answers_of_one_fit():
    dask_array = pytest.importorskip("dask.array")
    x, y = sample(600)
    y = np.column_stack([y, truth(x) + 8 * x[:, 0] * (y - truth(x))])
    whole, chunked, parted = (JacobiRegressor(2, domain=(0, 1)) for _ in range(3))
    whole.fit(x, y)
    early = std(chunked.partial_fit(x[:100], y[:100]))
    chunked.partial_fit(x[100:], y[100:])
    parted.fit(dask_array.from_array(x, 250), dask_array.from_array(y, 250))
    assert np.all(early.mean(axis=0) > 1.5 * std(chunked).mean(axis=0))
    for other in [chunked, parted]:
        for kind in KINDS[:2]:
            assert_allclose(
                other.predict_interval(NEW, kind=kind), whole.predict_interval(NEW, kind=kind)
            )
        assert_allclose(other.terms(), whole.terms(), atol=1e-12)
    lazy = dask_array.from_array(NEW[:50], 20)
    assert_allclose(std(whole, lazy).compute(), std(whole))
    one = JacobiRegressor(2).fit(x, y[:, 1])
    for kind in KINDS[:2]:
        assert_allclose(
            one.predict_interval(lazy, kind=kind).compute(),
            one.predict_interval(NEW[:50], kind=kind),
        )


def test_errors_from_a_sample_of_a_large_table_are_those_of_the_whole():
    x = np.random.default_rng(0).random((200_000, 1))
    sd = 0.1 * 10 ** x[:, 0]
    model = JacobiRegressor(3).fit(x, sd * np.random.default_rng(1).normal(size=len(x)))
    solve = (NEW[:50, :1] ** np.arange(4)) @ np.linalg.pinv(x ** np.arange(4))
    assert_allclose(std(model, NEW[:50, :1]), np.linalg.norm(solve * sd, axis=1), rtol=0.05)
    assert "20,000 rows" in str(model.summary()) and model.summary().n_rows == 200_000


def test_several_outputs_are_answered_as_if_fitted_apart():
    x, y = sample()
    Y = pd.DataFrame({"flow": y, "drag": 5 * sample(seed=2)[1] + 30 * x[:, 1]})
    both, drag = JacobiRegressor(2).fit(x, Y), JacobiRegressor(2).fit(x, Y["drag"])
    assert_allclose(std(both)[:, 1], std(drag))
    for kind in KINDS:
        assert_allclose(
            both.predict_interval(NEW[:9], kind=kind)[:, :, 1],
            drag.predict_interval(NEW[:9], kind=kind),
        )
    assert_allclose(both.sobol_indices().loc["drag"], drag.sobol_indices())
    assert_allclose(both.terms(output="drag"), drag.terms())
    assert_allclose(both.effect(0, output=1), drag.effect(0))
    assert_allclose(both.mean_and_variance().loc[["drag"]], drag.mean_and_variance())
    assert str(both.summary("drag")) == str(drag.summary())
    with pytest.raises(ValueError, match="no output 2.*'flow', 'drag'"):
        both.summary(2)


def test_a_copied_column_leaves_errors_small_on_the_data_and_large_off_it():
    x, y = sample()
    with pytest.warns(RankWarning):
        model = JacobiRegressor(2, index_set="total").fit(x[:, [0, 0, 1]], y)
    plain = JacobiRegressor(2, index_set="total").fit(x, y)
    assert_allclose(std(model, NEW[:50, [0, 0, 1]]), std(plain), rtol=1e-6)
    assert std(model, [[0.1, 0.9, 0.5]])[0] > y.std()
    assert_allclose(model.summary().dof, 6)


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.parametrize("n", [4, 9])
def test_an_interpolant_does_not_claim_to_be_exact(n):
    x, y = sample(n)
    model = JacobiRegressor(2).fit(x, y)
    assert np.all(std(model, x) > 0.9 * y.std()) and "undefined" in str(model.summary())
    assert all(np.isfinite(model.predict_interval(NEW[:5], kind=kind)).all() for kind in KINDS)


def test_a_bound_clips_the_intervals():
    x, y = sample()
    free, bounded = JacobiRegressor(2).fit(x, y), JacobiRegressor(2, bound=1).fit(x, y)
    for kind in KINDS:
        assert_allclose(
            bounded.predict_interval(NEW[:99], kind=kind),
            free.predict_interval(NEW[:99], kind=kind).clip(-1, 1),
        )
    with pytest.warns(SensitivityWarning, match="before its bound"):
        bounded.mean_and_variance()


def test_one_wild_y_does_not_widen_every_prediction_interval():
    x, y = sample(1000)
    y[0] = 30
    limits = JacobiRegressor(2).fit(x, y).predict_interval(NEW, 0.9, "prediction")
    assert np.median(np.diff(limits)) < 0.6 and share_held(limits, NEW_Y) > 0.85


def test_counts_get_whole_limits_and_errors_on_their_own_scale():
    rng, x = np.random.default_rng(0), sample(500)[0]
    model = SmoothRegressor(loss="poisson").fit(x, rng.poisson(np.exp(1 + truth(x))))
    limits, mean = model.predict_interval(NEW, 0.9, "prediction"), np.exp(1 + truth(NEW))
    assert np.all(limits == limits.round()) and limits.min() >= 0
    assert 0.88 < share_held(limits, rng.poisson(mean)) < 0.97
    assert 0.3 < np.std((model.predict(NEW) - mean) / std(model, NEW)) < 1.5
    assert "log y" in str(model.summary())


def test_prediction_intervals_follow_noise_that_depends_on_a_label():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(900), "site": np.tile(["a", "b", "c"], 300)})
    y = X["x"] + X["site"].map({"a": 0.1, "b": 1.0, "c": 0.3}) * rng.normal(size=900)
    limits = JacobiRegressor(1).fit(X, y).predict_interval(X[:3], 0.9, "prediction")
    assert_allclose(np.diff(limits)[:, 0], 3.29 * np.array([0.1, 1, 0.3]), rtol=0.2)


@pytest.mark.parametrize("name", REGRESSORS)
def test_sobol_indices_of_a_constant_are_undefined(name):
    model = REGRESSORS[name]().fit(sample(60)[0], np.full(60, 0.7))
    with pytest.warns(SensitivityWarning, match="undefined"):
        assert model.sobol_indices().isna().all(axis=None)
    assert_allclose(model.mean_and_variance()[["mean", "variance"]], [[0.7, 0]], atol=1e-12)
    for kind in KINDS:
        assert_allclose(model.predict_interval(NEW[:3], kind=kind), 0.7)
    assert "y is constant" in str(model.summary())


def test_the_default_law_is_the_declared_one_or_else_the_data_and_never_the_basis():
    x = np.random.default_rng(0).beta(2, 6, (300, 2))
    y = x[:, 0] + 3 * x[:, 1] ** 2
    variances = np.array([x[:, 0].var(), 9 * np.var(x[:, 1] ** 2)])
    for alpha in (-0.5, 3):
        table = JacobiRegressor(2, alpha=alpha, domain=(0, 1)).fit(x, y).sobol_indices()
        assert_allclose(table["first"], variances / variances.sum())
    chaos = ChaosRegressor([stats.beta(2, 6)] * 2).fit(x[:60], y[:60])
    assert_allclose(chaos.mean_and_variance().loc[0, "mean"], 0.25 + 3 / 12)
    assert_allclose(chaos.mean_and_variance({0: stats.uniform(0, 0.2)}).loc[0, "mean"], 0.35)


def test_a_law_that_leaves_the_data_is_named():
    x, y = sample()
    with pytest.warns(SensitivityWarning, match="'x1' reaches well outside"):
        JacobiRegressor(2).fit(x, y).sobol_indices({1: stats.uniform(0.5, 1)})


def test_the_summary_lists_what_was_ignored_or_capped():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"dose": np.tile([1, 2, 4, 8, 16], 8), "ones": 1 + 1e-16 * rng.normal(size=40)}
    )
    with pytest.warns(DegreeCappedWarning):
        summary = JacobiRegressor(8).fit(X, np.log(X["dose"]) + rng.normal(size=40)).summary()
    assert "'dose' is capped" in summary.notes[0] and "constant: 'ones'" in summary.notes[1]
    assert summary.columns.loc["ones", "importance"] == 0


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_names_are_shown_as_typed():
    x, y = sample()
    X = pd.DataFrame(
        {
            "$ per $ <b>net</b>": x[:, 0],
            "été 地域": x[:, 1],
            "<i>": 1,
            "kind": ["<u>", "&amp;"] * 100,
        }
    )
    summary = JacobiRegressor(2).fit(X, pd.Series(y, name="<s>y</s>")).summary()
    page = Page(summary._repr_html_())
    assert not page.tags & {"b", "i", "u", "s"}
    for name in [*X.columns, "<u>", "&amp;", "<s>y</s>"]:
        assert name in page.text and name in str(summary)


@pytest.mark.parametrize("estimator", [lambda: JacobiClassifier(3), SmoothClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifier_reports_about_the_accuracy_that_it_has_on_new_rows(estimator, classes):
    def label(x):
        noisy = x[:, 0] + 0.15 * np.random.default_rng(len(x)).normal(size=len(x))
        return np.array(["ant", "bee", "cow"])[(classes * noisy).clip(0, classes - 1).astype(int)]

    x = sample(600)[0]
    model = estimator().fit(x, label(x))
    summary = model.summary()
    assert abs(summary.scores["accuracy"] - model.score(NEW, label(NEW))) < 0.05
    assert summary.columns.loc["x0", "p_value"] < 1e-4 < summary.columns.loc["x1", "p_value"]
    last = model.effect(0, [0.1, 0.9], output=model.classes_[-1])
    assert last["high"].iloc[0] < 0 < last["low"].iloc[1]


def test_effects_of_labels_dates_and_missing_values_are_in_the_users_terms():
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=300, tz="Asia/Tokyo")
    X = pd.DataFrame({"day": days, "site": rng.choice(["a", "b", None], 300)})
    y = (
        np.arange(300) / 100
        + X["site"].map({"a": 0, "b": 1}).fillna(5)
        + 0.05 * rng.normal(size=300)
    )
    model = SmoothRegressor().fit(X, y)
    site = model.effect("site")
    assert site.index[:2].tolist() == ["a", "b"] and pd.isna(site.index[2])
    assert_allclose(np.diff(site["effect"]), [1, 4], atol=0.05)
    assert model.effect("day").index[[0, -1]].tolist() == days[[0, -1]].tolist()
    assert_allclose(np.diff(model.effect("day", days[[50, 150]])["effect"]), 1, atol=0.05)
    with pytest.warns(UnseenLevelWarning, match="'c'"):
        model.effect("site", "c")


def test_a_periodic_effect_closes():
    x, y = sample()
    effect = TensorRegressor(Trigonometric(2), domain=(0, 1)).fit(x, y).effect(0)
    assert_allclose(effect.iloc[0], effect.iloc[-1])


def test_far_rows_warn_once():
    model = JacobiRegressor(2).fit(*sample())
    calls = [lambda X, kind=kind: model.predict_interval(X, kind=kind) for kind in KINDS]
    for call in [*calls, lambda X: std(model, X), lambda X: model.effect(0, X[0])]:
        with pytest.warns(ExtrapolationWarning) as caught:
            call([[9.0, 0.5]])
        assert len(caught) == 1


def test_bad_requests_name_the_cause():
    model = JacobiRegressor(2)
    calls = [model.summary, model.terms, model.sobol_indices, model.mean_and_variance]
    for call in [
        *calls,
        lambda: model.effect(0),
        lambda: model.predict_interval(NEW),
        lambda: std(model),
    ]:
        with pytest.raises(NotFittedError):
            call()
    model.fit(*sample())
    for call, cause in [
        (lambda: model.predict_interval(NEW, 95), "level must lie.*95"),
        (lambda: model.sobol_indices(level=0), "level must lie"),
        (lambda: model.predict_interval(NEW, kind="credible"), "kind must be.*'credible'"),
        (lambda: model.effect(0, kind="prediction"), "kind must be"),
        (lambda: model.effect("height"), "no column 'height'"),
        (lambda: model.sobol_indices([stats.norm()]), "1 entries, but X has 2"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_terms_keep_the_extrapolation_of_the_fit():
    model = JacobiRegressor(3, alpha=0).fit(*sample()).set_params(extrapolation="constant")
    beyond = NEW[:5] + 0.4
    series = model.term_values(beyond) @ model.terms()["coef"]
    assert_allclose(series, model.predict(beyond))


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e4])
def test_prediction_intervals_of_amounts_hold_in_any_unit(unit):
    rng = np.random.default_rng(0)
    x = rng.random((2400, 1))
    y = unit * rng.gamma(5 * np.exp(np.sin(5 * x[:, 0])))
    model = SmoothRegressor(loss="poisson").fit(x[:400], y[:400])
    low, high = model.predict_interval(x[400:], 0.9, "prediction").T
    assert np.mean((low < y[400:]) & (y[400:] < high)) == pytest.approx(0.9, abs=0.04)
    assert low.min() >= 0 and high.max() < 2 * y.max()


def test_the_noise_of_an_indicator_stays_near_its_residuals():
    cells = load_cells()
    X, y = cells[["fiber_width_ch_1", "total_inten_ch_2"]], 1.0 * (cells["class"] == "WS")
    model = JacobiRegressor(2).fit(X, y)
    std = model.predict(X, return_std=True)[1]
    assert np.median(std) < 0.03 and std.max() < 3
    assert (model.summary().columns["p_value"] < 0.05).all()


@pytest.mark.parametrize("n", [40, 300])
def test_prediction_intervals_widen_with_the_level_when_some_y_are_wild(n):
    x, y = sample(n)
    y[::15] += 30
    model = SmoothRegressor(loss="robust").fit(x, y)
    levels = [0.5, 0.8, 0.9, 0.95, 0.99, 0.999]
    low, high = np.array([model.predict_interval(x, p, "prediction") for p in levels]).T
    assert (np.diff(low) <= 0).all() and (np.diff(high) >= 0).all()
    assert np.mean(y < high[:, -2]) > 0.97


def test_a_slope_leaves_out_a_step_and_curves_by_its_column_spread_over_it():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"run": rng.uniform(0, 10, 500), "load": rng.random(500)})
    model = SmoothRegressor().fit(X, rng.normal(X["run"] / 2 + 3 * (X["run"] > 6) + X["load"], 0.2))
    assert len(model.steps_) == 1
    assert_allclose(model.slope("run")["estimate"], 0.5, atol=0.3)
    runs = model.effect("load", by="run").index.unique("run")
    assert np.diff(runs).min() > 1
