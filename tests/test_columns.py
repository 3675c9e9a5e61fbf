"""Domains, periods, new rows, and tables in parts."""

import json
import pickle
from dataclasses import asdict
from functools import reduce
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jacobi_nb.exceptions import ColumnNamesWarning, ExtrapolationWarning, UnseenLevelWarning
from jacobi_nb.inputs.column_options import ColumnOptions
from jacobi_nb.inputs.columns import Column, Columns, build_columns, learn_columns
from jacobi_nb.inputs.scaling import count_distinct
from jacobi_nb.inputs.surveys import add_surveys, survey_table
from jacobi_nb.inputs.tables import read_table

pytestmark = pytest.mark.filterwarnings("error")


def mixed_table(seed=0, n=40):
    rng = np.random.default_rng(seed)
    hours = pd.to_timedelta(rng.uniform(0, 1000, n), "h")
    return pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "group": rng.permutation(np.resize(list("abcd"), n)),
            "time": pd.Timestamp("2024-01-01", tz="Europe/Paris") + hours,
        }
    )


def unit(values, **options):
    return learn_columns(pd.DataFrame({"x": values}), **options)[1][:][:, 0]


@given(st.floats(-1e6, 1e6), st.integers(-250, 250))
def test_points_ignore_shift_and_scale(shift, exponent):
    x = np.random.default_rng(0).random(20)
    np.testing.assert_allclose(unit((x + shift) * 10.0**exponent), unit(x), atol=1e-9)


@given(st.permutations(range(40)), st.permutations(range(3)))
def test_points_ignore_row_and_column_order(rows, order):
    table = mixed_table()
    columns, points = learn_columns(table)
    np.testing.assert_array_equal(learn_columns(table.iloc[rows])[1][:], points[:][rows])
    np.testing.assert_array_equal(columns.read(table.iloc[:, order])[:], points[:])


def learn_in_parts(parts, **options):
    tables = [read_table(part) for part in parts]
    stated = ColumnOptions(allow_missing=True, **options)
    surveys = reduce(add_surveys, (survey_table(t, stated)[0] for t in tables))
    return build_columns(surveys, tables[0].keys, stated)


@given(st.permutations(range(4)), st.sampled_from([None, {"time": "7h"}, {"time": "1D"}]))
def test_parts_merge_in_any_order(order, periodic):
    table = mixed_table()
    table.loc[0, ["x", "group", "time"]] = None
    parts = [table[:1], table[1:2], table[2:9], table[9:]]
    merged = learn_in_parts([parts[k] for k in order], periodic=periodic)
    whole = learn_columns(table, periodic=periodic, allow_missing=True)[1]
    points = np.vstack([merged.read_chunk(part)[:] for part in parts])
    np.testing.assert_allclose(points, whole[:], atol=1e-10)


def test_parts_that_disagree_do_not_merge():
    with pytest.raises(ValueError, match="differ only by case"):
        learn_in_parts([{"g": ["a"]}, {"g": ["A"]}])
    with pytest.raises(ValueError, match="held labels before but now holds numbers"):
        learn_in_parts([{"g": ["a"]}, {"g": [1.5]}])


@pytest.mark.parametrize(
    ("values", "constant"),
    [
        (np.zeros(50), True),
        (1 + 1e-16 * np.random.default_rng(0).normal(size=50), True),
        ([0.1 + 0.2, 0.3], True),
        (["a", "a"], True),
        (pd.to_datetime(["2024-01-01"] * 2), True),
        ([2023, 2024], False),
        (1_700_000_000 * 10**9 + 10**6 * np.arange(5), False),
        (1e9 + np.array([0, 1e-4]), False),
        ([0, 5e-324], False),
    ],
)
def test_constant_columns(values, constant):
    assert learn_columns({"x": values})[0]["x"].constant is constant


def test_a_constant_column_is_ignored_in_prediction_but_not_in_training():
    columns, _ = learn_columns([[1.0], [1.0]])
    assert columns.read([[1.0], [99.0]])[:].tolist() == [[0.5], [0.5]]
    assert columns.in_domain([[1.0], [99.0]]).tolist() == [True, False]
    with pytest.raises(ValueError, match="outside the domain"):
        columns.read_chunk([[99.0]])


@pytest.mark.parametrize(
    "domain", [(0, 8), [(0, 8)], np.array([[0, 8]]), np.array([0, 8]), {"x": (0, 8)}, {0: (0, 8)}]
)
def test_forms_of_domain(domain):
    assert unit([2, 4], domain=domain).tolist() == [0.25, 0.5]


