"""However Dask shuffles, divides or reads a table, the answers are those of memory."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone

from jacobi_nb import JacobiClassifier, JacobiRegressor
from jacobi_nb.exceptions import IdentifierWarning
from jacobi_nb.inputs.partitions import map_partitions, read_training_rows

MODEL, COLUMNS = JacobiRegressor(2, index_set="additive"), ["x", "site"]
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": rng.random(300),
        "site": np.resize(list("abcdefghijkl"), 300),
        "key": rng.integers(0, 20, 300),
        "w": rng.integers(0, 4, 300),
    }
).assign(y=lambda t: t.x**2 + (t.site == "a") + 0.1 * rng.normal(size=300))
KEYS = dd.from_pandas(pd.DataFrame({"key": range(20), "other": 1}), npartitions=3)
SHUFFLES = {
    "merge": lambda t: t.merge(KEYS, on="key", broadcast=False),
    "set_index": lambda t: t.set_index("key", drop=False).reset_index(drop=True),
    "shuffle": lambda t: t.shuffle("site"),
    "sort": lambda t: t.sort_values("key"),
    "repartition": lambda t: t.repartition(npartitions=3),
}


def fit(table):
    return clone(MODEL).fit(table[COLUMNS], table["y"], sample_weight=table["w"])


@settings(max_examples=5, deadline=None, derandomize=True)
@example(["merge"], 4)
@example(["set_index"], 4)
@given(
    st.lists(st.sampled_from(list(SHUFFLES)), min_size=1, max_size=2, unique=True),
    st.integers(2, 5),
)
def test_dask_equals_memory_after_any_shuffle(steps, npartitions):
    lazy = dd.from_pandas(TABLE, npartitions=npartitions)
    for step in steps:
        lazy = SHUFFLES[step](lazy)
    assert_allclose(fit(lazy).coef_, fit(TABLE).coef_, atol=1e-9)


def test_arrays_that_are_shuffled_separately_are_refused():
    lazy = dd.from_pandas(TABLE, npartitions=3).shuffle("key", shuffle_method="disk")
    with pytest.raises(ValueError, match="shuffled separately"):
        clone(MODEL).fit(lazy[["x"]].to_dask_array(), lazy["y"].to_dask_array())


def test_several_parquet_files(tmp_path):
    dd.from_pandas(TABLE, npartitions=5).to_parquet(tmp_path)
    lazy, expected = dd.read_parquet(tmp_path), fit(TABLE).predict(TABLE)
    assert_allclose(fit(lazy).predict(lazy[COLUMNS]).compute(), expected, atol=1e-9)


def in_parts(table, cut):
    return dd.from_map(lambda rows: table[rows], [slice(cut), slice(cut, None)], meta=table[:0])


def test_a_short_last_partition_holds_no_identifier():
    lazy = in_parts(TABLE, 288)
    assert_allclose(fit(lazy).coef_, fit(TABLE).coef_, atol=1e-9)
    assert len(JacobiClassifier(1).fit(lazy[["x"]], lazy["site"]).classes_) == 12


def test_empty_partitions_are_skipped_and_unpaired_ones_are_refused():
    assert_allclose(fit(in_parts(TABLE, 0)).coef_, fit(TABLE).coef_, atol=1e-9)
    lazy, x = in_parts(TABLE, 100), da.from_array(TABLE[["x"]].to_numpy(), 100)
    with pytest.raises(ValueError, match="no rows of positive weight"):
        fit(lazy.assign(w=0))
    with pytest.raises(ValueError, match="y must be a Dask collection with the same partitions"):
        clone(MODEL).fit(lazy[COLUMNS], TABLE["y"])
    with pytest.raises(ValueError, match="y has 299 rows, but X has 300"):
        clone(MODEL).fit(x, TABLE["y"][1:])
    with pytest.raises(ValueError, match="y has 2 outputs, but the model has 1"):
        fit(TABLE).score(lazy[COLUMNS], lazy[["y", "key"]])


def test_columns_are_judged_on_all_the_rows():
    k = np.arange(3000)
    table = pd.DataFrame({"name": k.astype(str), "id": k, "visit_id": k % 1500, "y": 0.0})
    table = table.assign(name="P" + table["name"], day=(k.astype("datetime64[D]")).astype(str))
    models = BaseEstimator(), BaseEstimator()
    for model, t in zip(models, (table, in_parts(table, 1500)), strict=True):
        with pytest.warns(IdentifierWarning, match="value: 'name', 'id'\\.") as caught:
            read_training_rows(model, t.drop(columns="y"), t["y"], None)
        assert len(caught) == 1
    assert models[0].columns_ == models[1].columns_ and models[0].columns_["day"].kind == "time"


@pytest.mark.parametrize(
    ("model", "y"),
    [(MODEL, "y"), (MODEL, ["y", "key"]), (JacobiClassifier(1, index_set="additive"), "key")],
    ids=str,
)
def test_scores_are_those_of_memory(model, y):
    model, lazy = clone(model).fit(TABLE[COLUMNS], TABLE[y]), in_parts(TABLE, 100)
    expected = model.score(TABLE[COLUMNS], TABLE[y], TABLE["w"])
    assert_allclose(model.score(lazy[COLUMNS], lazy[y], lazy["w"]), expected)


@pytest.mark.parametrize("method", ["gradient", "in_domain", "predict_interval"])
def test_answers_for_each_row_are_lazy(method):
    answer = getattr(fit(TABLE), method)
    lazy = answer(in_parts(TABLE[COLUMNS], 288))
    assert isinstance(lazy, da.Array)
    assert_allclose(lazy.compute(), answer(TABLE[COLUMNS]))


def test_results_of_any_shape_are_lazy():
    X = rng.random((10, 2))
    result = map_partitions(
        lambda x: np.stack([x, -x], 2), da.from_array(X, 3), np.empty((0, 2, 2))
    )
    assert result.shape == (10, 2, 2)
    assert_allclose(result.compute(), np.stack([X, -X], 2))
