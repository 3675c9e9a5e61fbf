"""Confidence and prediction limits hold their level under skewed, uneven and zero-heavy noise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from jacobi_nb import JacobiRegressor, SmoothRegressor

LEVELS = [0.03, 0.25, 0.5, 0.75, 0.97]
GRID = np.linspace(0.02, 0.98, 25)[:, None]
quick = settings(max_examples=15, deadline=None, derandomize=True)


def held(limits, values):
    return np.mean((limits[:, 0] <= values) & (values <= limits[:, 1]))


def mean_at(x):
    return 30 * np.exp(x[:, 0])


@pytest.mark.parametrize("estimator", [SmoothRegressor, JacobiRegressor])
def test_confidence_limits_hold_under_lognormal_noise(estimator):
    rng, shares = np.random.default_rng(0), []
    for x in rng.random((25, 2000, 1)):
        y = mean_at(x) * rng.lognormal(-(1.5**2) / 2, 1.5, 2000)
        shares.append(held(estimator().fit(x, y).predict_interval(GRID), mean_at(GRID)))
    assert np.mean(shares) > 0.88


def test_a_group_with_many_claims_gets_its_own_standard_error():
    rng, groups = np.random.default_rng(1), pd.DataFrame({"group": list("abcde")})
    X, chance = groups.loc[np.arange(5000) % 5], np.tile([0.1, 0.01, 0.01, 0.01, 0.01], 1000)
    y = rng.binomial(1, chance) * rng.gamma(20, 50, 5000)
    model, by_group = SmoothRegressor().fit(X, y), y.reshape(-1, 5)
    std = model.predict(groups, return_std=True)[1]
    assert_allclose(std[0], stats.sem(by_group[:, 0]), rtol=0.2)
    assert std[1:].max() < 0.6 * std[0]
    low, high = model.predict_interval(groups, kind="prediction").T
    assert not low.any() and high[0] > 800 and not high[1:].any()


def test_each_of_many_levels_gets_its_own_noise():
    rng, level = np.random.default_rng(2), np.arange(4000) % 100
    X, sd = pd.DataFrame({"site": level}).astype("category"), rng.lognormal(0, 0.8, 100)[level]
    mean = rng.normal(0, 2, 100)[level]
    model, noisy = SmoothRegressor().fit(X, rng.normal(mean, sd)), sd > np.quantile(sd, 0.7)
    assert held(model.predict_interval(X[noisy]), mean[noisy]) > 0.88
    limits, new = model.predict_interval(X, kind="prediction"), rng.normal(mean, sd)
    for part in (noisy, sd < np.quantile(sd, 0.3)):
        assert 0.91 < held(limits[part], new[part]) < 0.985


DRAWS = {
    "counts": lambda rng, mean: rng.negative_binomial(3, 3 / (3 + mean)),
    "costs": lambda rng, mean: rng.gamma(3, mean / 3),
    "claims": lambda rng, mean: rng.gamma(rng.poisson(np.sqrt(mean) / 4), 4 * np.sqrt(mean)),
}


@pytest.mark.parametrize(
    ("loss", "kind"),
    [
        *(("poisson", kind) for kind in DRAWS),
        ("negative_binomial", "counts"),
        ("gamma", "costs"),
        ("tweedie", "claims"),
        ("squared", "costs"),
        ("squared", "claims"),
    ],
)
def test_upper_limits_hold_at_small_and_at_large_means(loss, kind):
    rng = np.random.default_rng(3)
    x = rng.random((4000, 1))
    y, new = (DRAWS[kind](rng, 8 * np.exp(3 * x[:, 0])) for _ in range(2))
    limits = SmoothRegressor(loss=loss).fit(x, y).predict_interval(x, kind="prediction")
    assert limits.min() >= 0
    for part in (x[:, 0] < 0.3, x[:, 0] > 0.7):
        assert 0.01 < np.mean(new[part] > limits[part, 1]) < 0.045
        assert held(limits[part], new[part]) > 0.92


def test_zero_is_inside_the_limits_of_a_rate():
    rng = np.random.default_rng(4)
    x, years = rng.random((2000, 1)), rng.lognormal(0, 0.5, 2000)
    y, new = rng.poisson(0.1 * np.exp(x[:, 0]) * years, (2, 2000)) / years
    model = SmoothRegressor(loss="poisson").fit(x, y, sample_weight=years)
    limits = model.predict_interval(x, kind="prediction")
    assert not limits[:, 0].any() and 0.94 < held(limits, new) < 0.99


@pytest.mark.filterwarnings("ignore::jacobi_nb.JacobiWarning")
def test_the_limits_of_an_unseen_label_include_the_spread_between_labels():
    rng, code = np.random.default_rng(5), np.arange(600) % 30
    X = pd.DataFrame({"site": [f"s{k}" for k in code]})
    model = SmoothRegressor().fit(X, rng.normal(size=30)[code] + 0.2 * rng.normal(size=600))
    seen, unseen = model.predict_interval(pd.DataFrame({"site": ["s0", "new"]}), kind="prediction")
    assert 0.88 < np.diff(stats.norm.cdf(unseen, scale=np.hypot(1, 0.2)))[0] < 0.995
    assert np.ptp(seen) < 1


def test_centiles_follow_a_skew_that_changes():
    rng = np.random.default_rng(6)
    x = rng.random((6000, 1))

    def draw(x):
        skew = 0.8 * x[:, 0] - 0.4
        return np.sin(3 * x[:, 0]) + np.expm1(skew * rng.normal(size=len(x))) / skew

    new = np.sort(rng.random((50_000, 1)), axis=0)
    below = draw(new)[:, None] < SmoothRegressor().fit(x, draw(x)).predict_quantiles(new, LEVELS)
    assert np.abs(below.reshape(5, -1, 5).mean(axis=1) - LEVELS).max() < 0.03


@quick
@given(
    st.integers(0, 10**6),
    st.sampled_from(["squared", "robust", "poisson", "gamma", "tweedie"]),
    st.sampled_from([12, 60, 400]),
    st.sampled_from([1e-6, 3.7, 1e7]),
)
@pytest.mark.filterwarnings("ignore::jacobi_nb.JacobiWarning")
def test_centiles_never_cross_stay_positive_and_follow_the_units(seed, loss, n, unit):
    rng = np.random.default_rng(seed)
    x, wide = rng.random((n, 1)), np.linspace(-1, 2, 31)[:, None]
    y = mean_at(x) * rng.lognormal(0, 0.8, n) * (rng.random(n) > 0.3 * (loss != "gamma"))
    levels = [1e-6, *LEVELS, 1 - 1e-6]
    own, scaled = (
        SmoothRegressor(loss=loss).fit(x, y * factor).predict_quantiles(wide, levels)
        for factor in (1, unit)
    )
    assert np.isfinite(own).all() and own.min() >= 0 and np.all(np.diff(own) >= 0)
    assert_allclose(scaled / unit, own, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "loss"), [("counts", "negative_binomial"), ("costs", "gamma"), ("claims", "tweedie")]
)
def test_the_summary_names_a_loss_that_does_fit_better(kind, loss):
    rng = np.random.default_rng(7)
    x = rng.random((800, 1))
    y = DRAWS[kind](rng, mean_at(x))
    assert f'loss="{loss}"' in " ".join(str(SmoothRegressor().fit(x, y).summary()).split())
    assert "loss=" not in str(SmoothRegressor(loss=loss).fit(x, y).summary())
    assert "loss=" not in str(SmoothRegressor().fit(x, rng.normal(mean_at(x), 3)).summary())


@pytest.mark.parametrize("unit", [1, 1e-3, 365.25])
@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.WeightingWarning")
def test_deaths_have_the_poisson_standard_error_in_any_unit_of_time(unit):
    rng = np.random.default_rng(8)
    X = pd.DataFrame({"sex": rng.choice(["F", "M"], 3000)})
    life = np.ceil(rng.weibull(0.7, 3000) * np.where(X["sex"] == "M", 600, 900))
    died, time = life < 400, unit * np.minimum(life, 400) / 365.25
    model = SmoothRegressor(loss="poisson").fit(X, died / time, sample_weight=time)
    expected = np.sqrt(np.sum(1 / pd.Series(died).groupby(X["sex"]).sum()))
    assert_allclose(model.contrast("sex", "M", "F", scale="link")["std"], expected, rtol=0.05)


@pytest.mark.parametrize("mistake", [9999, 1e9])
def test_one_mistyped_y_leaves_the_prediction_limits_useful(mistake):
    rng = np.random.default_rng(2)
    x = rng.random((500, 1))
    y, new = x[:, 0] + rng.normal(size=(2, 500))
    y[0] = mistake
    limits = SmoothRegressor().fit(x, y).predict_interval(x, kind="prediction")
    assert held(limits, new) > 0.9 and np.median(np.diff(limits)) < 12


def test_the_band_of_a_searched_degree_holds_the_whole_curve():
    rng, held = np.random.default_rng(0), 0
    for _ in range(30):
        x = rng.random((200, 1))
        truth = np.abs(x[:, 0] - 0.4)
        model = JacobiRegressor().fit(x, rng.normal(truth, 0.2))
        low, high = model.predict_interval(x, 0.9, "simultaneous").T
        held += np.all((low < truth) & (truth < high))
    assert held >= 26


def sales_with_events(rng):
    X = np.column_stack([rng.random(1800), np.arange(1800) % 60 == 0])
    return X, np.where(X[:, 1], 250, 10) * rng.normal(1, 0.1, 1800)


@pytest.mark.parametrize("loss", ["squared", "gamma"])
@pytest.mark.parametrize("seed", range(3))
def test_rare_large_values_that_a_column_explains_get_their_own_limits(loss, seed):
    X, y = sales_with_events(np.random.default_rng(seed))
    limits = SmoothRegressor(loss=loss).fit(X, y).predict_interval(X[:2], kind="prediction")
    assert_allclose(limits, [[201, 299], [8.04, 11.96]], rtol=0.1)


@pytest.mark.parametrize("loss", ["poisson", "negative_binomial", "tweedie", "squared"])
def test_extra_zeros_overrule_the_family(loss):
    rng = np.random.default_rng(9)
    x = rng.random((2000, 1))
    y = rng.poisson(10 * np.exp(x[:, 0])) * (rng.random(2000) > 0.35)
    model = SmoothRegressor(loss=loss).fit(x, y)
    assert_allclose(model.predict_quantiles([[0.5]], [0.3, 0.5, 0.975]), [[0, 13, 24]], atol=1.5)
    assert_allclose(model.predict_cdf([[0.1], [0.9]], 0), 0.35, atol=0.06)


@pytest.mark.parametrize("x", [np.linspace(0, 1, 600), np.arange(600) % 2])
def test_counts_with_too_little_spread_get_narrow_limits(x):
    y = np.random.default_rng(10).binomial(20, 0.75, 600)
    model = SmoothRegressor(loss="poisson").fit(x[:, None], y)
    assert_allclose(model.predict_interval([[0.0]], kind="prediction"), [[11, 18]], atol=1)


def test_the_share_of_zeros_follows_the_rows_and_not_tweedies_formula():
    rng = np.random.default_rng(11)
    x = rng.random((1500, 1))
    has_any = rng.random(1500) < 0.5 + 0.45 * x[:, 0]
    model = SmoothRegressor(loss="tweedie").fit(x, has_any * rng.gamma(6, mean_at(x)))
    assert_allclose(model.predict_cdf(GRID, 0), 0.5 - 0.45 * GRID[:, 0], atol=0.07)


@pytest.mark.parametrize("loss", ["squared", "robust", "gamma"])
def test_no_quantile_passes_a_cap_at_which_rows_pile_up(loss):
    rng = np.random.default_rng(12)
    x = rng.random((1500, 1))
    y, new = np.minimum(rng.normal(70 + 35 * x[:, 0], 8, (2, 1500)), 100)
    model = SmoothRegressor(loss=loss).fit(x, y)
    assert model.predict_quantiles(x, 0.999).max() == 100
    assert 1 - model.predict_cdf(x, 99.999).mean() == pytest.approx(np.mean(new == 100), abs=0.04)
    assert 0.92 < held(model.predict_interval(x, kind="prediction"), new) < 0.985


def test_a_cell_of_zero_counts_has_a_small_upper_limit():
    rng = np.random.default_rng(13)
    X = pd.DataFrame({"x": rng.random(400), "kind": np.where(np.arange(400) < 6, "rare", "usual")})
    y = rng.poisson(0.4, 400) * (X["kind"] == "usual")
    model = SmoothRegressor(loss="poisson", linear="kind").fit(X, y)
    assert model.predict_interval(X, kind="prediction").max() < 10


GROUPED = {
    "poisson": lambda rng, mean: rng.poisson(mean),
    "negative_binomial": lambda rng, mean: rng.poisson(mean) * (rng.random(len(mean)) > 0.3),
    "gamma": DRAWS["costs"],
    "tweedie": DRAWS["claims"],
    "squared": lambda rng, mean: np.log(mean) + rng.exponential(size=len(mean)),
}


@pytest.mark.parametrize("loss", GROUPED)
def test_the_centiles_and_the_draws_of_a_new_group_hold(loss):
    rng, effects = np.random.default_rng(14), stats.norm.ppf((np.arange(150) + 0.5) / 150)
    X = pd.DataFrame({"x": rng.random(1500), "site": np.arange(1500) % 150})
    model = SmoothRegressor(loss=loss, groups="site")
    model.fit(X, GROUPED[loss](rng, 33 * np.exp(effects[X["site"]])))
    new, levels = pd.DataFrame({"x": [0.5], "site": [-1]}), np.array([0.4, 0.5, 0.9, 0.975])
    quantiles = model.predict_quantiles(new, levels)
    truth = GROUPED[loss](rng, 33 * rng.lognormal(size=20_000))
    for values, slack in (truth, 0.08), (model.sample_y(new, 4000, 0)[0], 0.05):
        shares = np.mean(values[:, None] <= quantiles, axis=0)
        assert np.all(np.abs(shares - levels) < slack * np.sqrt(levels * (1 - levels)) + 0.01)


@quick
@given(
    st.integers(0, 10**6),
    st.sampled_from(["squared", "robust", "poisson", "negative_binomial", "gamma", "tweedie"]),
    st.sampled_from([30, 400]),
    st.sampled_from(list(DRAWS)),
    st.sampled_from([np.inf, 60.0]),
)
@pytest.mark.filterwarnings("ignore::jacobi_nb.JacobiWarning")
def test_the_cdf_undoes_the_quantiles_and_counts_the_draws(seed, loss, n, kind, cap):
    rng = np.random.default_rng(seed)
    x = rng.random((n, 1))
    y = np.minimum(DRAWS[kind](rng, mean_at(x)) + (loss == "gamma"), cap)
    model = SmoothRegressor(loss=loss).fit(x, y)
    draws = model.sample_y(GRID[::6], 2000, seed)
    for level, quantile in zip(LEVELS, model.predict_quantiles(GRID[::6], LEVELS).T, strict=True):
        below, at_most = (model.predict_cdf(GRID[::6], quantile + by) for by in (-1e-6, 1e-6))
        assert np.all(below < level + 1e-3) and np.all(level - 1e-3 < at_most)
        assert_allclose(np.mean(draws <= quantile[:, None] + 1e-6, axis=1), at_most, atol=0.06)


@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_the_limits_of_a_total_allow_for_the_error_of_the_fit(loss):
    rng, covered = np.random.default_rng(15), []
    for x in rng.random((150, 540, 1)):
        y = rng.poisson(mean_at(x))
        totals = SmoothRegressor(loss=loss).fit(x[:40], y[:40]).sample_y(x[40:], 100, rng).sum(0)
        covered.append(np.quantile(totals, 0.05) < y[40:].sum() < np.quantile(totals, 0.95))
    assert 0.8 < np.mean(covered) < 0.97


def test_draws_have_the_shapes_of_a_gaussian_process_and_repeat_with_their_seed():
    rng = np.random.default_rng(16)
    x = rng.random((100, 1))
    model = JacobiRegressor(2).fit(x, x + rng.normal(size=(100, 2)))
    assert model.sample_y(GRID, 3, 0).shape == (25, 2, 3)
    assert np.array_equal(model.sample_y(GRID, 3, 0), model.sample_y(GRID, 3, 0))
    assert_allclose(model.predict_cdf(GRID, model.predict_quantiles(GRID, 0.2)[:, 0]), 0.2)
    with pytest.raises(ValueError, match="1 outputs, but the model has 2"):
        model.predict_cdf(GRID, GRID[:, 0])
    with pytest.raises(ValueError, match="fewer n_samples"):
        model.sample_y(GRID, 10**9)


def test_only_a_question_about_a_new_y_learns_its_distribution():
    rng = np.random.default_rng(17)
    x = rng.random((300, 1))
    model = SmoothRegressor().fit(x, rng.gamma(3, mean_at(x)))
    model.contrast(0, 0.8, 0.2), model.summary(), model.predict_interval(x)
    assert not model._model.predictives
    model.predict_quantiles(x, 0.5)
    assert model._model.predictives