def test_domain_of_a_mixed_table():
    table = mixed_table()
    columns, _ = learn_columns(table, domain=[None, None, ("2024-01-01", "2024-03-01")])
    assert (columns["x"].low, columns["x"].high) == (table.x.min(), table.x.max())
    assert columns["time"].from_unit([1])[0] == pd.Timestamp("2024-03-01", tz="Europe/Paris")
    assert columns["time"].width == 60 * 86_400
    with pytest.raises(ValueError, match="'time' must be .* dates"):
        learn_columns(table, domain=(-9, 9))


def test_training_rows_must_be_in_the_domain_up_to_round_off():
    with pytest.raises(ValueError, match=r"'x' has 2 rows beyond \[0.0, 1.0\]"):
        unit([-0.001, 0.5, 1.001], domain=(0, 1))
    np.testing.assert_allclose(unit([0, 0.1 + 0.2], domain=(0, 0.3)), [0, 1])
    rounded = np.float32([1000.1, 1001.2])
    np.testing.assert_allclose(unit(rounded, domain=(1000.1, 1001.2)), [0, 1], atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        *({"domain": d} for d in [(1, 0), (1, 1), (0, np.inf), (0, np.nan), (0, None), 3, "01"]),
        *({"periodic": {"x": period}} for period in [0, -1, np.inf, "1h", None]),
        {"periodic": ["x"]},
        {"periodic": {"z": 24}},
        {"categorical": [1]},
        {"categorical": "x", "periodic": {"x": 2}},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="domain|period|no column"):
        unit([0.0, 1.0], **options)


@pytest.mark.parametrize(
    "options",
    [{"periodic": {"x": 24}}, {"periodic": {0: (0, 24)}}, {"periodic": ["x"], "domain": (0, 24)}],
)
def test_periodic_columns_wrap(options):
    columns, points = learn_columns({"x": [-6, 6, 36]}, **options)
    assert points[:].ravel().tolist() == [0.75, 0.25, 0.5]
    assert columns.read({"x": [2406]}, "error")[:].item() == 0.25


def test_periodic_times_wrap():
    times = pd.to_datetime(["2024-01-01 06:00", "2030-05-05 18:00"])
    assert unit(times, periodic={"x": "24h"}).tolist() == [0.25, 0.75]


@pytest.mark.parametrize("categorical", [["x"], "x", [0], [True], np.array([True])])
def test_codes_can_be_declared_labels(categorical):
    columns, points = learn_columns({"x": [9, 5, 7]}, categorical=categorical)
    assert points[:].ravel().tolist() == [2, 0, 1]
    assert columns[0].to_unit([5.0, "7"]).tolist() == [0, 1]
    assert columns[0].from_unit([2, np.nan]).tolist() == [9, None]


def test_far_rows_give_one_warning_and_near_rows_none():
    columns, _ = learn_columns({"a": [0, 1], "b": [0, 10]})
    near = {"a": [1.3, 1], "b": [5, 0]}
    assert columns.read(near)[:][0, 0] == 1.3
    assert columns.in_domain(near).tolist() == [False, True]
    with pytest.raises(ValueError, match="'a' has 1 row beyond"):
        columns.read(near, "error")
    with pytest.warns(ExtrapolationWarning, match="'a' has 2 rows.*'b' has 1 row") as caught:
        columns.read({"a": [100, -3], "b": [5, 99]})
    assert len(caught) == 1
    with pytest.raises(ValueError, match="'a' .* too far"):
        columns.read({"a": [1e308], "b": [0]})


def test_unseen_labels_and_missing_values_give_one_warning():
    columns, _ = learn_columns({"g": ["a", "b"], "x": [0, 1]}, allow_missing=True)
    new = pd.DataFrame({"g": ["z", " B", "a"], "x": [0, 1, None]})
    before = new.copy()
    with pytest.warns(UnseenLevelWarning, match="'g' has 'z' in 1 row.*'x' has missing") as caught:
        points = columns.read(new)
    assert len(caught) == 1
    np.testing.assert_array_equal(points[:], [[np.nan, 0], [1, 1], [0, np.nan]])
    assert columns.in_domain(new).tolist() == [False, True, False]
    pd.testing.assert_frame_equal(new, before)


