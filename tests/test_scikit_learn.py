"""Every estimator keeps scikit-learn's contracts, and works inside its tools."""

import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from estimators import (
    CLASSIFIERS,
    MODELS,
    answer,
    assert_same,
    clean_answer,
    each,
    fit,
    fitted,
    trial,
)
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import jacobi_nb as jn

X, y = trial()

# The checks fit 10 or 30 columns to a few dozen rows, so the unpenalised models run with a small
# index set: with the default one, they rightly refuse such tables.
CHECKED = [
    jn.JacobiRegressor(index_set="total"),
    jn.JacobiRegressor(2, index_set="additive", domain=(-1000, 1000)),  # has partial_fit
    jn.JacobiClassifier(index_set="total"),
    jn.TensorRegressor(jn.BSpline(1), index_set="additive"),
    jn.TensorFeatures(jn.Jacobi(2), index_set="total"),
    jn.ShepardRegressor(),
    jn.ShepardRegressor(n_neighbors=5, radius=0.8, order=1),
    jn.ShepardJacobiRegressor(1, index_set="total"),
    jn.SmoothRegressor(),
    jn.SmoothClassifier(),
    jn.ChaosRegressor(),
]


class Timed(jn.SmoothSurvival):
    """Turns the checks' numbers into times at which an event was seen."""

    def outcome(self, y):
        times = None if y is None else np.exp(np.tanh(np.asarray(y, float)))
        return None if y is None else np.column_stack([np.ones(len(times)), times])

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, self.outcome(y), sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, self.outcome(y), sample_weight)


def test_every_public_estimator_is_covered():
    classes = [value for value in vars(jn).values() if isinstance(value, type)]
    public = {c for c in classes if issubclass(c, BaseEstimator) and hasattr(c, "fit")}
    assert public == {type(model) for model in CHECKED} | {Timed.__base__}
    others = public - {type(model) for model in MODELS.values()}
    assert others == {jn.TensorFeatures, jn.SmoothSurvival}


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [*CHECKED, Timed()], ids=lambda model: type(model).__name__)
def test_estimator_checks(model):
    estimator_checks.check_estimator(model)


