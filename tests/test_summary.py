"""What a reviewer reads in a printed summary, and each group's own effects."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jacobi_nb import SmoothClassifier, SmoothRegressor


def study(n=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"dose": rng.uniform(0, 10, n), "idle": rng.random(n)})
    X["arm"] = rng.choice(["new", "old"], n)
    return rng, X, 0.5 * (X["arm"] == "new") - X["dose"] / 5


def test_an_additive_fit_has_one_table_with_directions_and_then_its_coefficients():
    rng, X, f = study()
    model = SmoothRegressor(linear="dose", interactions=[]).fit(X, rng.normal(f, 0.3))
    summary, text = model.summary(), str(model.summary())
    assert summary.columns["direction"].tolist() == ["falls", "", "highest for 'new'"]
    assert "Main effects" not in text and "unclear" not in text and "none seen; under 0.0" in text
    pd.testing.assert_frame_equal(summary.coefficients, model.coefficients())
    assert "arm: old - new" in text and "arm: old - new" in summary._repr_html_()
    assert "effective parameters" in summary.facts["AIC"]


def test_the_limit_on_an_effect_that_was_not_seen_holds_the_truth():
    held = []
    for seed in range(30):
        rng, X, f = study(80, seed)
        y = rng.normal(f + 0.15 * (X["idle"] - 0.5) * 12**0.5)
        limit = SmoothRegressor(time=None).fit(X, y).summary().columns.loc["idle", "limit"]
        held += [] if np.isnan(limit) else [limit > 0.15]
    assert len(held) > 15 and np.mean(held) >= 0.95


def test_an_assumed_dispersion_is_not_printed_as_an_estimate():
    rng, X, f = study()
    for model, y, is_assumed in [
        (SmoothClassifier(), rng.logistic(f) > -1, True),
        (SmoothRegressor(loss="poisson"), rng.binomial(50, np.exp(f) / 20), True),
        (SmoothRegressor(loss="poisson"), 4 * rng.poisson(np.exp(1 + f)), False),
    ]:
        assert ("taken as 1" in model.fit(X, y).summary().facts["Deviance"]) == is_assumed


def test_random_effects_are_what_the_groups_add_and_their_limits_hold():
    rng, X, f = study()
    X["site"], X["batch"] = rng.integers(0, 40, 600), rng.choice([*"abcdefghij"], 600)
    level, slope, shift = rng.normal(size=40), rng.normal(0, 0.3, 40), rng.normal(size=10)
    y = f + level[X["site"]] + slope[X["site"]] * X["dose"] + shift[X["batch"].map(ord) - 97]
    model = SmoothRegressor(groups=["site", "batch"]).fit(X, rng.normal(y, 0.5))
    table = model.random_effects({"dose": 0})
    own = table.loc["site", "estimate"].unstack().loc[X["site"]]
    added = own["intercept"].to_numpy() + own["dose"].to_numpy() * X["dose"]
    assert_allclose(added, model.contributions(X)["site"], atol=1e-9)
    truth, site = np.column_stack([level, slope]).ravel(), table.loc["site"]
    assert np.mean((site["low"] < truth) & (truth < site["high"])) > 0.88
    assert len(table.loc["batch"]) == 10 and "conditional" in model.summary().facts["AIC"]
    assert_allclose(pickle.loads(pickle.dumps(model)).random_effects({"dose": 0}), table)
    for at, cause in [({"age": 0}, "no column 'age'"), (0, "dict"), ({"arm": "x"}, "cannot hold")]:
        with pytest.raises(ValueError, match=cause):
            model.random_effects(at)
    with pytest.raises(ValueError, match="no random effects"):
        SmoothRegressor().fit(X[["dose"]], y).random_effects()