def test_declared_labels_keep_their_case():
    columns, _ = learn_columns({"g": pd.Categorical(["AA", "Bb"])})
    with pytest.warns(UnseenLevelWarning, match="'aa'"):
        columns.read({"g": ["aa"]})


def test_columns_are_never_swapped_silently():
    table = pd.DataFrame([[0.0, 10], [1, 30]])
    assert learn_columns(table)[0].read(table[[1, 0]])[:].tolist() == [[0, 0], [1, 1]]
    columns, _ = learn_columns(table.set_axis(["a", "b"], axis=1))
    with pytest.raises(ValueError, match="lacks 'b'"):
        columns.read(table.set_axis(["c", "a"], axis=1))
    with pytest.warns(ColumnNamesWarning):
        columns.read(table.to_numpy())


def test_new_rows_must_hold_the_same_kind_of_thing():
    table = mixed_table()
    columns, points = learn_columns(table)
    columns = pickle.loads(pickle.dumps(columns))
    elsewhere = table.assign(time=table.time.dt.tz_convert("Asia/Tokyo"))
    np.testing.assert_array_equal(columns.read(elsewhere)[:], points[:])
    for change, message in [
        ({"time": table.time.dt.tz_localize(None)}, "'time' had the time zone Europe/Paris"),
        ({"time": "05/01/2024"}, "'time' held dates before but now holds labels"),
        ({"time": 5}, "'time' held dates before but now holds numbers"),
        ({"x": table.time}, "'x' held numbers before but now holds dates"),
        ({"x": "1,5"}, "'x' should hold numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            columns.read(table.assign(**change))


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 400))
def test_distinct_values_are_counted_up_to_the_limit(distinct, limit, n):
    x = np.sort(np.random.default_rng(0).integers(distinct, size=n))
    points = learn_columns(np.column_stack([x, np.arange(n), np.ones(n)]))[1]
    expected = [min(len(set(x)), limit), min(n, limit), 1]
    assert count_distinct(points, limit).tolist() == expected


def test_wrapped_columns_repeat_after_their_domain():
    table = {"learnt": [2, 6], "declared": [1, 9], "plain": [0, 1], "g": ["a", "b"], "flat": [3, 3]}
    options = {"domain": {"declared": (0, 8)}, "wrapped": [True, True, False, True, True]}
    columns, _ = learn_columns(table, **options)
    assert [column.periodic for column in columns] == [True, True, False, False, False]
    new = {"learnt": 403, "declared": -2, "plain": 1, "g": "b", "flat": 3}
    assert columns.read(new)[:].tolist() == [[0.25, 0.75, 1, 1, 0.5]]
    assert learn_columns([[0, 1], [1, 0]], wrapped=True)[0][1].periodic


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/New_York"])
@pytest.mark.parametrize("period", ["1D", ("2024-03-31", "2024-04-01")])
def test_a_daily_period_follows_the_wall_clock(zone, period):
    times = pd.date_range("2024-01-01", "2024-12-31", freq="5h", tz=zone)
    columns, points = learn_columns({"t": times}, periodic={"t": period})
    np.testing.assert_allclose(points[:][:, 0], times.hour / 24, atol=1e-9)
    np.testing.assert_array_equal(columns.read({"t": times.tz_convert("UTC")})[:], points[:])
    assert columns["t"].from_unit([0.25, 0.75]).hour.tolist() == [6, 18]


def test_a_tide_does_not_follow_the_wall_clock():
    times = pd.date_range("2024-01-01", "2024-12-31", freq="745min", tz="Europe/Paris")
    assert np.ptp(unit(times, periodic={"x": "745min"})) < 1e-9


@pytest.mark.parametrize("zone", ["Europe/Paris", ZoneInfo("Asia/Tokyo"), "UTC", "-03:30"])
def test_columns_are_plain_data(zone):
    table = mixed_table()
    table = table.assign(
        time=table.time.dt.tz_convert(zone),
        band=pd.cut(table.x, 3),
        code=np.arange(40, dtype="i2") % 3,
        flag=table.x > 0,
        day=table.time.dt.floor("7D", ambiguous="NaT").astype("category"),
    )
    columns, points = learn_columns(table, categorical="code", allow_missing=True)
    stored = json.loads(json.dumps(asdict(columns)))
    again = Columns([Column(**c) for c in stored["columns"]], tuple(stored["keys"]), True)
    np.testing.assert_array_equal(again.read(table)[:], points[:])
    assert again["time"].from_unit([0])[0].utcoffset() == table.time.min().utcoffset()