class Grouped(jn.SmoothRegressor):
    """Has the checks round their tables, so that a column can hold groups."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


OPTIONS = {
    **{
        loss: jn.SmoothRegressor(loss=loss)
        for loss in ("robust", "poisson", "negative_binomial", "gamma", "tweedie")
    },
    "shape": jn.SmoothRegressor(shape={0: ["increasing", "convex"]}),
    "shaped classifier": jn.SmoothClassifier(shape={0: "increasing"}),
    "groups": Grouped(groups=0),
}


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@each(OPTIONS)
def test_estimator_checks_of_the_smooth_options(name):
    results = estimator_checks.check_estimator(OPTIONS[name], on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if name == "groups":  # In this check's table, every row is a group of its own.
        assert "several rows" in str(failed.pop("check_sample_weight_equivalence_on_dense_data"))
    if name == "shaped classifier" and sklearn.__version__.startswith("1.6."):
        # That release merges three classes into two differently for the two fits that it compares.
        failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    assert failed == {}


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.ColumnNamesWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_transformer_checks(check):
    check("TensorFeatures", jn.TensorFeatures(jn.Jacobi(2), index_set="total"))


@each()
@pytest.mark.filterwarnings("error")
def test_after_a_transformer_with_pandas_output(name):
    scale = make_column_transformer((StandardScaler(), ["dose"]), remainder="passthrough")
    pipeline = make_pipeline(scale, clone(MODELS[name])).set_output(transform="pandas")
    pipeline.fit(X[::-1], (np.sign(y) if name in CLASSIFIERS else y)[::-1])
    assert_same(answer(pipeline, X), clean_answer(name))


@each()
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_cross_validation_in_parallel(name, backend):
    target, folds = np.sign(y) if name in CLASSIFIERS else y, KFold(2)
    expected = [
        fit(name, X.iloc[a], y.iloc[a]).score(X.iloc[b], target.iloc[b]) for a, b in folds.split(X)
    ]
    with joblib.parallel_config(backend=backend, n_jobs=2):
        scores = cross_val_score(MODELS[name], X, target, cv=folds, error_score="raise")
    assert_same(scores, expected)


@each()
def test_saved_models_predict_the_same(name, tmp_path):
    model, expected = fitted(name), clean_answer(name)
    if hasattr(model, "summary"):
        model.summary()  # What it computes and keeps must not get in the way.
    joblib.dump(model, tmp_path / "model")
    for loaded in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", "r")):
        assert np.array_equal(answer(loaded, X), expected)


DOMAIN = [[0, 8], ["2024-01-01", "2025-01-01"], None]
SMOOTH = {"domain": DOMAIN, "categorical": ["site"], "periodic": {"day": "365D"}}
LISTS = {
    "jacobi": {"degree": [2, 1, 1], "domain": DOMAIN},
    "jacobi_classifier": {"degree": "auto", "index_set": [[0, 0, 0], [1, 0, 0], [0, 0, 2]]},
    "tensor": {"basis": [jn.BSpline(1), jn.Trigonometric(1), jn.Jacobi(1)], "domain": DOMAIN},
    "features": {"features__basis": [jn.Jacobi(2)] * 3, "features__domain": DOMAIN},
    "shepard_jacobi": {"degree": [2, 1, 1], "domain": DOMAIN},
    "smooth": SMOOTH,
    "smooth_classifier": SMOOTH,
}


@each(LISTS)
def test_list_valued_parameters_are_searched_and_left_alone(name):
    parameters, target = copy.deepcopy(LISTS[name]), np.sign(y) if name in CLASSIFIERS else y
    model = clone(MODELS[name]).set_params(**parameters).fit(X, target)
    assert all(model.get_params()[key] is value for key, value in parameters.items())
    assert repr(parameters) == repr(LISTS[name])
    grid = {key: [value] for key, value in parameters.items()}
    search = GridSearchCV(MODELS[name], grid, cv=2, error_score="raise").fit(X, target)
    assert_same(answer(search, X), answer(model, X))


@each(but=["features"])
def test_a_failed_fit_leaves_the_earlier_model(name):
    model, other = copy.deepcopy(fitted(name)), pd.DataFrame({"u": np.arange(90.0)})
    with pytest.raises(ValueError, match="NaN"):
        model.fit(other, np.sign(y).mask(y.index == 3))
    # A bad parameter is found later, when the new columns have been learnt.
    key = "power" if name == "shepard" else "extrapolation"
    good = model.get_params()[key]
    with pytest.raises(ValueError, match=key):
        model.set_params(**{key: "wrong"}).fit(other, np.arange(90) % 3)
    assert np.array_equal(answer(model.set_params(**{key: good}), X), clean_answer(name))


def test_a_failed_first_fit_leaves_no_model():
    model = jn.TensorFeatures(jn.Jacobi(1000))
    with pytest.raises(ValueError, match="terms"):
        model.fit(np.eye(3))
    with pytest.raises(NotFittedError):
        model.transform(np.eye(3))


@pytest.mark.parametrize(
    "model", [jn.JacobiRegressor(2), jn.TensorRegressor(jn.BSpline(0)), jn.JacobiClassifier(2)]
)
def test_a_stream_goes_on_after_a_failed_chunk(model):
    x, target = X[["dose"]], np.sign(y)
    expected = answer(clone(model).fit(x, target), x)
    model = clone(model).set_params(domain=(0, 8)).partial_fit(x[:50], target[:50])
    for chunk in [(x + 1, target), (x, target.mask(y > 0)), (x, np.c_[target, target])]:
        with pytest.raises(ValueError, match="outside the domain|NaN|output|shape"):
            model.partial_fit(*chunk)
    assert_same(answer(model.partial_fit(x[50:], target[50:]), x), expected)
