"""Any estimator, with random options and columns, survives a save, a pickle and an export."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import is_classifier

import jacobi_nb as jn
from tools.saved_models import answers

N = 90
AWKWARD = st.text("ab é地\"'\\\n#{}%", min_size=1, max_size=6)
KINDS = {
    "number": lambda u: 1e3 + u**3,
    "whole": lambda u: (5 * u).astype(int),
    "flag": lambda u: u > 0.5,
    "date": lambda u: pd.Timestamp("2020-01-01") + pd.to_timedelta((900 * u).round(), "D"),
    "zoned": lambda u: pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(u, "D"),
    "duration": lambda u: pd.to_timedelta(u, "h"),
    "bands": lambda u: pd.cut(u, [0, 0.3, 0.6, 1]),
    "constant": lambda u: 0 * u,
}
RESPONSES = {
    "squared": lambda rng, mean: rng.normal(mean),
    "robust": lambda rng, mean: mean + rng.standard_t(2, N),
    "poisson": lambda rng, mean: rng.poisson(mean),
    "negative_binomial": lambda rng, mean: rng.negative_binomial(3, 3 / (3 + mean)),
    "gamma": lambda rng, mean: rng.gamma(4, mean / 4),
    "binomial": lambda rng, mean: rng.binomial(9, mean / (5 + mean)) / 9,
    "tweedie": lambda rng, mean: rng.gamma(rng.poisson(mean / 3)),
}


def smooth(rng, X, mean, classes):
    def maybe(value, otherwise=None):
        return value if rng.random() < 0.3 else otherwise

    shape = maybe({"x": rng.choice(["increasing", "convex"])})
    options = {
        "groups": maybe("site"),
        "linear": None if shape else maybe("x"),
        "interactions": maybe([], "auto"),
        "extrapolation": rng.choice(["trend", "linear", *["constant", "continue"] * (not shape)]),
    }
    X = X.assign(site=np.arange(N) // 10 * 3) if options["groups"] else X
    X = X.mask((rng.random(X.shape) < 0.05) & ~X.columns.isin(["x", "site"]))
    if rng.random() < 0.3:
        shape, ordered = shape if classes.nunique() == 2 else None, maybe(True, False)
        return jn.SmoothClassifier(shape=shape, ordered=ordered, **options), X, classes
    if rng.random() < 0.15:
        times = pd.DataFrame({"event": rng.random(N) < 0.8, "time": rng.exponential(mean)})
        return jn.SmoothSurvival(shape=shape, **options), X, times
    loss = rng.choice(list(RESPONSES))
    y, own = RESPONSES[loss](rng, mean), {}
    if rng.random() < 0.5 and loss == "poisson":
        X, own = X.assign(years=rng.uniform(1, 2, N)), {"exposure": "years"}
    elif rng.random() < 0.5 and loss == "binomial":
        X, y, own = X.assign(trials=9), np.rint(9 * y), {"trials": "trials"}
    elif rng.random() < 0.5 and loss == "squared":
        y, own = y.clip(4), {"censoring": (4, None)}
    return jn.SmoothRegressor(loss=loss, shape=shape, **own, **options), X, y


def least_squares(rng, X, mean, classes):
    options = {
        "index_set": rng.choice(["total", "additive", "hyperbolic"]),
        "extrapolation": rng.choice(["trend", "linear", "constant", "continue"]),
        "bound": [None, 8.0][rng.integers(2)],
    }
    y, degree = rng.normal(mean), ["auto", 1, 2][rng.integers(3)]
    basis = [jn.BSpline(1, 2), jn.Trigonometric(1), jn.Jacobi(2, 1.0)][rng.integers(3)]
    return [
        (jn.JacobiRegressor(degree, **options), X, y),
        (jn.JacobiRegressor(degree, alpha=0, **options), X, np.column_stack([y, y**2])),
        (jn.TensorRegressor(basis, **options), X, y),
        (jn.JacobiClassifier(degree, **options), X, classes),
    ][rng.integers(4)]


def made_of_rows(rng, X, mean, classes):
    laws = [None, {"x": stats.uniform(0, 1)}][rng.integers(2)]
    return [
        (jn.ChaosRegressor(laws, bounds=[None, (0, None)][rng.integers(2)]), X[-40:], mean[-40:]),
        (jn.ShepardRegressor(), X, mean),
        (jn.ShepardRegressor(power=2, order=int(rng.integers(2))), X, mean),
        (jn.ShepardJacobiRegressor(1, n_nodes=60, random_state=0), X[["x"]], mean),
        (jn.TensorFeatures(jn.Jacobi(1)), X, mean),
    ][rng.integers(5)]


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.parametrize("draw", [smooth, least_squares, made_of_rows])
@settings(max_examples=15, phases=[Phase.generate])  # A fit is too slow to shrink.
@given(
    name=AWKWARD,
    label=AWKWARD,
    kinds=st.lists(st.sampled_from(list(KINDS)), min_size=2, max_size=2),
    seed=st.integers(0, 10_000),
)
def test_the_answers_survive(draw, name, label, kinds, seed):
    rng = np.random.default_rng(seed)
    u = rng.random((4, N))
    u[:3, :-10] *= 0.8  # The last rows lie beyond the others.
    labels = pd.Categorical(np.where(u[3] > 0.5, f"<{label}>", "plain"))
    others = [KINDS[kinds[0]](u[1]), KINDS[kinds[1]](u[2]), labels]
    X = pd.DataFrame({"x": u[0]} | {f"{k}{name}.": values for k, values in enumerate(others)})
    mean = np.exp(1 + u[0] + u[1] * u[3])
    cuts = np.quantile(mean, [[0.5], [0.3, 0.7]][rng.integers(2)])
    classes = pd.Series(np.digitize(rng.normal(mean), cuts)).map(lambda k: f"class {k}{label}.")
    model, X, y = draw(rng, X, mean, classes)
    model.fit(X[:-10], y[:-10])

    rows = pd.concat([X[:-10].sort_values("x")[5::9], X[-10:]])
    expected = answers(model, rows)
    model.save(file := io.BytesIO())
    for again in [jn.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))]:
        for key, value in answers(again, rows).items():
            if key == "contrast":  # Under a link it is interpolated, far within its error.
                gaps = (value - expected[key])[["estimate", "std", "low", "high"]].abs().max(axis=1)
                assert (gaps <= 0.01 * expected[key]["std"] + 1e-9).all()
            else:
                assert_array_equal(value, expected[key], key)
        assert_array_equal(getattr(again, "classes_", 0), getattr(model, "classes_", 0))

    if hasattr(model, "to_python"):
        model.to_python(source := io.BytesIO())
        exec(source.getvalue(), module := {})
        method = "predict_proba" if is_classifier(model) else "predict"
        for columns in [X, X.to_dict("list")]:
            assert_allclose(module[method](columns), getattr(model, method)(X), 1e-9, 1e-8)
